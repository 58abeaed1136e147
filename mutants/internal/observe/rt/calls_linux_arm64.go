package rt

import "syscall"

const sysStatx = 291

var archPathCalls = [...]pathCall{
	syscall.SYS_FSTATAT:   {looks, 2, 0, true},
	sysStatx:              {looks, 2, 0, true},
	syscall.SYS_RENAMEAT2: {modifies, 2, 4, true},
}
