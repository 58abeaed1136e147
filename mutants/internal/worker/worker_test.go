//go:build unix

package worker

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/effects"
	"github.com/redhanded-go/redhanded/mutants/internal/gotool"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/modtest"
	"github.com/redhanded-go/redhanded/mutants/internal/tree"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

const source = "package a\n\nconst word = \"plain\"\n"

func newPool(t *testing.T, archive string, args ...string) *Pool {
	flags, err := gotool.ParseFlags("", args)
	require.NoError(t, err)
	project, err := gotool.Locate(t.Context(), modtest.New(t, "-- a/a.go --\n"+source+archive))
	require.NoError(t, err)
	p, err := NewPool(Config{Project: project, Flags: flags, Workers: 2})
	require.NoError(t, err)
	t.Cleanup(func() {
		require.NoError(t, p.Close())
		assert.NoDirExists(t, p.scratch.Dir)
	})
	return p
}

// withWord returns a build in which the constant word in a file has another value.
func withWord(p *Pool, file, word string) *Build {
	at := strings.Index(source, "plain")
	return p.Mutated(mutant.Mutant{Edits: []mutant.Edit{{File: file, Start: at, End: at + len("plain"), Text: word}}}, map[string]string{file: source})
}

func shell(p *Pool, script string) Command {
	return Command{Args: []string{"sh", "-c", script}, Dir: filepath.Join(p.Project.Root, "a")}
}

func TestHowACommandEnded(t *testing.T) {
	p := newPool(t, "")
	run := func(ctx context.Context, c Command, limits Limits) (*Result, error) {
		return p.Workers[1].Run(ctx, p.Shared(nil), c, limits)
	}
	for script, want := range map[string]struct {
		limits           Limits
		failed, overTime bool
		text             string
	}{
		"echo $MUTATE_WORKER $PWD": {text: "1 a\n"},
		"echo why >&2; exit 3":     {limits: Limits{Time: time.Hour}, failed: true, text: "why\n"},
		"kill -9 $$":               {failed: true},
		"exec sleep 600":           {limits: Limits{Time: time.Millisecond}, failed: true, overTime: true},
	} {
		r, err := run(t.Context(), shell(p, script), want.limits)
		require.NoError(t, err, script)
		assert.Equal(t, want.failed, r.Failed(), script)
		assert.Equal(t, want.overTime, r.OverTime, script)
		assert.Equal(t, want.text, r.Text, script)
	}
	assert.True(t, (&Result{OverTime: true}).Failed())

	// Neither of these may pass for a failure of the tests.
	_, err := run(t.Context(), Command{Args: []string{"./gone"}, Dir: p.Project.Root}, Limits{})
	assert.ErrorIs(t, err, os.ErrNotExist)
	late, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	_, err = run(late, shell(p, "exec sleep 600"), Limits{Time: time.Hour})
	assert.ErrorIs(t, err, context.DeadlineExceeded)

	for program, want := range map[string]int{"gone": 127, "./gone": 127, "./go.mod": 126, "false": 1, "true": 0} {
		status, err := p.Workers[0].Attach(t.Context(), p.Shared(nil), Command{Args: []string{program}, Dir: p.Project.Root}, &exec.Cmd{})
		assert.Equal(t, want, status, program)
		assert.Equal(t, want > 1, err != nil, program)
	}
}

func TestEachRunFindsItsOwnSourceAndNoLeftovers(t *testing.T) {
	dir := modtest.New(t, "-- a/a.go --\n"+source)
	require.NoError(t, os.Symlink("a.go", filepath.Join(dir, "a/link")))
	p, err := NewPool(Config{Project: &gotool.Project{Root: dir}, Workers: 1})
	require.NoError(t, err)
	defer p.Close()
	shared := p.Shared(func(string) tree.Overlay { return tree.Overlay{p.snapshot.Rel(filepath.Join(dir, "a/a.go")): "shared"} })
	for i, b := range []*Build{withWord(p, "a/a.go", "mutant"), p.Shared(nil), shared, withWord(p, "a/link", "linked"), p.Shared(nil)} {
		r, err := p.Workers[0].Run(t.Context(), b, shell(p, "ls . $TMPDIR | grep junk; cat a.go; touch junk $TMPDIR/junk; echo junk > a.go"), Limits{})
		require.NoError(t, err)
		assert.Contains(t, r.Text, []string{"mutant", "plain", "shared", "linked", "plain"}[i])
		assert.NotContains(t, r.Text, "junk")
	}
}

const sayer = `
-- a/a_test.go --
package a

import (
	"os"
	"runtime"
	"testing"
)

func TestSay(t *testing.T) {
	_, self, _, _ := runtime.Caller(0)
	text, _ := os.ReadFile("a.go")
	println(word, self, string(text), os.Getenv("GOFLAGS"))
	os.Remove(os.Args[0])
}
-- b/a/v2/a_test.go --
package a
`

func TestATestRunsTheBinaryOfItsBuild(t *testing.T) {
	p := newPool(t, sayer)
	suite := &effects.Suite{Suite: &load.Suite{Package: "example.com/m/a", Dir: "a"}}
	say := func(w int, b *Build, test Test) string {
		test.Suite = suite
		r, err := p.Workers[w].Test(t.Context(), b, test, Limits{})
		require.NoError(t, err)
		require.False(t, r.Failed(), r.Text)
		assert.Equal(t, test.Log, slices.Contains(r.Inputs, Input{Name: "a/a.go", Opened: true}))
		return strings.Join(strings.Fields(r.Text)[:7], " ")
	}
	plain := p.Shared(nil)
	require.NoError(t, p.Workers[0].Compile(t.Context(), plain, "example.com/m/b/a/v2", suite.Package), "they have one name")
	for _, w := range []int{0, 1, 1} {
		assert.Equal(t, `plain a/a_test.go package a const word =`, say(w, plain, Test{Log: w == 0}), "worker %d has its own paths", w)
	}
	for _, word := range []string{"one", "two"} {
		b := withWord(p, "a/a.go", word)
		require.NoError(t, p.Workers[0].Compile(t.Context(), b, suite.Package))
		require.NoError(t, p.Workers[0].Compile(t.Context(), b, "example.com/m/b/a/v2"), "this leaves the first alone")
		assert.Regexp(t, "^"+word, say(0, b, Test{}))
	}
}

// What one mutant did to the binary, or left in its log, must not count for the next.
func TestEachRunHasASoundBinaryAndItsOwnLog(t *testing.T) {
	p := newPool(t, "")
	w, b := p.Workers[0], p.Shared(nil)
	b.made["a"] = binary{filepath.Join(w.dir, "built", "a.test"), w}
	require.NoError(t, w.Prepare())
	w.privateBuild(b).made = b.made // It is the build that macOS uses.
	modtest.Write(t, w.dir, "-- built/a.test --\nsound\n")
	for i, damage := range []string{"echo getenv A > $0.log", "echo junk > $0; touch -t 200001010000 $0", "chmod -x $0", "rm $0", "true"} {
		p.Flags.Exec = []string{"sh", "-c", "test -x $0 && cat $0; " + damage}
		r, err := w.Test(t.Context(), b, Test{Suite: &effects.Suite{Suite: &load.Suite{Package: "a", Dir: "a"}}, Log: true}, Limits{})
		require.NoError(t, err)
		assert.Equal(t, "sound\n", r.Text, "before %s", damage)
		assert.Equal(t, i == 0, slices.Contains(r.Inputs, Input{Env: true, Name: "A"}), damage)
	}
}

func TestWhatATestBinaryIsGiven(t *testing.T) {
	t.Setenv("GOFLAGS", "-p=1")
	p := newPool(t, "", "-run=Theirs", "-args", "word")
	// It is shown its arguments, the source on disk, and its settings.
	p.Flags.Exec = []string{"sh", "-c", `echo "$@" $GOFLAGS $(tail -1 a.go); cat ` + p.Workers[0].control() + `/settings >> ` + p.Workers[0].control() + `/events`}
	b := withWord(p, "a/a.go", "built")
	suite := effects.Suite{Suite: &load.Suite{Package: "a", Dir: "a"}}
	spawner := effects.Suite{Suite: suite.Suite, Traits: effects.Traits{Spawns: true}}
	b.made["a"] = binary{"a.test", p.Workers[0]}
	for want, test := range map[string]Test{
		`-test.run=Theirs -test.run=A -test.skip=B -test.failfast -test.v=test2json word -p=1 const word = "built"`: {Suite: &suite, Run: "A", Skip: "B", FailFast: true, Verbose: true, Settings: weave.Trace.Settings()},
		`-test.timeout=10m0s -test.run=Theirs word -p=1 const word = "plain"`:                                       {Suite: &suite, Deadline: true, OnDisk: p.Shared(nil), Settings: weave.Count.Settings()},
		`-test.run=Theirs word -p=1 -count=1 const word = "built"`:                                                  {Suite: &spawner, Settings: weave.Count.Settings()},
	} {
		r, err := p.Workers[0].Test(t.Context(), b, test, Limits{})
		require.NoError(t, err)
		assert.Equal(t, "-test.paniconexit0 "+want+"\n", r.Text)
		assert.Equal(t, string(test.Settings), string(r.Events))
	}
}

func TestOnlyACompilerErrorIsABuildError(t *testing.T) {
	p := newPool(t, "-- a/a_test.go --\npackage a\n\nvar _ string = word\n")
	w, retyped := p.Workers[0], withWord(p, "a/a.go", `" == "`)
	require.NoError(t, w.Check(t.Context(), retyped, false, "./a"))
	var refusal *BuildError
	require.ErrorAs(t, w.Check(t.Context(), retyped, true, "./a"), &refusal)
	assert.Contains(t, refusal.Output, "a/a_test.go:3")
	_, err := w.Test(t.Context(), retyped, Test{Suite: &effects.Suite{Suite: &load.Suite{Package: "example.com/m/a"}}}, Limits{})
	assert.ErrorAs(t, err, &refusal)

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	assert.ErrorIs(t, w.Check(ended, retyped, false, "./a"), context.Canceled)

	bin := t.TempDir()
	t.Setenv("PATH", bin)
	for _, script := range []string{"kill -9 $$", "echo compile: signal: killed; exit 1", "echo no space left on device; exit 1"} {
		require.NoError(t, os.WriteFile(filepath.Join(bin, "go"), []byte("#!/bin/sh\n"+script), 0o755))
		err := w.Check(t.Context(), retyped, false, "./a")
		assert.ErrorContains(t, err, "lacked disk space, memory or processes")
		assert.False(t, errors.As(err, &refusal))
	}
}

func TestEachNumberGoesToOneWorkerUntilAnError(t *testing.T) {
	p := &Pool{Workers: make([]*Worker, 3)}
	var counts [10]atomic.Int64
	require.NoError(t, p.Each(t.Context(), len(counts), func(_ context.Context, _ *Worker, i int) error { counts[i].Add(1); return nil }))
	for i := range counts {
		assert.EqualValues(t, 1, counts[i].Load(), i)
	}
	failure := errors.New("failure")
	assert.ErrorIs(t, p.Each(t.Context(), 1, func(context.Context, *Worker, int) error { return failure }), failure)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	assert.ErrorIs(t, p.Each(ended, 1, func(context.Context, *Worker, int) error { return failure }), context.Canceled)
}

// Git sets GIT_DIR for a hook, and TMPDIR may be inside the repository.
func TestGitInACopyCannotFindTheUsersRepository(t *testing.T) {
	repo := modtest.New(t, "-- a/a.go --\n-- tmp/.keep --\n")
	require.NoError(t, exec.Command("git", "init", repo).Run())
	t.Setenv("TMPDIR", filepath.Join(repo, "tmp"))
	t.Setenv("GIT_DIR", filepath.Join(repo, ".git"))
	p, err := NewPool(Config{Project: &gotool.Project{Root: repo}, Workers: 1})
	require.NoError(t, err)
	defer p.Close()
	r, err := p.Workers[0].Run(t.Context(), p.Shared(nil), shell(p, "git rev-parse --absolute-git-dir; rm -r ../.git; git status"), Limits{})
	require.NoError(t, err)
	assert.Regexp(t, `^\.git\nfatal`, r.Text)
}

func TestARunThatOverlapsAWriteToASharedFileIsRepeated(t *testing.T) {
	repo := modtest.New(t, "-- module/a/a.go --\n-- data --\nclean\n-- large --\n")
	require.NoError(t, exec.Command("git", "init", repo).Run())
	require.NoError(t, os.Truncate(filepath.Join(repo, "large"), 17<<20))
	p, err := NewPool(Config{Project: &gotool.Project{Root: filepath.Join(repo, "module")}, Workers: 2})
	require.NoError(t, err)
	defer p.Close()
	require.NoError(t, p.Workers[1].Prepare())
	// The script plays a mutant on the other worker, which writes while this run is under way.
	script := "echo junk > " + p.Workers[1].Path(filepath.Join(repo, "data")) + "; cat ../../data"
	r, err := p.Workers[0].Run(t.Context(), p.Shared(nil), shell(p, script), Limits{})
	require.NoError(t, err)
	assert.Equal(t, "clean\n", r.Text)
}
