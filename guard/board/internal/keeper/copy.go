package keeper

import (
	"os"
	"syscall"

	"github.com/redhanded-go/redhanded/guard/board/internal/barrier"
	"github.com/redhanded-go/redhanded/internal/wrapper"
)

func init() {
	if barrier.HasRole(string(replay), 3) {
		exitLike(Result{Code: barrier.Number(os.Args[1]), Signal: syscall.Signal(barrier.Number(os.Args[2]))})
	}
}

// Main runs the keeper and exits, if this process was started with the given
// role. Otherwise Main returns at once. It must be called from an init function.
func Main(role Role) {
	if barrier.HasRole(string(role), 3) {
		exitLike(keep(barrier.Number(os.Args[1]), barrier.Number(os.Args[2])))
	}
}

// exitLike ends this process in the way that the worker ended. It does not use
// os.Exit, which would run the program's coverage and race detector hooks.
func exitLike(r Result) {
	if r.Signal != 0 {
		wrapper.Raise(r.Signal)
	}
	syscall.Exit(r.Code)
}
