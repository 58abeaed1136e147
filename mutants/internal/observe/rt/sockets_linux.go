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
	switch family := *(*uint16)(address); {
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

// observeConnect logs the address that a socket was connected to, even if that failed.
//
//go:noinline
func observeConnect(address unsafe.Pointer, size int) {
	if address != nil && size <= syscall.SizeofSockaddrAny && logging() {
		logAddress("dial", unsafe.String((*byte)(address), size))
	}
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
	if len(data) < 4 {
		logLine(op, nil)
		return
	}
	switch family := *(*uint16)(unsafe.Pointer(unsafe.StringData(data))); {
	case family == syscall.AF_UNIX && data[2] != 0:
		logPathAt(op, atCwd, socketPath(data))
	case isInternet(family) && isLoopback(family, data):
		port := [...]byte{':', '0', '0', '0', '0', '0'}
		for i, rest := len(port)-1, int(data[2])<<8|int(data[3]); rest > 0; i, rest = i-1, rest/10 {
			port[i] += byte(rest % 10)
		}
		logLine(op, port[:])
	default:
		logLine(op, nil)
	}
}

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
