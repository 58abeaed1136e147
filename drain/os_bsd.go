//go:build unix && !linux

package drain

import (
	"os"
	"runtime"
	"syscall"
)

const fionread = 0x4004667f

func startDirect(l launch) (child, error) { return startPortable(l) }

func capacity(*os.File) int64 { return 16 << 10 }

func peakMemory(state *os.ProcessState) int64 {
	peak := int64(state.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS == "darwin" {
		return peak
	}
	return peak << 10
}
