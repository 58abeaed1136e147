//go:build unix && !linux

package keeper

import "syscall"

const waitAnyChild = 0

func takeDeathSignal(*syscall.SysProcAttr) syscall.Signal { return 0 }

// An orphanWatch is empty, because only a parent can learn an exit status here.
type orphanWatch struct{}

func watchOrphan(int) orphanWatch   { return orphanWatch{} }
func (orphanWatch) close()          {}
func (orphanWatch) result() *Result { return nil }
