//go:build !unix

package kill

import "os"

// These signals are nil on a system that lacks them.
var Hangup, Stop, Continue os.Signal
