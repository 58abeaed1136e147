package mutants

import (
	"github.com/redhanded-go/redhanded/drain"
	"github.com/redhanded-go/redhanded/mutants/internal/gocache"
)

// A program that imports this package starts its own executable again in two
// roles: as the supervisor of test processes, and as the go command's build
// cache. In such a process, one of these calls takes over and never returns.
// Making the calls here means that no main function can forget them.
func init() {
	drain.Init()
	gocache.Init()
}
