//go:build amd64 || arm64

package rt

import (
	"syscall"
	"unsafe"
)

// A pathCall describes a system call that takes a path. The zero value stands for any other call.
type pathCall struct {
	action uint8
	// first and second are the positions of the paths among the arguments,
	// counted from 1. Most calls have no second path.
	first, second uint8
	// at is set if each path follows the directory that it is relative to.
	at bool
}

// The actions of a pathCall.
const (
	looks    = iota + 1 // reads the attributes of the file, or finds that it is missing
	enters              // changes the working directory
	makesDir            // creates a directory
	modifies            // creates, removes or alters the file
	opens               // opens the file, with the flags in the next argument
	opensAny            // opens the file, perhaps for both reading and writing
)

// These calls have the same number on every architecture, and package syscall does not name them.
const (
	sysOpenat2    = 437
	sysFaccessat2 = 439
	sysFchmodat2  = 452
)

// pathCalls has the calls that all architectures share. The others are in archPathCalls.
var pathCalls = [...]pathCall{
	syscall.SYS_OPENAT:     {opens, 2, 0, true},
	sysOpenat2:             {opensAny, 2, 0, true},
	syscall.SYS_CHDIR:      {enters, 1, 0, false},
	syscall.SYS_FACCESSAT:  {looks, 2, 0, true},
	sysFaccessat2:          {looks, 2, 0, true},
	syscall.SYS_READLINKAT: {looks, 2, 0, true},
	syscall.SYS_FCHMODAT:   {modifies, 2, 0, true},
	sysFchmodat2:           {modifies, 2, 0, true},
	syscall.SYS_FCHOWNAT:   {modifies, 2, 0, true},
	syscall.SYS_LINKAT:     {modifies, 2, 4, true},
	syscall.SYS_MKDIRAT:    {makesDir, 2, 0, true},
	syscall.SYS_MKNODAT:    {modifies, 2, 0, true},
	syscall.SYS_RENAMEAT:   {modifies, 2, 4, true},
	syscall.SYS_SYMLINKAT:  {modifies, 3, 0, true},
	syscall.SYS_TRUNCATE:   {modifies, 1, 0, false},
	syscall.SYS_UNLINKAT:   {modifies, 2, 0, true},
	syscall.SYS_UTIMENSAT:  {modifies, 2, 0, true},
}

// A pathArg is a path among the arguments of a system call.
type pathArg struct {
	dir  int
	path unsafe.Pointer // to bytes that end in a zero
}

// ObserveSyscall is called by syscall.Syscall and syscall.Syscall6 after the
// kernel has returned. An argument may be the address of a variable on the
// stack, so the stack must not move until the argument is a pointer again.
//
//go:linkname ObserveSyscall
//go:nosplit
//go:norace
func ObserveSyscall(trap, a1, a2, a3, a4, result uintptr, errno syscall.Errno) {
	if logState == off || errno == syscall.EFAULT || errno == syscall.EBADF {
		return
	}
	switch trap {
	case syscall.SYS_BIND:
		observeBind(a1, unsafe.Add(nil, a2), int(a3), errno)
		return
	case syscall.SYS_CONNECT:
		observeConnect(a1, unsafe.Add(nil, a2), int(a3), errno)
		return
	case syscall.SYS_GETSOCKOPT:
		if a2 == syscall.SOL_SOCKET && a3 == syscall.SO_ERROR && a4 != 0 && errno == 0 {
			observeSocketError(a1, syscall.Errno(*(*int32)(unsafe.Add(nil, a4))))
		}
		return
	case syscall.SYS_SENDTO, syscall.SYS_SENDMSG:
		observeSend()
		return
	}
	var call pathCall
	if trap < uintptr(len(archPathCalls)) {
		call = archPathCalls[trap]
	}
	if call.action == 0 && trap < uintptr(len(pathCalls)) {
		call = pathCalls[trap]
	}
	if call.action == 0 {
		return
	}
	args := [...]uintptr{0, a1, a2, a3, a4}
	first := pathArg{atCwd, unsafe.Add(nil, args[call.first])}
	second := pathArg{atCwd, unsafe.Add(nil, args[call.second])}
	if call.at {
		first.dir = int(int32(args[call.first-1]))
		second.dir = int(int32(a3))
	}
	observePaths(call.action, first, second, int(args[call.first+1]), int(result), errno)
}

//go:noinline
func observePaths(action uint8, first, second pathArg, flags, fd int, errno syscall.Errno) {
	if first.path == nil || !logging() {
		return
	}
	switch action {
	case looks:
		first.log("stat")
	case enters:
		if errno == 0 {
			logPathAt("stat", atCwd, "")
		} else {
			first.log("stat")
		}
	case makesDir:
		// Unless the call fails in another way, the directory is there afterwards, whatever was there before.
		if errno == 0 || errno == syscall.EEXIST {
			first.log("write")
		} else {
			first.logChange()
		}
	case modifies:
		first.logChange()
		if second.path != nil {
			second.logChange()
		}
	case opensAny:
		first.logOpen(syscall.O_RDWR, fd, errno)
	case opens:
		first.logOpen(flags, fd, errno)
	}
}

func (p pathArg) log(op string) {
	n := 0
	for *(*byte)(unsafe.Add(p.path, n)) != 0 {
		n++
	}
	logPathAt(op, p.dir, unsafe.String((*byte)(p.path), n))
}

// logChange also logs a stat, because the result of the call depends on whether the file exists.
func (p pathArg) logChange() {
	p.log("stat")
	p.log("write")
}

func (p pathArg) logOpen(flags, fd int, errno syscall.Errno) {
	mode := flags & syscall.O_ACCMODE
	if errno != 0 || flags&syscall.O_EXCL != 0 {
		p.log("stat")
	}
	log := func(op string) {
		p.log(op)
		if errno == 0 {
			logPathAt(op, fd, "") // differs from p if that led through a symbolic link
		}
	}
	if errno == 0 && flags&syscall.O_TRUNC != 0 {
		log("truncate")
	} else if mode != syscall.O_RDONLY || flags&syscall.O_CREAT != 0 {
		log("write")
	}
	if mode != syscall.O_WRONLY {
		log("open")
	}
}
