package proc

import "github.com/shirou/gopsutil/v3/process"

// Cmdline returns a process's arguments, its program's name first.
func Cmdline(pid int) ([]string, error) {
	return (&process.Process{Pid: int32(pid)}).CmdlineSlice()
}
