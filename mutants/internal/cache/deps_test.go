//go:build unix

package cache

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/modtest"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
)

// A testPackage is a package whose tests depend on one thing.
type testPackage struct {
	// test is its test file after the package clause, and files are other files.
	// An @ stands for its directory, and a $ for what changes from run to run.
	test, files string
	// read is the input that its tests are said to have. OUT stands for a directory outside the project.
	read worker.Input
}

func opened(name string) worker.Input { return worker.Input{Name: name, Opened: true} }

// affected are the packages whose pass is invalid in the second run.
var affected = map[string]testPackage{
	"test":        {test: "const n = $"},
	"code":        {files: "-- @/a.go --\npackage p\nconst n = $"},
	"newfile":     {files: "-- @/a$.go --\npackage p"},
	"assembly":    {files: "-- @/a.go --\npackage p\n-- @/a.s --\n// $"},
	"import":      {test: `import _ "example.com/m/lib"`, files: "-- lib/a.go --\npackage lib\nconst n = $"},
	"replacement": {test: `import _ "example.com/dep"`, files: "-- dep/a.go --\npackage dep\nconst n = $"},
	"embed":       {test: "import _ \"embed\"\n//go:embed a.txt\nvar s string", files: "-- @/a.txt --\n$"},
	"anyvar":      {read: worker.Input{Env: true, Any: true}},
	"readvar":     {read: worker.Input{Env: true, Name: "CHANGING"}},
	"emptyvar":    {read: worker.Input{Env: true, Name: "APPEARING"}},
	"anyfile":     {read: worker.Input{Any: true}},
	"readfile":    {read: opened("read/a"), files: "-- read/a --\n$"},
	"missingfile": {read: worker.Input{Name: "missing/a2"}, files: "-- missing/a$ --\n"},
	"listing":     {read: opened("listed"), files: "-- listed/a$ --\n"},
	"mode":        {read: worker.Input{Name: "script"}, files: "-- script --\n"},
	"linktarget":  {read: worker.Input{Name: "link"}},
	"outside":     {read: opened("OUT/touched")},
	"outsidesize": {read: opened("OUT/grown")},
	"outsidedir":  {read: opened("OUT/dir")},
}

// unaffected are the packages to which the changes cannot matter.
var unaffected = map[string]testPackage{
	"unread":   {test: `const file, variable = "README", "CHANGING"`, files: "-- @/README --\n$\n-- @/testdata/a --\n$"},
	"nospawn":  {test: "import \"os/exec\"\nvar _ exec.Cmd"},
	"unlisted": {read: worker.Input{Name: "listed"}},
	"shell":    {read: worker.Input{Env: true, Name: "OLDPWD"}},
	"samefile": {read: opened("same"), files: "-- same --\nsame"},
	"device":   {read: opened(os.DevNull)},
	"proc":     {read: opened("/proc")},
}

// A fixture is a module with the packages of affected and unaffected.
type fixture struct {
	*testing.T
	dir, cache, outside string
	packages            map[string]testPackage
}

const fixtureFiles = `-- go.mod --
module example.com/m

go 1.24

require example.com/dep v0.0.0

replace example.com/dep => ./dep
-- .git/HEAD --
ref: refs/heads/main
-- dep/go.mod --
module example.com/dep
`

func newFixture(t *testing.T) *fixture {
	s := &fixture{T: t, dir: modtest.New(t, fixtureFiles), cache: t.TempDir(), outside: t.TempDir(), packages: maps.Clone(affected)}
	maps.Copy(s.packages, unaffected)
	s.write("1")
	return s
}

func (s *fixture) write(version string) {
	for name, d := range s.packages {
		archive := "-- @/a_test.go --\npackage p\n" + d.test + "\n" + d.files
		modtest.Write(s, s.dir, strings.NewReplacer("@", name, "$", version).Replace(archive))
	}
	_ = os.Remove(filepath.Join(s.dir, "link")) // there is none at first
	require.NoError(s, os.Symlink("nowhere"+version, filepath.Join(s.dir, "link")))
	s.Setenv("CHANGING", version)
	s.Setenv("OLDPWD", version)
	modtest.Write(s, s.outside, "-- touched --\n"+version+"\n-- dir/"+version+" --\n-- grown --\n")
	if version != "1" {
		s.Setenv("APPEARING", "")
		require.NoError(s, os.Chmod(filepath.Join(s.dir, "script"), 0o755))
		require.NoError(s, os.Chtimes(filepath.Join(s.outside, "touched"), time.Time{}, time.Unix(2, 0)))
		modtest.Write(s, s.outside, "-- grown --\nmore")
	}
	require.NoError(s, os.Chtimes(filepath.Join(s.outside, "grown"), time.Time{}, time.Unix(1, 0)))
}

// pass stores that every suite has passed.
func (s *fixture) pass(config Config) {
	within(s.T, config, func(c *Cache) {
		for _, suite := range config.Program.Suites {
			deps := Deps{Suites: []*load.Suite{suite}}
			if read := s.packages[suite.Dir].read; read != (worker.Input{}) {
				read.Name = strings.Replace(read.Name, "OUT", s.outside, 1)
				deps.Inputs = []worker.Input{read}
			}
			c.StorePass(deps)
		}
	})
}

// invalid returns the packages that are not known to pass.
func (s *fixture) invalid(t *testing.T, config Config) (names []string) {
	require.Len(t, config.Program.Suites, len(s.packages))
	within(t, config, func(c *Cache) {
		for _, suite := range config.Program.Suites {
			if !c.Passes(suite) {
				names = append(names, suite.Dir)
			}
		}
	})
	return names
}

func TestAPassIsValidUntilWhatItDependsOnChanges(t *testing.T) {
	s := newFixture(t)
	s.pass(loadProject(t, s.dir, s.cache))

	modtest.Write(t, s.dir, "-- .git/index --\n-- out/report.json --\n")
	config := loadProject(t, s.dir, s.cache)
	config.Outputs = []string{filepath.Join(s.dir, "out")}
	assert.Empty(t, s.invalid(t, config))

	modtest.Write(t, s.dir, "-- .git/refs/heads/main --\n")
	committed := loadProject(t, s.dir, s.cache)
	committed.Outputs = config.Outputs
	assert.Equal(t, []string{"anyfile"}, s.invalid(t, committed), "a program may have read the history")

	s.write("2")
	assert.ElementsMatch(t, slices.Collect(maps.Keys(affected)), s.invalid(t, loadProject(t, s.dir, s.cache)))
}

func TestAPassIsValidOnlyWithTheSameSettings(t *testing.T) {
	s := newFixture(t)
	config := loadProject(t, s.dir, s.cache)
	s.pass(config)
	all := slices.Collect(maps.Keys(s.packages))

	for name, want := range map[string][]string{"GODEBUG": all, "UNHEARD_OF": {"anyvar"}, "SHLVL": nil} {
		t.Run(name, func(t *testing.T) {
			t.Setenv(name, os.Getenv(name)+"x=1")
			assert.ElementsMatch(t, want, s.invalid(t, config))
		})
	}
	for name, want := range map[string][]string{"GOFLAGS": all, "GOVERSION": all, "GOMOD": nil, "GOROOT": nil, "GOCACHE": nil} {
		env := config.Pool.Project.Env
		was := env[name]
		env[name] += "x"
		assert.ElementsMatch(t, want, s.invalid(t, config), name)
		env[name] = was
	}
	short := config
	short.Settings.Flags = []string{"-short"}
	assert.ElementsMatch(t, all, s.invalid(t, short))

	modtest.Write(t, s.dir, strings.Replace(fixtureFiles, "go 1.24", "go 1.24\ngodebug panicnil=1", 1))
	assert.ElementsMatch(t, all, s.invalid(t, loadProject(t, s.dir, s.cache)))
}

func TestNothingIsStoredIfAFileWasEditedDuringTheRun(t *testing.T) {
	s := newFixture(t)
	config := loadProject(t, s.dir, s.cache)
	modtest.Write(t, s.dir, "-- read/a --\nnot what the tests read\n")
	s.pass(config)
	assert.Contains(t, s.invalid(t, loadProject(t, s.dir, s.cache)), "readfile")
}

func TestAFileOutsideTheProjectThatWasEditedDuringTheRunMatchesNoLaterRun(t *testing.T) {
	config := loadProject(t, modtest.New(t, twoSuites), "")
	file := filepath.Join(modtest.New(t, ""), "go.mod")
	for _, edited := range []bool{false, true} {
		config.Dir = t.TempDir()
		within(t, config, func(c *Cache) {
			if edited {
				c.hasher.start = c.hasher.start.Add(-time.Hour) // the file was written within the hour
			}
			c.StorePass(Deps{Suites: config.Program.Suites[:1], Inputs: []worker.Input{opened(file)}})
		})
		within(t, config, func(c *Cache) { assert.Equal(t, !edited, c.Passes(config.Program.Suites[0])) })
	}
}
