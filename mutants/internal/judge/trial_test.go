package judge

import (
	"encoding/binary"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/effects"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
	"github.com/redhanded-go/redhanded/mutants/internal/weave/rt"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
)

func TestAMutantIsInItsRunsAndInNoControl(t *testing.T) {
	s := newScene()
	s.wovenBuild = &worker.Build{}
	m, far, control := s.subject(switched), &suite{Suite: &effects.Suite{Suite: &load.Suite{}}}, &worker.Result{Wall: time.Second}
	names := map[*worker.Build]string{s.plainBuild: "plain", s.wovenBuild: "woven", m.build: "mutant"}
	steps := weave.Steps{0: 2000}
	on := s.woven.Switch(switched, steps, 5*time.Second)
	type form struct {
		build, shown string
		orders       weave.Orders
	}
	for name, c := range map[string]struct {
		trial         *trial
		with, without form
	}{
		"built":        {&trial{suite: s.suite}, form{build: "mutant"}, form{build: "plain"}},
		"a command":    {&trial{command: &worker.Command{}}, form{build: "mutant"}, form{build: "plain"}},
		"not imported": {&trial{suite: far}, form{"plain", "mutant", nil}, form{build: "plain"}},
		"switched":     {&trial{suite: s.suite, woven: true}, form{"woven", "", on}, form{"woven", "", weave.Count}},
		"shown":        {&trial{suite: s.suite, woven: true, shows: true}, form{"woven", "mutant", on}, form{"woven", "plain", weave.Count}},
		"traced":       {&trial{suite: s.suite, woven: true, test: worker.Test{Orders: weave.Trace}}, form{"woven", "", on}, form{"woven", "", weave.Trace}},
	} {
		c.trial.control, c.trial.steps = control, steps
		for m, want := range map[*subject]form{m: c.with, nil: c.without} {
			build, test := s.form(c.trial, m)
			assert.Equal(t, want, form{names[build], names[test.Shown], test.Orders}, name)
		}
	}
}

// Without them, any loop that is long with or without the mutant would be a Timeout.
func TestAControlGivesTheStepsThatAMutantMayTake(t *testing.T) {
	events, err := binary.Append(nil, binary.LittleEndian, []uint32{rt.Stepped, 7, 100})
	require.NoError(t, err)
	trial := &trial{woven: true, control: &worker.Result{Events: events}}
	_, err = runOn(1).controlled(t.Context(), nil, trial)
	require.NoError(t, err)
	assert.Equal(t, weave.Steps{7: 100 * rt.StepUnit}, trial.steps)
}

func TestWhoHasTheMachineToThemselves(t *testing.T) {
	serial := suiteOf()
	serial.serial.Store(true)
	for name, c := range map[string]struct {
		suite       *suite
		alone, want bool
	}{
		"a suite": {suiteOf(), false, false}, "a command": {nil, false, false}, "a second try": {suiteOf(), true, true}, "a serial suite": {serial, false, true},
	} {
		r := runOn(1)
		_, err := r.guarded(t.Context(), nil, c.suite, c.alone, func() (*worker.Result, error) {
			assert.False(t, r.crowd.TryLock(), name)
			if joined := r.crowd.TryRLock(); assert.Equal(t, !c.want, joined, name) && joined {
				r.crowd.RUnlock()
			}
			assert.True(t, r.stillRunning(time.Now().Add(time.Hour)), name)
			return nil, errBroken
		})
		assert.ErrorIs(t, err, errBroken)
		assert.True(t, r.crowd.TryLock(), name)
		assert.False(t, r.stillRunning(time.Now().Add(time.Hour)), name)
	}
}

func TestASerialSuiteRunsOnlyAfterAReset(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it runs true and false")
	}
	s := newScene()
	run := func(reset string) error {
		s.Reset = []string{reset}
		_, err := s.guarded(t.Context(), s.Pool.Workers[0], s.suite, true, func() (*worker.Result, error) { return &worker.Result{}, nil })
		return err
	}
	require.NoError(t, run("false"))
	s.suite.serial.Store(true)
	assert.NoError(t, run("true"))
	assert.ErrorContains(t, run("false"), `the reset command ["false"] fails`)
	assert.ErrorContains(t, run("no-such-program"), "reset: ")
}
