//go:build !unix

package kill

import "os"

// These signals are nil on a system that lacks them.
var (
	Hangup   os.Signal
	Stop     os.Signal
	Continue os.Signal
)
