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

// sideBySide is how many cases run at once. They spend their time watching,
// so the number of cores is beside the point.
const sideBySide = 24

// A Battery is a set of probes, and how to run them.
// The zero value runs every built-in probe once.
type Battery struct {
	Probes []Probe // nil for All
	// Repeat is how many times each case is played. Its worst result is reported.
	Repeat int
	// Timeout bounds one case. After a case has run out of time, those that
	// have not begun are errors too: each would hang for as long.
	Timeout time.Duration
	// Progress, if set, is called after each play, one call at a time.
	Progress func(done, total int)
}

// Run plays every case against the target. When it returns, the processes of
// the scenes are gone. If ctx is done first, the unfinished cases are errors.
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
	var tallies []*tally
	for _, p := range b.Probes {
		for _, c := range p.Cases {
			tallies = append(tallies, &tally{probe: p.Name, c: c})
		}
	}
	b.playAll(ctx, target, tallies)
	for _, t := range tallies {
		report.Results = append(report.Results, t.result())
	}
	return report
}

func (b Battery) playAll(ctx context.Context, target Target, tallies []*tally) {
	stage := newStage(target, cmp.Or(b.Timeout, DefaultTimeout))
	rounds := max(b.Repeat, 1)
	var (
		group errgroup.Group
		mu    sync.Mutex
		done  int
	)
	group.SetLimit(sideBySide)
	for round := range rounds {
		if round > 0 && (ctx.Err() != nil || stage.hung.Load()) {
			break
		}
		for _, t := range tallies {
			group.Go(func() error {
				res := stage.play(ctx, t.probe, t.c)
				mu.Lock()
				defer mu.Unlock()
				t.add(res)
				if done++; b.Progress != nil {
					b.Progress(done, rounds*len(tallies))
				}
				return nil
			})
		}
	}
	_ = group.Wait() // failures are in the results
}

// A stage plays cases against one target, a limited number at a time.
type stage struct {
	target  Target
	timeout time.Duration
	seats   chan struct{}
	hung    atomic.Bool // a case has run out of time
}

func newStage(target Target, timeout time.Duration) *stage {
	return &stage{target: target, timeout: timeout, seats: make(chan struct{}, sideBySide)}
}

func (st *stage) play(ctx context.Context, probe string, c Case) Result {
	st.seats <- struct{}{}
	defer func() { <-st.seats }()
	if st.hung.Load() {
		c.Run = func(s *Scene) { s.Fatalf("not run: an earlier case timed out") }
	}
	errTimeout := fmt.Errorf("timed out: the case was not over after %v", st.timeout)
	ctx, cancel := context.WithTimeoutCause(ctx, st.timeout, errTimeout)
	defer cancel()
	res := play(ctx, st.target, probe, c)
	if res.Verdict == Error && errors.Is(context.Cause(ctx), errTimeout) {
		st.hung.Store(true)
	}
	return res
}

// A tally keeps the worst result of a case, and how often its verdict came.
type tally struct {
	probe        string
	c            Case
	worst        Result
	times, plays int
}

func (t *tally) add(res Result) {
	if t.plays++; t.plays == 1 || res.Verdict.severity() > t.worst.Verdict.severity() {
		t.worst, t.times = res, 0
	}
	if res.Verdict == t.worst.Verdict {
		t.times++
	}
}

func (t *tally) result() Result {
	res := t.worst
	if t.times < t.plays {
		res.Reason = strings.TrimSpace(fmt.Sprintf("%s (in %d of %d plays)", res.Reason, t.times, t.plays))
	}
	return res
}

// revision returns [Report.Revision] for a directory. Untracked files do not
// count, or one run's report would make the next run dirty.
func revision(ctx context.Context, dir string) string {
	git := exec.CommandContext(ctx, "git", "describe", "--always", "--dirty", "--abbrev=64", "--exclude=*")
	git.Dir = dir
	out, err := git.Output()
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(out))
}
