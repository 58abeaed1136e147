package probes

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func only(run func(*Scene)) []Probe {
	return []Probe{{Name: "P", Cases: []Case{{Name: "c", Run: run}}}}
}

func TestVerdicts(t *testing.T) {
	fine := func(s *Scene) { s.Expect("a", true, true) }
	wrong := func(s *Scene) { s.Expect("a", true, false) }
	for name, tt := range map[string]struct {
		run     func(*Scene)
		verdict Verdict
		reason  string
	}{
		"pass":           {fine, Pass, ""},
		"gaps":           {func(s *Scene) { wrong(s); s.Expect("b", false, true) }, Gap, "a=true, want false; b=false, want true"},
		"nothing seen":   {func(*Scene) {}, Error, "the case observed nothing"},
		"unsupported":    {func(s *Scene) { fine(s); s.Check(fmt.Errorf("x: %w", errors.ErrUnsupported)) }, Skip, "x: unsupported operation"},
		"gap and skip":   {func(s *Scene) { wrong(s); s.Skipf("no") }, Gap, "a=true, want false"},
		"skip and gap":   {func(s *Scene) { s.Cleanup(func() { wrong(s) }); s.Skipf("no") }, Gap, "a=true, want false"},
		"skip ends":      {func(s *Scene) { s.Skipf("no"); wrong(s) }, Skip, "no"},
		"error and skip": {func(s *Scene) { s.Errorf("one"); s.Skipf("no") }, Error, "one"},
		"gap and error":  {func(s *Scene) { wrong(s); s.Check(errors.New("one")); s.Errorf("two") }, Error, "one"},
		"first error":    {func(s *Scene) { s.Errorf("one"); wrong(s); s.Fatalf("two") }, Error, "one"},
		"fatal ends":     {func(s *Scene) { s.Fatalf("one"); t.Error("the case went on") }, Error, "one"},
		"seen in time":   {func(s *Scene) { s.Expect("a", s.within(time.Hour, func() bool { return true }), true) }, Pass, ""},
		"never seen":     {func(s *Scene) { s.Expect("a", s.within(0, func() bool { return false }), false) }, Pass, ""},
		"panic":          {func(*Scene) { panic("oops") }, Error, "panic: oops"},
		"cleanup":        {func(s *Scene) { s.Cleanup(func() { s.Fatalf("late") }); fine(s) }, Error, "late"},
		"no queue":       {func(s *Scene) { s.Queue() }, Skip, "the target is not a dispatcher"},
		"no runner":      {func(s *Scene) { newExecution(s) }, Skip, "the target is not a runner"},
		"target panics": {func(s *Scene) {
			callTarget(s, "seed", func(context.Context) (int, error) { panic("oops") })
		}, Error, "seed: panic: oops"},
	} {
		res := Battery{Probes: only(tt.run)}.Run(t.Context(), Target{}).Results[0]
		assert.Equal(t, tt.verdict, res.Verdict, name)
		assert.Equal(t, tt.reason, res.Reason, name)
	}
}

func TestCleanupsRunBackwardsPastAFailure(t *testing.T) {
	var dir string
	res := Battery{Probes: only(func(s *Scene) {
		dir = s.TempDir()
		s.Cleanup(func() { s.Logf("first") })
		s.Cleanup(func() { s.Logf("second"); s.Fatalf("broken") })
		s.Skipf("enough")
	})}.Run(t.Context(), Target{}).Results[0]
	assert.Equal(t, []string{"second", "first"}, res.Log)
	assert.NoDirExists(t, filepath.Dir(dir))
}

func TestRepeatKeepsTheWorst(t *testing.T) {
	var runs atomic.Int64
	var progress []int
	report := Battery{
		Probes:   only(func(s *Scene) { s.Expect("a", runs.Add(1) == 2, false) }),
		Repeat:   4,
		Progress: func(done, total int) { progress = append(progress, done, total) },
	}.Run(t.Context(), Target{})
	require.Len(t, report.Results, 1)
	assert.Equal(t, Gap, report.Results[0].Verdict)
	assert.Equal(t, "a=true, want false (in 1 of 4 runs)", report.Results[0].Reason)
	assert.Equal(t, []int{1, 4, 2, 4, 3, 4, 4, 4}, progress)
}

func TestAGapInAnyRunIsKept(t *testing.T) {
	for bad := range 3 {
		var summary caseSummary
		for round := range 3 {
			summary.add(runCase(t.Context(), Target{}, "P", Case{Run: func(s *Scene) { s.Expect("a", round == bad, false) }}))
		}
		assert.Equal(t, "a=true, want false (in 1 of 3 runs)", summary.result().Reason)
	}
}

func TestAnErrorStopsNoOtherCase(t *testing.T) {
	runner := newCaseRunner(Target{}, DefaultTimeout)
	for range 2 {
		assert.Equal(t, "broken", runner.runCase(t.Context(), "P", Case{Run: func(s *Scene) { s.Fatalf("broken") }}).Reason)
	}
}

func TestAnInterruptedBatteryHasAnErrorForEveryCase(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	cases, runs := 0, 0
	for _, p := range All() {
		cases += len(p.Cases)
	}
	report := Battery{Repeat: 3, Progress: func(done, _ int) { runs = done }}.Run(ctx, Target{})
	require.Len(t, report.Results, cases)
	for _, res := range report.Results {
		assert.Equal(t, Error, res.Verdict, res.id())
	}
	assert.Equal(t, cases, runs, "no later round begins")
}

func TestAHangCostsOneTimeout(t *testing.T) {
	hang := Probe{Name: "HANG"}
	for i := range maxConcurrentCases + 1 {
		hang.Cases = append(hang.Cases, Case{Name: fmt.Sprint(i), Run: func(s *Scene) { s.pause(time.Hour) }})
	}
	results := Battery{Probes: []Probe{hang}, Timeout: 50 * time.Millisecond}.Run(t.Context(), Target{}).Results
	assert.Equal(t, "not run: an earlier case timed out", results[maxConcurrentCases].Reason)
	var reasons []string
	for _, res := range results {
		assert.Equal(t, Error, res.Verdict)
		reasons = append(reasons, res.Reason)
	}
	assert.Contains(t, reasons, "timed out: the case was not over after 50ms")
}

func TestAnAnswerAfterTheTimeoutCountsForNothing(t *testing.T) {
	ctx, expire := context.WithCancelCause(t.Context())
	defer expire(nil)
	late := func(s *Scene) {
		s.Expect("a", callTarget(s, "dispatch", func(context.Context) (bool, error) { expire(errors.New("timed out")); return true, nil }), true)
	}
	res := Battery{Probes: only(late)}.Run(ctx, Target{}).Results[0]
	assert.Equal(t, Error, res.Verdict)
	assert.Contains(t, res.Reason, "dispatch: timed out")
}

func TestEveryProbeHasHazardsAndControls(t *testing.T) {
	require.Len(t, All(), 29)
	for _, p := range All() {
		names, kinds := map[string]bool{}, map[bool]bool{}
		for _, c := range p.Cases {
			names[c.Name], kinds[c.Control] = true, true
		}
		assert.Len(t, names, len(p.Cases), p.Name)
		assert.Len(t, kinds, 2, p.Name)
	}
}

func TestSelect(t *testing.T) {
	chosen, err := Select("lag_20", "TWO_SPAWNS", "LAG_20")
	require.NoError(t, err)
	require.Len(t, chosen, 2)
	assert.Equal(t, []string{"TWO_SPAWNS", "LAG_20"}, []string{chosen[0].Name, chosen[1].Name})

	_, err = Select("TWO_SPAWNS", "LAG")
	assert.EqualError(t, err, `unknown probe "LAG"`)
}

func TestRevision(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(dir))
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	git := func(args ...string) string {
		out, err := exec.Command("git", append([]string{"-C", dir, "-c", "user.name=t", "-c", "user.email=t@example.com"}, args...)...).CombinedOutput()
		require.NoError(t, err, "%s", out)
		return strings.TrimSpace(string(out))
	}
	write := func(name, text string) {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	assert.Empty(t, revision(t.Context(), dir))

	git("init")
	write("code", "old")
	git("add", "code")
	git("commit", "-m", "first")
	git("tag", "-a", "v1", "-m", "v1")
	write("report.json", "untracked")
	commit := git("rev-parse", "HEAD")
	assert.Equal(t, commit, revision(t.Context(), dir))

	write("code", "changed")
	assert.Equal(t, commit+"-dirty", revision(t.Context(), dir))
}

// TestTest runs itself again to see Test fail.
func TestTest(t *testing.T) {
	const variable = "PROBES_TEST_VERDICT"
	cases := map[Verdict]func(*Scene){
		Pass:  func(s *Scene) { s.Expect("a", true, true) },
		Gap:   func(s *Scene) { s.Expect("a", true, false) },
		Error: func(s *Scene) { s.Fatalf("broken") },
		Skip:  func(s *Scene) { s.Skipf("cannot") },
	}
	if run := cases[Verdict(os.Getenv(variable))]; run != nil {
		Test(t, Target{}, only(run)...)
		return
	}
	self, err := os.Executable()
	require.NoError(t, err)
	for verdict, want := range map[Verdict]string{
		Pass:  "--- PASS: TestTest/P/c",
		Gap:   "gap: a=true, want false",
		Error: "error: broken",
		Skip:  "nothing ran",
	} {
		cmd := exec.Command(self, "-test.v", "-test.run=^TestTest$")
		cmd.Env = append(os.Environ(), variable+"="+string(verdict))
		out, err := cmd.CombinedOutput()
		assert.Equal(t, verdict == Pass, err == nil, "%s", out)
		assert.Contains(t, string(out), want)
		assert.Equal(t, verdict == Skip, strings.Contains(string(out), "--- SKIP: TestTest/P/c"), "%s", out)
	}
}
