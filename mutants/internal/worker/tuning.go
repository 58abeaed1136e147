package worker

import (
	"fmt"
	"os"
	"slices"
	"strings"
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

// ReadsTuning reports whether the run may have read an environment variable that a [Tuning]
// sets, or what the kernel knows about a process.
func (a Accesses) ReadsTuning() bool {
	return slices.ContainsFunc(a.Inputs, func(in Input) bool {
		if in.Env {
			return in.Any || slices.Contains([]string{"GOMAXPROCS", "GOGC", "GOMEMLIMIT"}, in.Name)
		}
		return strings.HasPrefix(in.Name, "/proc/") && !strings.HasPrefix(in.Name, "/proc/sys/")
	})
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
