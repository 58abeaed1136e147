//go:build unix

package platform_test

import "syscall"

var detached = &syscall.SysProcAttr{Setsid: true}
