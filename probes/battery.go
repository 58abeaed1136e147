package probes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// DefaultTimeout is the time that one case may take, unless a [Battery] says otherwise.
const DefaultTimeout = 30 * time.Second

// maxConcurrentCases is how many cases run at once. Cases mostly wait, so it
// does not depend on the number of cores.
const maxConcurrentCases = 24

// A Battery is a set of probes, and how to run them.
// The zero value runs every built-in probe once.
type Battery struct {
	Probes []Probe // nil for All
	// Repeat is how many times each case is run. Its worst result is reported.
	Repeat int
	// Timeout bounds one case. After a case has timed out, the cases that have not
	// begun are reported as errors, because each would probably hang too.
	Timeout time.Duration
	// Progress, if set, is called after each run of a case. Calls are not concurrent.
	Progress func(done, total int)
}

// Run runs every case against the target. When it returns, the processes of the
// cases are gone. If ctx is done first, the unfinished cases are errors.
func (b Battery) Run(ctx context.Context, target Target) *Report {
	if b.Probes == nil {
		b.Probes = All()
	}
	report := &Report{
		Format:   reportFormat,
		Target:   target.Name,
		Revision: revision(ctx, ""),
		Platform: runtime.GOOS + "/" + runtime.GOARCH,
	}
	var summaries []*caseSummary
	for _, p := range b.Probes {
		for _, c := range p.Cases {
			summaries = append(summaries, &caseSummary{probe: p.Name, c: c})
		}
	}
	b.runAll(ctx, target, summaries)
	for _, t := range summaries {
		report.Results = append(report.Results, t.result())
	}
	return report
}

func (b Battery) runAll(ctx context.Context, target Target, summaries []*caseSummary) {
	runner := newCaseRunner(target, cmp.Or(b.Timeout, DefaultTimeout))
	rounds := max(b.Repeat, 1)
	var (
		group errgroup.Group
		mu    sync.Mutex
		done  int
	)
	group.SetLimit(maxConcurrentCases)
	for round := range rounds {
		if round > 0 && (ctx.Err() != nil || runner.timedOut.Load()) {
			break
		}
		for _, t := range summaries {
			group.Go(func() error {
				res := runner.runCase(ctx, t.probe, t.c)
				mu.Lock()
				defer mu.Unlock()
				t.add(res)
				done++
				if b.Progress != nil {
					b.Progress(done, rounds*len(summaries))
				}
				return nil
			})
		}
	}
	_ = group.Wait() // failures are in the results
}

// A caseRunner runs cases against one target, a limited number at a time.
type caseRunner struct {
	target   Target
	timeout  time.Duration
	slots    chan struct{}
	timedOut atomic.Bool // a case has run out of time
}

func newCaseRunner(target Target, timeout time.Duration) *caseRunner {
	return &caseRunner{target: target, timeout: timeout, slots: make(chan struct{}, maxConcurrentCases)}
}

func (r *caseRunner) runCase(ctx context.Context, probe string, c Case) Result {
	r.slots <- struct{}{}
	defer func() { <-r.slots }()
	if r.timedOut.Load() {
		c.Run = func(s *Scene) { s.Fatalf("not run: an earlier case timed out") }
	}
	errTimeout := fmt.Errorf("timed out: the case was not over after %v", r.timeout)
	ctx, cancel := context.WithTimeoutCause(ctx, r.timeout, errTimeout)
	defer cancel()
	res := runCase(ctx, r.target, probe, c)
	if res.Verdict == Error && errors.Is(context.Cause(ctx), errTimeout) {
		r.timedOut.Store(true)
	}
	return res
}

// A caseSummary keeps the worst result of a repeated case, and counts the runs
// with that verdict.
type caseSummary struct {
	probe       string
	c           Case
	worst       Result
	times, runs int
}

func (t *caseSummary) add(res Result) {
	t.runs++
	if t.runs == 1 || res.Verdict.severity() > t.worst.Verdict.severity() {
		t.worst = res
		t.times = 0
	}
	if res.Verdict == t.worst.Verdict {
		t.times++
	}
}

func (t *caseSummary) result() Result {
	res := t.worst
	if t.times < t.runs {
		res.Reason = strings.TrimSpace(fmt.Sprintf("%s (in %d of %d runs)", res.Reason, t.times, t.runs))
	}
	return res
}

// revision returns [Report.Revision] for a directory. It ignores untracked
// files, so that the report of one run does not mark the next run as dirty.
func revision(ctx context.Context, dir string) string {
	git := exec.CommandContext(ctx, "git", "describe", "--always", "--dirty", "--abbrev=64", "--exclude=*")
	git.Dir = dir
	out, err := git.Output()
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(out))
}
