package fifo

import (
	"os"

	"golang.org/x/sys/unix"
)

func shrink(f *os.File) {
	_, _ = unix.FcntlInt(f.Fd(), unix.F_SETPIPE_SZ, os.Getpagesize()) // a larger pipe works too
}
