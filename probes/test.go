package probes

import (
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// Test runs probes against a target, with a subtest named PROBE/case for each
// case. If no probe is given, it runs all the built-in probes. A gap or an
// error fails its subtest. If every case is skipped, the test fails.
func Test(t *testing.T, target Target, probes ...Probe) {
	t.Helper()
	if len(probes) == 0 {
		probes = All()
	}
	runner := newCaseRunner(target, DefaultTimeout)
	var ran, skipped atomic.Int64
	// The cases mostly wait, and t.Parallel would run only one for each core.
	var wg sync.WaitGroup
	for _, p := range probes {
		for _, c := range p.Cases {
			wg.Go(func() {
				t.Run(p.Name+"/"+c.Name, func(t *testing.T) {
					res := runner.runCase(t.Context(), p.Name, c)
					ran.Add(1)
					t.Log(strings.TrimSpace(res.behavior()))
					switch res.Verdict {
					case Skip:
						skipped.Add(1)
						t.Skip(printable(res.Reason))
					case Gap, Error:
						t.Errorf("%s: %s", res.Verdict, printable(res.Reason))
					}
				})
			})
		}
	}
	wg.Wait()
	if n := ran.Load(); n > 0 && n == skipped.Load() {
		t.Error("nothing ran: every case was skipped")
	}
}
