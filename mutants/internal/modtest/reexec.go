package modtest

import (
	"github.com/redhanded-go/redhanded/drain"
	"github.com/redhanded-go/redhanded/mutants/internal/gocache"
)

// Workers start the test binary again as their supervisor and build cache.
// Tests below package mutants cannot import it for the same init function.
func init() {
	drain.Init()
	gocache.Init()
}
