package barrier

import (
	"os"
	"strconv"
	"syscall"
)

// ExitFailed is the exit status of a copy that could not do its job.
const ExitFailed = 125

// HasRole reports whether this process is a copy with the given first argument
// and at least the given number of arguments.
func HasRole(role string, args int) bool {
	if len(os.Args) < args || os.Args[0] != role {
		return false
	}
	// A set-ID program must not run whatever command its caller names.
	if os.Getuid() != os.Geteuid() || os.Getgid() != os.Getegid() {
		syscall.Exit(ExitFailed)
	}
	return true
}

// Number parses an argument of a copy, and exits if it is not a number.
func Number(arg string) int {
	n, err := strconv.Atoi(arg)
	if err != nil {
		syscall.Exit(ExitFailed)
	}
	return n
}
