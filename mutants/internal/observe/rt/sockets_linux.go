//go:build amd64 || arm64

package rt

import (
	"syscall"
	"unsafe"
)

// observeBind logs the address that a socket has got. It also logs that the caller
// chose the address, unless the kernel did.
//
//go:noinline
func observeBind(fd uintptr, address unsafe.Pointer, size int, errno syscall.Errno) {
	if address == nil || size < 4 || size > syscall.SizeofSockaddrAny || !logging() {
		return
	}
	data := unsafe.String((*byte)(address), size)
	switch family := familyOf(data); {
	case family == syscall.AF_UNIX && data[2] != 0:
		logPathAt("write", atCwd, socketPath(data))
	case family == syscall.AF_UNIX, isInternet(family) && data[2:4] != "\x00\x00":
		logLine("bind", nil)
	}
	var own [syscall.SizeofSockaddrAny]byte
	ownSize := uint32(len(own))
	if errno == 0 {
		_, _, errno = syscall.RawSyscall(syscall.SYS_GETSOCKNAME, fd,
			uintptr(unsafe.Pointer(&own)), uintptr(unsafe.Pointer(&ownSize)))
	}
	if errno == 0 {
		logAddress("listen", unsafe.String(&own[0], min(int(ownSize), len(own))))
	}
}

// attempts holds, by file descriptor, the loopback port to which a socket has begun to connect, or zero.
var attempts [1024]uint16

// observeConnect logs a call of connect.
//
//go:noinline
//go:norace
func observeConnect(fd uintptr, address unsafe.Pointer, size int, errno syscall.Errno) {
	if address == nil || size > syscall.SizeofSockaddrAny || !logging() {
		return
	}
	const nameServerPort = 53
	data := unsafe.String((*byte)(address), size)
	port, onLoopback := internetPort(data)
	canFollow := fd < uintptr(len(attempts))
	if canFollow {
		attempts[fd] = 0
	}
	switch {
	case port == nameServerPort:
		logLine("lookup", nil)
	case reachedNothing(errno):
		logAddress("refused", data)
	case errno == syscall.EINPROGRESS && onLoopback && canFollow:
		attempts[fd] = port
		logPort("attempt", port)
	default:
		logAddress("dial", data)
	}
}

// observeSocketError logs how an attempt to connect has ended, given the value of the option SO_ERROR.
//
//go:noinline
//go:norace
func observeSocketError(fd uintptr, errno syscall.Errno) {
	if fd >= uintptr(len(attempts)) || attempts[fd] == 0 || !logging() {
		return
	}
	if reachedNothing(errno) {
		logPort("refused", attempts[fd])
	} else {
		logPort("dial", attempts[fd])
	}
	attempts[fd] = 0
}

// reachedNothing reports whether an error of connect shows that no socket was at the address.
func reachedNothing(errno syscall.Errno) bool {
	return errno == syscall.ECONNREFUSED || errno == syscall.ENOENT ||
		errno == syscall.ENETUNREACH || errno == syscall.EADDRNOTAVAIL
}

// observeSend logs a call that may send to any address.
//
//go:noinline
func observeSend() {
	if logging() {
		logLine("dial", nil)
	}
}

// logAddress logs the path of a Unix socket, or the port of an address on the loopback
// interface. It logs any other address with no name.
func logAddress(op, data string) {
	switch port, onLoopback := internetPort(data); {
	case onLoopback:
		logPort(op, port)
	case len(data) >= 4 && familyOf(data) == syscall.AF_UNIX && data[2] != 0:
		logPathAt(op, atCwd, socketPath(data))
	default:
		logLine(op, nil)
	}
}

// logPort logs a port of the loopback interface.
func logPort(op string, port uint16) {
	name := [...]byte{':', '0', '0', '0', '0', '0'}
	for i := len(name) - 1; port > 0; i, port = i-1, port/10 {
		name[i] += byte(port % 10)
	}
	logLine(op, name[:])
}

// internetPort returns the port of an internet address, and whether that address is
// on the loopback interface. It returns zero and false for any other address.
func internetPort(data string) (port uint16, onLoopback bool) {
	if len(data) < 4 || !isInternet(familyOf(data)) {
		return 0, false
	}
	return uint16(data[2])<<8 | uint16(data[3]), isLoopback(familyOf(data), data)
}

func familyOf(data string) uint16 { return *(*uint16)(unsafe.Pointer(unsafe.StringData(data))) }

func isInternet(family uint16) bool { return family == syscall.AF_INET || family == syscall.AF_INET6 }

// isLoopback reports whether an internet address is a loopback address or the unspecified one.
func isLoopback(family uint16, data string) bool {
	const zeros = "\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00"
	switch {
	case family == syscall.AF_INET && len(data) >= 8:
		return data[4] == 127 || data[4:8] == zeros[:4]
	case family == syscall.AF_INET6 && len(data) >= 24:
		ip := data[8:24]
		return ip[:15] == zeros[:15] && ip[15] <= 1 || ip[:10] == zeros[:10] && ip[10:13] == "\xff\xff\x7f"
	}
	return false
}

// socketPath returns the path in the address of a Unix socket.
func socketPath(data string) string {
	end := 2
	for end < len(data) && data[end] != 0 {
		end++
	}
	return data[2:end]
}
