package judge

import (
	"context"
	"errors"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/drain"
	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

var errBroken = errors.New("the process did not start")

// endings are the ways in which a script can end a run.
var endings = map[string]worker.Result{
	"passes":       {},
	"crawls":       {Wall: time.Hour},
	"lingers":      {Result: drain.Result{ExitCode: 1}, Wall: time.Hour},
	"fails":        {Result: drain.Result{ExitCode: 1}, Output: worker.Output{Failures: []string{"TestA"}}},
	"stalls":       {Result: drain.Result{ExitCode: 137, Signal: syscall.SIGKILL}, OverTime: true},
	"spins":        {Result: drain.Result{ExitCode: 137, Signal: syscall.SIGKILL, CPU: 2 * time.Second}, OverTime: true},
	"swells":       {Result: drain.Result{ExitCode: 137, Signal: syscall.SIGKILL, OverMemory: true}},
	"is shot":      {Result: drain.Result{ExitCode: 137, Signal: syscall.SIGKILL}},
	"starves":      {Result: drain.Result{ExitCode: 1}, Output: worker.Output{OutOfResources: true}},
	"is not built": {Result: drain.Result{ExitCode: 1}, Output: worker.Output{Unbuilt: true, Failures: []string{"TestA"}}},
	"runs":         {Output: worker.Output{Ends: map[string]worker.End{"TestA": worker.Passed}}},
	"skips":        {Output: worker.Output{Ends: map[string]worker.End{"TestA": worker.Skipped}}},
	"exits":        {Result: drain.Result{ExitCode: 3}},
}

// script makes r expect just these runs, as "mutant fails, control alone passes".
// One that "breaks" returns an error. It returns the limits that they get.
func script(t *testing.T, r *run, runs string) *[]worker.Limits {
	var given []worker.Limits
	left := strings.FieldsFunc(runs, func(c rune) bool { return c == ',' })
	t.Cleanup(func() { assert.Empty(t, left, "runs that were not made") })
	r.start = func(_ context.Context, _ *worker.Worker, _ *trial, m *subject, alone bool, limits worker.Limits) (*worker.Result, error) {
		asked := "mutant "
		if m == nil {
			asked = "control "
		}
		if alone {
			asked += "alone "
		}
		require.NotEmpty(t, left, "one more run: %s", asked)
		name := strings.TrimPrefix(strings.TrimSpace(left[0]), asked)
		ending, known := endings[name]
		require.True(t, known || name == "breaks", "ran %sin place of %s", asked, left[0])
		if left, given = left[1:], append(given, limits); !known {
			return nil, errBroken
		}
		return &ending, nil
	}
	return &given
}

// wovenTrial has passed its control.
func wovenTrial() *trial {
	s := suiteOf("TestA")
	s.whole = &worker.Result{}
	return &trial{suite: s, woven: true, control: s.whole}
}

// An upshot is what becomes of a failure.
type upshot string

const (
	stands upshot = "stands"
	falls  upshot = "falls"
	flaky  upshot = "flaky"
	broken upshot = "broken"
)

func upshotOf(stood bool, err error) upshot {
	if _, ok := errors.AsType[*flakeError](err); ok {
		return flaky
	} else if err != nil {
		return broken
	} else if stood {
		return stands
	}
	return falls
}

func TestAFailureMustHoldUp(t *testing.T) {
	var (
		plain    = func(*run, *trial) {}
		shares   = func(_ *run, t *trial) { t.suite.Shares = true }
		built    = func(_ *run, t *trial) { t.suite.Shares, t.woven = true, false }
		unsteady = func(r *run, t *trial) { r.makeSerial(t.suite, t.control) }
		serial   = func(_ *run, t *trial) { t.suite.Shares = true; t.suite.serial.Store(true) }
		command  = func(_ *run, t *trial) { t.suite, t.woven, t.command = nil, false, &worker.Command{} }
		heavy    = func(_ *run, t *trial) { t.control = &worker.Result{Result: drain.Result{CPU: time.Second}} }
		stuck    = func(r *run, t *trial) { t.suite.Shares, r.running[nil] = true, time.Now().Add(-time.Hour) }
		late     = func(r *run, t *trial) { t.suite.Shares, r.running[nil] = true, time.Now().Add(-time.Second) }
		beside   = func(r *run, _ *trial) { r.running[nil] = time.Now().Add(-time.Hour) }
		newcomer = func(r *run, t *trial) { t.suite.Shares, r.running[nil] = true, time.Now().Add(time.Hour) }
	)
	const fluke = "mutant fails, mutant passes, mutant alone passes"
	for _, c := range []struct {
		prepare func(*run, *trial)
		runs    string
		want    upshot
		// then is what the suite is known to be afterwards.
		then string
	}{
		{plain, "mutant passes", falls, ""},
		{plain, "mutant breaks", broken, ""},
		{plain, "mutant fails", stands, ""},
		{plain, "mutant spins", stands, ""},
		{plain, "mutant swells", stands, ""},

		// The machine may be to blame.
		{plain, "mutant stalls, control passes, mutant stalls", stands, ""},
		{plain, "mutant stalls, control passes, mutant passes", falls, ""},
		{plain, "mutant is shot, control passes, mutant passes", falls, ""},
		{plain, "mutant starves, control passes, mutant starves", stands, ""},
		{plain, "mutant starves, control starves, control alone starves", flaky, ""},
		{plain, "mutant starves, control breaks", broken, ""},
		{plain, "mutant starves, control starves, control alone breaks", broken, ""},
		{plain, "mutant starves, control passes, mutant breaks", broken, ""},
		{plain, "mutant starves, control fails, control alone passes, mutant passes", falls, "unsteady serial"},
		{heavy, "mutant spins, control passes, mutant passes", falls, ""},

		// So may another run.
		{shares, "mutant fails, mutant fails", stands, ""},
		{shares, "mutant fails, mutant breaks", broken, ""},
		{shares, "mutant fails, mutant passes, mutant alone fails", stands, ""},
		{shares, "mutant fails, mutant passes, mutant alone breaks", broken, ""},
		{shares, fluke + strings.Repeat(", control passes", 20), falls, ""},
		{shares, fluke + ", control passes, control fails, control alone passes", falls, "unsteady serial"},
		{shares, fluke + ", control fails, control alone fails", flaky, ""},
		{newcomer, "mutant fails, mutant fails", stands, ""},
		{beside, "mutant fails", stands, ""},
		{stuck, "mutant fails, control passes, mutant fails", stands, ""},
		{stuck, "mutant fails, control passes, mutant passes, mutant alone fails", stands, ""},
		{stuck, "mutant fails, control fails, control alone fails", flaky, ""},
		{stuck, "mutant fails, control fails, control alone passes, mutant passes, mutant alone passes", falls, "unsteady serial"},
		{late, "mutant lingers, mutant fails, control passes, mutant fails", stands, ""},
		{late, "mutant lingers, mutant fails, control passes, mutant passes", falls, ""},
		{late, "mutant lingers, mutant fails, control fails, control alone fails", flaky, ""},
		{built, "mutant fails, mutant alone fails", stands, ""},
		{built, "mutant fails, mutant alone passes", falls, ""},
		{unsteady, "mutant fails, control passes, mutant fails", stands, "unsteady serial"},
		{unsteady, "mutant fails, control passes, mutant passes, mutant alone passes", falls, "unsteady serial"},
		{command, "mutant fails, mutant alone fails", stands, ""},
		{command, "mutant fails, mutant alone passes", falls, ""},
		{command, "mutant starves, control fails, control alone passes, mutant alone fails", stands, ""},

		// The mutant may have spoilt what the tests share.
		{serial, "mutant fails, control passes", stands, "serial"},
		{serial, "mutant fails, control fails", flaky, "serial"},
	} {
		t.Run(c.runs, func(t *testing.T) {
			r, trial := runOn(2), wovenTrial()
			s := trial.suite
			c.prepare(r, trial)
			script(t, r, c.runs)
			result, err := r.try(t.Context(), nil, trial, &subject{})
			assert.Equal(t, c.want, upshotOf(result != nil, err))
			assert.Equal(t, strings.Contains(c.then, "unsteady"), s.unsteady.Load(), "unsteady")
			assert.Equal(t, strings.Contains(c.then, "serial"), s.serial.Load(), "serial")
		})
	}
}

func TestASlowControlLengthensTheSecondTry(t *testing.T) {
	r := runOn(1)
	limits := script(t, r, "mutant stalls, control crawls, mutant passes")
	_, err := r.try(t.Context(), nil, wovenTrial(), &subject{})
	require.NoError(t, err)
	assert.Equal(t, 2*time.Second, (*limits)[0].Time)
	assert.Equal(t, 10*time.Hour, (*limits)[2].Time)
}

func TestATrialCountsOnlyAfterItsControl(t *testing.T) {
	for _, c := range []struct {
		whole, verbose bool
		runs           string
		want           upshot
	}{
		{false, false, "control passes, mutant fails", stands},
		{true, false, "control passes, mutant passes", falls},
		{false, false, "control fails", falls},
		{true, false, "control fails", flaky},
		{true, false, "control breaks", broken},
		{false, true, "control fails, control alone passes, mutant fails", stands},
		{false, true, "control fails, control alone fails", falls},
	} {
		t.Run(c.runs, func(t *testing.T) {
			r, trial := runOn(2), wovenTrial()
			trial.control, trial.test.Verbose = nil, c.verbose
			script(t, r, c.runs)
			_, by, err := r.attempt(t.Context(), nil, &subject{}, trial, c.whole)
			assert.Equal(t, c.want, upshotOf(by == trial, err))
		})
	}
}

func TestAKillIsFinalOnlyAfterAnotherControl(t *testing.T) {
	for runs, want := range map[string][]mutant.Status{
		"control passes":                     {mutant.Killed, mutant.Timeout},
		"control fails, control alone fails": {mutant.RuntimeError, mutant.RuntimeError},
		"control breaks":                     nil,
	} {
		t.Run(runs, func(t *testing.T) {
			var got []mutant.Status
			r, trial := runOn(2), wovenTrial()
			r.Done = func(_ *generate.Mutant, v mutant.Verdict, _ Basis) { got = append(got, v.Status) }
			script(t, r, runs)
			for _, status := range []mutant.Status{mutant.Killed, mutant.Timeout} {
				r.hold(trial, kill{subject: &subject{}, verdict: mutant.Verdict{Status: status}})
			}
			trial.since = time.Now().Add(time.Hour)
			assert.Nil(t, r.due(false), "too soon")
			trial.since = time.Now().Add(-time.Hour)
			assert.Equal(t, want == nil, r.confirm(t.Context(), nil, r.due(false)) != nil)
			assert.Equal(t, want, got)
			assert.Nil(t, r.due(true), "none is left")
			assert.Empty(t, trial.kills)
		})
	}
}

func TestLimitsFollowTheUnmutatedRun(t *testing.T) {
	const gib = 1 << 30
	var (
		base    = &worker.Result{Wall: 10 * time.Second, Result: drain.Result{PeakMemory: gib}}
		own     = 102 * time.Second
		m, user = &subject{}, worker.Limits{Time: time.Second, Memory: 1}
	)
	tests := func(woven, spawns bool) *trial {
		s := suiteOf()
		s.whole, s.Spawns = base, spawns
		return &trial{suite: s, woven: woven, control: base}
	}
	command := func(timeout time.Duration) *trial {
		return &trial{command: &worker.Command{}, control: base, timeout: timeout}
	}
	for name, c := range map[string]struct {
		trial       *trial
		mutant      *subject
		given, want worker.Limits
	}{
		"switched":                  {tests(true, false), m, worker.Limits{}, worker.Limits{Time: own, Memory: 5 * gib}},
		"built":                     {tests(false, false), m, worker.Limits{}, worker.Limits{Time: own, Memory: 5 * gib}},
		"switched in a program":     {tests(true, true), m, worker.Limits{}, worker.Limits{Time: own, Memory: 8 * gib}},
		"built by a test":           {tests(false, true), m, worker.Limits{}, worker.Limits{Time: own + 15*time.Second, Memory: 8 * gib}},
		"a command":                 {command(0), m, worker.Limits{}, worker.Limits{Time: own + time.Minute, Memory: 8 * gib}},
		"the user's":                {tests(false, true), m, user, user},
		"a tier's own":              {command(time.Hour), m, user, worker.Limits{Time: time.Hour, Memory: 1}},
		"a control":                 {tests(true, false), nil, user, worker.Limits{Time: 3 * own, Memory: 1}},
		"a command's control":       {command(0), nil, worker.Limits{}, worker.Limits{Time: patience}},
		"a patient tier's control":  {command(time.Hour), nil, worker.Limits{}, worker.Limits{Time: time.Hour}},
		"a quick suite's control":   {wovenTrial(), nil, worker.Limits{}, worker.Limits{Time: time.Minute, Memory: gib}},
		"a command with the user's": {command(0), m, user, user},
	} {
		r := runOn(1)
		r.Limits = c.given
		assert.Equal(t, c.want, r.limits(c.trial, c.mutant), name)
	}
}
