package rt

import "syscall"

const (
	sysRenameat2 = 316
	sysStatx     = 332
)

// archPathCalls includes the older calls, which C libraries translated to Go still use.
var archPathCalls = [...]pathCall{
	syscall.SYS_OPEN:       {opens, 1, 0, false},
	syscall.SYS_CREAT:      {opensAny, 1, 0, false},
	syscall.SYS_ACCESS:     {looks, 1, 0, false},
	syscall.SYS_LSTAT:      {looks, 1, 0, false},
	syscall.SYS_NEWFSTATAT: {looks, 2, 0, true},
	syscall.SYS_READLINK:   {looks, 1, 0, false},
	syscall.SYS_STAT:       {looks, 1, 0, false},
	sysStatx:               {looks, 2, 0, true},
	syscall.SYS_CHMOD:      {modifies, 1, 0, false},
	syscall.SYS_CHOWN:      {modifies, 1, 0, false},
	syscall.SYS_LCHOWN:     {modifies, 1, 0, false},
	syscall.SYS_LINK:       {modifies, 1, 2, false},
	syscall.SYS_MKDIR:      {makesDir, 1, 0, false},
	syscall.SYS_MKNOD:      {modifies, 1, 0, false},
	syscall.SYS_RENAME:     {modifies, 1, 2, false},
	sysRenameat2:           {modifies, 2, 4, true},
	syscall.SYS_RMDIR:      {modifies, 1, 0, false},
	syscall.SYS_SYMLINK:    {modifies, 2, 0, false},
	syscall.SYS_UNLINK:     {modifies, 1, 0, false},
}
