package gotool

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/modtest"
)

func TestFlagsAreDividedAsGoTestDividesThem(t *testing.T) {
	f, err := ParseFlags(`-mod=mod -short -w '-exec=env A=1'`, []string{"-tags", "a,b", "--race", "-run", "X", "-vet=all", "-update", "yes", "-args", "-tags"})
	require.NoError(t, err)
	assert.Equal(t, []string{"-tags=a,b", "-race=true"}, f.Build)
	assert.Equal(t, []string{"-test.short=true", "-test.run=X", "-update", "yes", "-tags"}, f.Test)
	assert.Equal(t, []string{"env", "A=1"}, f.Exec)
	assert.True(t, f.Has("mod") && f.Has("race") && !f.Has("skip"))

	_, err = ParseFlags("", []string{"-run"})
	assert.ErrorContains(t, err, "-run needs a value")
}

func TestAbsoluteReplacementsAreMadeRelative(t *testing.T) {
	t.Setenv("GOWORK", "off")
	dir := modtest.New(t, "-- fork/go.mod --\nmodule example.com/fork\n")
	fork, app := filepath.Join(dir, "fork"), filepath.Join(dir, "app")
	modtest.Write(t, app, fmt.Sprintf("-- go.mod --\nmodule example.com/app\n\nreplace example.com/fork => %q\n", fork))
	p, err := Locate(t.Context(), app)
	require.NoError(t, err)
	assert.Equal(t, app, p.Root)
	assert.Equal(t, []string{fork}, p.Replacements)
	assert.Contains(t, p.Rewritten[filepath.Join(app, "go.mod")], "=> ./../fork\n")
}

func TestFlagsThatWouldChangeAVerdict(t *testing.T) {
	for _, flag := range []string{"-c", "-n", "-list=.", "-fuzz=X"} {
		_, err := ParseFlags("", []string{flag})
		assert.ErrorContains(t, err, "does not run the tests to an end", flag)
		_, err = ParseFlags(flag, nil)
		assert.ErrorContains(t, err, "GOFLAGS: the flag", flag)
	}
	f, err := ParseFlags("-race", []string{"-race=false", "-json", "-coverprofile", "out", "-test.timeout", "5s", "-mine", "run", "-short"})
	require.NoError(t, err)
	assert.Equal(t, []string{"-test.timeout=5s", "-mine", "run", "-test.short=true"}, f.Test)
	assert.False(t, f.Has("race") || f.Has("run"))
}

func TestWords(t *testing.T) {
	assert.Equal(t, []string{"a", `b "c`, "d 'e", "f", "g"}, Words(` a  'b "c' "d 'e" f "g`))
}

// If a pattern lost a package, that package's tests would kill nothing.
func TestPatternsKeepTheirPackages(t *testing.T) {
	t.Setenv("GOWORK", "")
	t.Setenv("GOFLAGS", "")
	dir := modtest.New(t, `-- work/go.work --
go 1.24

use (
	./a
	./sub/b
	../outside
)
-- work/a/go.mod --
module example.com/a
-- work/a/deep/deep.go --
package deep
-- work/sub/b/go.mod --
module example.com/b
-- outside/go.mod --
module example.com/outside
`)
	at := func(name string) string { return filepath.Join(dir, filepath.FromSlash(name)) }
	for from, want := range map[string][]string{
		"work":        {"./a/...", "./sub/b/...", "../outside/..."},
		"work/sub":    {"./b/..."},
		"work/a":      {"./..."},
		"work/a/deep": {"./..."},
	} {
		p, err := Locate(t.Context(), at(from))
		require.NoError(t, err)
		assert.Equal(t, at("work"), p.Root)
		assert.Equal(t, want, p.InCopy(p.Everything(p.Dir)), from)
	}

	require.NoError(t, os.Symlink(at("work/a"), at("link")))
	p, err := Locate(t.Context(), at("link"))
	require.NoError(t, err)
	assert.Equal(t, at("work/a"), p.Dir)
	given := []string{at("link/deep"), at("link/..."), at("work/a/gone"), "./deep/", "..", "example.com/a/deep/"}
	assert.Equal(t, []string{"./deep", "./...", "./gone", "./deep", "..", "example.com/a/deep"}, p.InCopy(given))
	assert.Equal(t, "./deep/", given[3])
}

// A replacement that led out of the copy would build without the mutant.
func TestReplacementsLeadIntoTheCopy(t *testing.T) {
	t.Setenv("GOWORK", "")
	t.Setenv("GOFLAGS", "")
	dir := modtest.New(t, `-- go.work --
go 1.24

use ./app

replace example.com/linked => ./link
-- app/go.mod --
module example.com/app

replace example.com/versioned => example.com/other v1.0.0

replace example.com/gone => ../gone

replace example.com/plain => ../plain

replace example.com/again => ../plain
-- plain/go.mod --
-- fork/go.mod --
`)
	require.NoError(t, os.Symlink("fork", filepath.Join(dir, "link")))
	p, err := Locate(t.Context(), dir)
	require.NoError(t, err)
	assert.Equal(t, []string{filepath.Join(dir, "fork"), filepath.Join(dir, "plain")}, p.Replacements)
	assert.Len(t, p.Rewritten, 1)
	assert.Contains(t, p.Rewritten[filepath.Join(dir, "go.work")], "=> ./fork\n")
}

func TestLocateFailsOutsideAValidModule(t *testing.T) {
	t.Setenv("GOWORK", "off")
	dir := modtest.New(t, "-- broken/go.mod --\nmodule example.com/broken\nreplace nonsense\n")
	_, err := Locate(t.Context(), filepath.Join(dir, "broken"))
	assert.ErrorContains(t, err, "go.mod:2")
	_, err = Locate(t.Context(), filepath.Join(dir, "gone"))
	assert.ErrorIs(t, err, ErrNoModule)

	t.Setenv("GO111MODULE", "off")
	_, err = Locate(t.Context(), dir)
	assert.ErrorIs(t, err, ErrNoModule)
}

func TestRareFlagsOfGoTest(t *testing.T) {
	f, err := ParseFlags("", []string{"-artifacts", "-memprofilerate", "1", "-blockprofilerate=2", "-debug-trace", "out", "-fuzztime", "1s"})
	require.NoError(t, err)
	assert.Equal(t, []string{"-test.memprofilerate=1", "-test.blockprofilerate=2", "-test.fuzztime=1s"}, f.Test)
	assert.Empty(t, f.Build)
}

func TestJSONIsTakenOutOfGOFLAGS(t *testing.T) {
	for goflags, want := range map[string][]string{
		"-mod=mod -tags=json":       nil,
		"-json":                     {"GOFLAGS=  "},
		"-p=1 --json=true -mod=mod": {"GOFLAGS= -p=1 -mod=mod"},
	} {
		f, err := ParseFlags(goflags, nil)
		require.NoError(t, err)
		assert.Equal(t, want, f.Env, goflags)
	}
}

func TestAnOverlayMayReplaceOnlyFilesOutsideTheProject(t *testing.T) {
	dir := modtest.New(t, "")
	p := &Project{Dir: dir, Root: dir}
	flags, err := ParseFlags("-overlay=overlay.json", nil)
	require.NoError(t, err)
	assert.ErrorContains(t, p.CheckOverlay(flags), "-overlay overlay.json: open")
	for name, refused := range map[string]bool{"a.go": true, filepath.Join(dir, "new", "a_test.go"): true, "../other/a.go": false} {
		modtest.Write(t, dir, fmt.Sprintf("-- overlay.json --\n{\"Replace\": {%q: \"b.go\"}}\n", name))
		assert.Equal(t, refused, p.CheckOverlay(flags) != nil, name)
	}
}
