package drain

import (
	"os"
	"syscall"
)

// sigCont is not a real signal, because processes cannot be stopped on Windows.
const sigCont = syscall.Signal(0)

// Windows cannot report on a pipe while a read is waiting on it. With these
// answers, the grace period runs only while the pipe is empty.

func hasWriter(*os.File) bool { return true }
func backedUp(*os.File) bool  { return true }
func buffered(*os.File) int64 { return 0 }

func inOwnGroup(attr *syscall.SysProcAttr) (*syscall.SysProcAttr, bool) { return attr, false }

func signalGroup(int, syscall.Signal) {}
func groupExists(int) bool            { return false }

func peakMemory(*os.ProcessState) int64 { return 0 }
