package worker

import (
	"fmt"
	"os"
	"slices"
)

// A Tuning changes settings of the Go run time, so that tests take less CPU time. It is
// only for tests that cannot notice those settings.
type Tuning struct {
	// OneProcessor sets GOMAXPROCS to 1. In a test without goroutines, a second thread
	// would only look for work, on a processor that another run needs.
	OneProcessor bool
	// RareGC makes the garbage collector run less often, unless the user has configured it.
	RareGC bool
}

// ReadsTuning reports whether the run has asked for an environment variable that a [Tuning] sets.
func (a Accesses) ReadsTuning() bool {
	names := []string{"GOMAXPROCS", "GOGC", "GOMEMLIMIT"}
	return slices.ContainsFunc(a.Inputs, func(in Input) bool { return in.Env && slices.Contains(names, in.Name) })
}

// env returns the environment entries for a process with the given limits.
func (t Tuning) env(limits Limits) (env []string) {
	if t.OneProcessor {
		env = append(env, "GOMAXPROCS=1")
	}
	if t.RareGC && limits.Memory > 0 && os.Getenv("GOGC")+os.Getenv("GOMEMLIMIT") == "" {
		// The soft limit keeps garbage from taking the process over its real limit.
		env = append(env, "GOGC=400", fmt.Sprint("GOMEMLIMIT=", limits.Memory/4*3))
	}
	return env
}
