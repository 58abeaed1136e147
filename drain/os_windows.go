package drain

import (
	"os"
	"syscall"
)

// sigCont is no signal: nothing stops a process here.
const sigCont = syscall.Signal(0)

// Windows cannot be asked about a pipe while a read waits on it. These answers
// make the grace clock run only while the pipe is empty.

func hasWriter(*os.File) bool { return true }
func backedUp(*os.File) bool  { return true }
func buffered(*os.File) int64 { return 0 }

func inOwnGroup(attr *syscall.SysProcAttr) (*syscall.SysProcAttr, bool) { return attr, false }

func signalGroup(int, syscall.Signal) {}
func groupExists(int) bool            { return false }

func peakMemory(*os.ProcessState) int64 { return 0 }
