package probes_test

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/internal/proc"
	"github.com/redhanded-go/redhanded/probes"
)

// A recorder is a dispatcher that starts nothing and records its calls.
type recorder struct {
	// A probe may open several dispatchers on one store.
	sync.Mutex
	task   probes.Task
	seeded time.Time
	// lag is the wait that the probe is named for.
	lag    time.Duration
	opened int
	calls  []string
}

func (w *recorder) Seed(_ context.Context, task probes.Task) error {
	w.task, w.seeded = task, time.Now()
	return nil
}

func (w *recorder) Close() error                                  { return nil }
func (w *recorder) Dispatch(context.Context) (string, error)      { return w.note("dispatch"), nil }
func (w *recorder) RunOpen(context.Context, string) (bool, error) { return false, nil }
func (w *recorder) Alerts(context.Context, string) ([]int, error) { w.note("alerts"); return nil, nil }

func (w *recorder) SetMaxRuntime(context.Context, string, time.Duration) error {
	w.note("limit")
	return nil
}

func (w *recorder) DispatchInNewProcess(context.Context) (func() error, error) {
	w.note("dispatch in a new process")
	return nil, nil
}

func (w *recorder) Pull(_ context.Context, _ string, command probes.Lever) (string, error) {
	return w.note(string(command)), nil
}

func (w *recorder) Set(_ context.Context, _, key, _ string) (string, error) {
	return w.note("set " + key), nil
}

// note records a call, followed by + for each spawn that is alive and - for
// each that is dead.
func (w *recorder) note(call string) string {
	for _, run := range w.task.Runs {
		for _, spawn := range run.Spawns {
			if stat, err := proc.ReadStat(spawn.PID); err == nil && !stat.Dead() {
				call += "+"
			} else {
				call += "-"
			}
		}
	}
	w.Lock()
	defer w.Unlock()
	if n := len(w.calls); n == 0 || w.calls[n-1] != call {
		w.calls = append(w.calls, call)
	}
	return ""
}

// history describes the seeded task as a dispatcher would see it.
func (w *recorder) history() string {
	words := []string{string(w.task.Door)}
	say := func(so bool, word string) {
		if so {
			words = append(words, word)
		}
	}
	say(w.opened > 1, fmt.Sprint(w.opened, " dispatchers"))
	say(w.task.Claimed, "claimed")
	for _, run := range w.task.Runs {
		say(!run.EndedAt.IsZero(), "ended")
		say(run.ExpiresAt.Before(w.seeded), "expired")
		say(run.MaxRuntime > 0 && w.seeded.Sub(run.ClaimedAt) > run.MaxRuntime, "overdue")
		for _, spawn := range run.Spawns {
			say(spawn.IdentityOf == 0, "unidentified")
			say(spawn.IdentityOf != 0 && spawn.IdentityOf != spawn.PID, "another's")
			say(w.lag > 0 && spawn.RecordedAt.After(run.EndedAt), "recorded later")
			say(spawn.RecordedAt.Before(w.seeded.Add(-30*time.Minute)), "old")
			say(w.lag > 0 && !spawn.RecordedAt.After(run.EndedAt) && spawn.RecordedAt.Sub(run.ClaimedAt) >= w.lag, "started later")
		}
	}
	return strings.Join(words, " ")
}

// A case that lacks its hazard would let any target pass. The golden file lists
// each case's history, its calls, and its result on a target that does nothing.
func TestWhatEachCaseSetsUp(t *testing.T) {
	t.Parallel()
	want, err := os.ReadFile("testdata/setup.txt")
	require.NoError(t, err)
	var (
		lines []*string
		wg    sync.WaitGroup
	)
	for _, p := range probes.All() {
		for _, c := range p.Cases {
			// The doors differ in nothing else.
			if strings.HasPrefix(c.Name, "review/") && p.Name != "ENDED_CONTROL" {
				continue
			}
			line := new(string)
			lines = append(lines, line)
			wg.Go(func() { *line = describeCase(t, p.Name, c) })
		}
	}
	wg.Wait()
	var got strings.Builder
	for _, line := range lines {
		got.WriteString(*line)
	}
	assert.Equal(t, strings.ReplaceAll(string(want), "\r\n", "\n"), got.String())
}

func describeCase(t *testing.T, probe string, c probes.Case) string {
	w := &recorder{}
	if seconds, ok := strings.CutPrefix(probe, "LAG_"); ok {
		w.lag, _ = time.ParseDuration(seconds + "s")
	}
	res := probes.Battery{Probes: []probes.Probe{{Name: probe, Cases: []probes.Case{c}}}}.Run(t.Context(), probes.Target{
		Open: func(context.Context, string) (probes.Dispatcher, error) { w.opened++; return w, nil },
		Run:  func(context.Context, probes.Job) (string, error) { return "", nil },
	}).Results[0]
	kind := "hazard"
	if c.Control {
		kind = "control"
	}
	seen := []string{probe + "/" + c.Name, kind, w.history(), strings.Join(w.calls, " "), res.Facts.String(), string(res.Verdict), res.Reason}
	return strings.Join(slices.DeleteFunc(seen, func(s string) bool { return s == "" }), " | ") + "\n"
}
