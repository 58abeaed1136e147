//go:build amd64 || arm64

// Package rt is the part of the observer that runs inside a test binary. Its
// files are compiled into testing/internal/testdeps, which every test binary
// links, and package syscall calls them.
//
// Those calls begin before any package is initialized, so no variable here may
// need code to initialize it. Tests must not be able to tell that the code is
// there, so it starts no goroutine, keeps no file open, and does not allocate
// for a path of ordinary length. It also takes no lock, because a lock would
// hide the races of the code under test from the race detector. The worst that
// a race here can do is to write a line twice.
package rt

import (
	"syscall"
	"unsafe"
)

const (
	atCwd    = -100    // AT_FDCWD: a path is relative to the working directory
	maxPath  = 4096    // PATH_MAX
	maxLines = 1 << 18 // more lines than this make the log incomplete
)

// The states of the log.
const (
	unchecked = iota
	off
	on
)

var (
	logState uint8
	logPath  [maxPath + 8]byte // ends in a zero byte
	logLines int
	logged   [1 << 12]uint64 // hashes of recent lines
)

// The log must have its header even if the tests read nothing.
func init() { logging() }

//go:linkname processArgs os.runtime_args
func processArgs() []string

// logging reports whether this process writes a log. It does if a file exists
// whose name is that of the executable followed by ".log".
//
//go:norace
func logging() bool {
	if logState == unchecked {
		logState = openLog()
	}
	return logState == on
}

//go:norace
func openLog() uint8 {
	args := processArgs()
	if len(args) == 0 || len(args[0]) > maxPath {
		return off
	}
	// The race detector would see a call of copy.
	for i, c := range []byte(args[0] + ".log") {
		logPath[i] = c
	}
	if !appendToLog([]byte("# observed\n")) {
		return off
	}
	return on
}

// appendToLog writes without a buffer, so that a crash loses nothing.
//
//go:norace
func appendToLog(line []byte) bool {
	dir := atCwd
	fd, _, errno := syscall.RawSyscall(syscall.SYS_OPENAT, uintptr(dir), uintptr(unsafe.Pointer(&logPath)),
		syscall.O_WRONLY|syscall.O_APPEND|syscall.O_CLOEXEC)
	if errno != 0 {
		return false
	}
	n, _, _ := syscall.RawSyscall(syscall.SYS_WRITE, fd, uintptr(unsafe.Pointer(&line[0])), uintptr(len(line)))
	_, _, _ = syscall.RawSyscall(syscall.SYS_CLOSE, fd, 0, 0)
	return int(n) == len(line)
}

// abandonLog deletes the log, so that nobody takes it to be complete. This
// works even if the process has no file descriptor left, or the disk is full.
//
//go:norace
func abandonLog() {
	logState = off
	dir := atCwd
	_, _, _ = syscall.RawSyscall(syscall.SYS_UNLINKAT, uintptr(dir), uintptr(unsafe.Pointer(&logPath)), 0)
}

// logLine writes "op name", unless it has done so recently.
//
//go:norace
func logLine(op string, name []byte) {
	var buf [512]byte
	line := append(append(append(buf[:0], op...), ' '), name...)
	hash := uint64(14695981039346656037) // FNV-1a
	for _, c := range line {
		if c == '\n' {
			logLine("unknown", nil)
			return
		}
		hash = (hash ^ uint64(c)) * 1099511628211
	}
	slot := &logged[hash%uint64(len(logged))]
	if *slot == hash {
		return
	}
	logLines++
	if logLines > maxLines || !appendToLog(append(line, '\n')) {
		abandonLog()
	}
	*slot = hash
}

// logPathAt logs a path that is absolute, or else relative to the open directory dir.
func logPathAt(op string, dir int, path string) {
	var buf [maxPath]byte
	name := buf[:0]
	if path == "" || path[0] != '/' {
		name = pathOf(dir, &buf)
		if name == nil {
			logLine("unknown", nil)
			return
		}
		if len(name) == 0 || name[0] != '/' {
			return // a pipe or a socket has no path
		}
		if path != "" {
			name = append(name, '/')
		}
	}
	logLine(op, append(name, path...))
}

// pathOf returns the path of an open file or of the working directory, or nil if it cannot.
func pathOf(fd int, buf *[maxPath]byte) []byte {
	if fd == atCwd {
		n, _, errno := syscall.RawSyscall(syscall.SYS_GETCWD, uintptr(unsafe.Pointer(buf)), maxPath, 0)
		if errno != 0 {
			return nil
		}
		return buf[:n-1]
	}
	var link [40]byte
	start := len(link) - 1
	for rest := uint(fd); rest > 0 || start == len(link)-1; rest /= 10 {
		start--
		link[start] = '0' + byte(rest%10)
	}
	const prefix = "/proc/self/fd/"
	start -= len(prefix)
	copy(link[start:], prefix)
	dir := atCwd
	n, _, errno := syscall.RawSyscall6(syscall.SYS_READLINKAT, uintptr(dir), uintptr(unsafe.Pointer(&link[start])),
		uintptr(unsafe.Pointer(buf)), maxPath, 0, 0)
	if errno != 0 {
		return nil
	}
	return buf[:n]
}

// ObserveEnv is called by syscall.Getenv and syscall.Environ.
//
//go:linkname ObserveEnv
func ObserveEnv(op, name string) {
	if logging() {
		logLine(op, unsafe.Slice(unsafe.StringData(name), len(name)))
	}
}

// ObserveStart is called before the process starts a program in dir, or replaces itself with one.
//
//go:linkname ObserveStart
func ObserveStart(dir, program string) {
	if !logging() {
		return
	}
	if dir != "" && (program == "" || program[0] != '/') {
		program = dir + "/" + program
	}
	logPathAt("exec", atCwd, program)
}
