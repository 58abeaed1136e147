//go:build !linux

package fifo

import "os"

func shrink(*os.File) {}
