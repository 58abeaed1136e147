package proc

import (
	"encoding/binary"
	"strings"
)

// parseProcArgs splits the value of macOS's sysctl kern.procargs2. The value has
// the number of arguments, the program's path, some NULs, the arguments, and the
// environment. Each string ends in a NUL. Strings of the kernel's own may follow
// the environment, and are returned with it.
//
// The function is compiled on every system, so that it can be tested there.
func parseProcArgs(data []byte) (args, env []string) {
	const countSize = 4
	if len(data) < countSize {
		return nil, nil
	}
	count := int(binary.NativeEndian.Uint32(data))
	_, rest, _ := strings.Cut(string(data[countSize:]), "\x00")
	fields := strings.Split(strings.TrimLeft(rest, "\x00"), "\x00")
	if count <= 0 || count >= len(fields) {
		return nil, nil
	}
	return fields[:count], fields[count:]
}
