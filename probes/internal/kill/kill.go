// Package kill signals processes that need not be children of this process. It
// never signals another process that has been given the same PID.
package kill

import (
	"fmt"
	"os"
	"time"

	"github.com/redhanded-go/redhanded/internal/proc"
)

// signal signals the process, unless it has exited.
func signal(s proc.Stat, sig os.Signal) {
	p, err := os.FindProcess(s.PID) // On Linux this opens a pidfd, so the check below stays true.
	if err != nil {
		return
	}
	if stillAlive(s) {
		_ = p.Signal(sig) // It may have just exited.
	}
	_ = p.Release()
}

// Each signals the processes in order. After SIGKILL, it waits for them to exit.
func Each(processes []proc.Stat, sig os.Signal) error {
	for _, s := range processes {
		signal(s, sig)
	}
	if sig != os.Kill {
		return nil
	}
	return Wait(processes)
}

// Wait waits for the processes to exit.
func Wait(processes []proc.Stat) error {
	deadline := time.Now().Add(10 * time.Second)
	for _, s := range processes {
		for stillAlive(s) {
			if time.Now().After(deadline) {
				return fmt.Errorf("process %d (%q) did not exit", s.PID, s.Command)
			}
			time.Sleep(5 * time.Millisecond)
		}
	}
	return nil
}

func stillAlive(s proc.Stat) bool {
	now, err := proc.ReadStat(s.PID)
	return err == nil && now.StartTicks == s.StartTicks && !now.Dead()
}
