package targets

import (
	"fmt"
	"os"
	"time"

	"github.com/redhanded-go/redhanded/internal/proc"
)

// killAndWait kills those of the processes that still exist, and waits for them.
func killAndWait(processes []proc.Stat) error {
	for _, s := range processes {
		p, err := os.FindProcess(s.PID) // On Linux this opens a pidfd, so the check below stays true.
		if err != nil {
			continue
		}
		if stillAlive(s) {
			_ = p.Kill() // A failure shows in waitForExits.
		}
		_ = p.Release()
	}
	return waitForExits(processes)
}

// waitForExits waits for processes that need not be children of this process.
func waitForExits(processes []proc.Stat) error {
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
