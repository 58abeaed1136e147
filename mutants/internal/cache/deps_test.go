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

// A dependent is a package whose tests rest on one thing.
type dependent struct {
	// test is its test file after the package clause, and files are others.
	// An @ stands for its folder, and a $ for what changes from run to run.
	test, files string
	// read is what the log of its tests shows.
	read worker.Input
}

var dependents = map[string]dependent{
	"test":        {test: "const n = $"},
	"code":        {files: "-- @/a.go --\npackage p\nconst n = $"},
	"newfile":     {files: "-- @/a$.go --\npackage p"},
	"assembly":    {files: "-- @/a.go --\npackage p\n-- @/a.s --\n// $"},
	"import":      {test: `import _ "example.com/m/lib"`, files: "-- lib/a.go --\npackage lib\nconst n = $"},
	"replacement": {test: `import _ "example.com/dep"`, files: "-- dep/a.go --\npackage dep\nconst n = $"},
	"embed":       {test: "import _ \"embed\"\n//go:embed a.txt\nvar s string", files: "-- @/a.txt --\n$"},
	"data":        {files: "-- @/testdata.txt --\n-- @/testdata/deep/a --\n$"},
	"newdata":     {files: "-- @/testdata/deep/a$ --\n"},
	"linkeddata":  {files: "-- @/testdata/a --\n-- target/deep/a --\n$"},
	"namedfile":   {test: `const name = "../conf/a"`, files: "-- conf/a --\n$"},
	"namedfolder": {test: `const name = "golden"`, files: "-- @/golden/a --\n$"},
	"namedvar":    {test: `const name = "CHANGING"`},
	"allvars":     {test: "import \"os\"\nvar env = os.Environ()"},
	"unnamedvar":  {test: "import \"os\"\nvar env = os.Getenv(\"CHANG\" + \"ING\")"},
	"readvar":     {read: worker.Input{Env: true, Name: "CHANGING"}},
	"emptyvar":    {read: worker.Input{Env: true, Name: "APPEARING"}},
	"readfile":    {read: worker.Input{Name: "read/a"}, files: "-- read/a --\n$"},
	"missingfile": {read: worker.Input{Name: "missing/a2"}, files: "-- missing/a$ --\n"},
	"listing":     {read: worker.Input{Name: "listed"}, files: "-- listed/a$ --\n"},
	"mode":        {read: worker.Input{Name: "script"}, files: "-- script --\n"},
	"outside":     {read: worker.Input{Name: "OUT/touched"}},
	"outsidesize": {read: worker.Input{Name: "OUT/grown"}},
	"outsidedir":  {read: worker.Input{Name: "OUT/folder"}},
	"spawns":      {test: "import \"os/exec\"\nvar _ exec.Cmd"},
	"unnamedfile": {test: "import \"os\"\nvar data, _ = os.ReadFile(os.Args[1])"},
}

// independents are alike, but that what changes cannot matter to them.
var independents = map[string]dependent{
	"readme":     {test: `const here, above = ".", ".."`, files: "-- @/README --\n$\n-- @/testdata.txt --\n$"},
	"importname": {test: `import _ "os"`, files: "-- @/os --\n$"},
	"lateread":   {test: "import \"os\"\nfunc read() { os.ReadFile(os.Args[1]) }"},
	"shell":      {read: worker.Input{Env: true, Name: "OLDPWD"}},
	"samefile":   {read: worker.Input{Name: "same"}, files: "-- same --\nsame"},
	"device":     {read: worker.Input{Name: os.DevNull}},
	"proc":       {read: worker.Input{Name: "/proc"}},
}

// A stage is a module with a package for each dependent and independent.
type stage struct {
	*testing.T
	dir, cache, outside string
	packages            map[string]dependent
}

const stageFiles = `-- go.mod --
module example.com/m

go 1.24

require example.com/dep v0.0.0

replace example.com/dep => ./dep
-- dep/go.mod --
module example.com/dep
-- run.sh --
echo ${IN_SCRIPT} "IN_STRING"
`

func newStage(t *testing.T) *stage {
	s := &stage{T: t, dir: modtest.New(t, stageFiles), cache: t.TempDir(), outside: t.TempDir(), packages: maps.Clone(dependents)}
	maps.Copy(s.packages, independents)
	s.write("1")
	require.NoError(t, os.Symlink("../../target", filepath.Join(s.dir, "linkeddata/testdata/link")))
	require.NoError(t, os.Symlink("..", filepath.Join(s.dir, "target/deep/cycle")))
	return s
}

func (s *stage) write(version string) {
	for name, d := range s.packages {
		archive := "-- @/a_test.go --\npackage p\n" + d.test + "\n" + d.files
		modtest.Write(s, s.dir, strings.NewReplacer("@", name, "$", version).Replace(archive))
	}
	s.Setenv("CHANGING", version)
	s.Setenv("OLDPWD", version)
	modtest.Write(s, s.outside, "-- touched --\n"+version+"\n-- folder/"+version+" --\n-- grown --\n")
	if version != "1" {
		s.Setenv("APPEARING", "")
		require.NoError(s, os.Chmod(filepath.Join(s.dir, "script"), 0o755))
		require.NoError(s, os.Chtimes(filepath.Join(s.outside, "touched"), time.Time{}, time.Unix(2, 0)))
		modtest.Write(s, s.outside, "-- grown --\nmore")
	}
	require.NoError(s, os.Chtimes(filepath.Join(s.outside, "grown"), time.Time{}, time.Unix(1, 0)))
}

// pass stores that every suite has passed.
func (s *stage) pass(config Config) {
	within(s.T, config, func(c *Cache) {
		for _, suite := range config.Program.Suites {
			deps := Deps{Suites: []*load.Suite{suite}}
			if read := s.packages[suite.Dir].read; read.Name != "" {
				read.Name = strings.Replace(read.Name, "OUT", s.outside, 1)
				deps.Inputs = []worker.Input{read}
			}
			c.StorePass(deps)
		}
	})
}

// lost returns the packages that are not known to pass.
func (s *stage) lost(t *testing.T, config Config) (names []string) {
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

func TestAPassHoldsUntilWhatItRestsOnChanges(t *testing.T) {
	s := newStage(t)
	s.pass(loadProject(t, s.dir, s.cache))

	modtest.Write(t, s.dir, "-- .git/index --\n-- out/report.json --\n")
	config := loadProject(t, s.dir, s.cache)
	config.Outputs = []string{filepath.Join(s.dir, "out")}
	assert.Empty(t, s.lost(t, config))

	s.write("2")
	assert.ElementsMatch(t, slices.Collect(maps.Keys(dependents)), s.lost(t, loadProject(t, s.dir, s.cache)))
}

func TestAPassHoldsOnlyInTheSameSurroundings(t *testing.T) {
	s := newStage(t)
	config := loadProject(t, s.dir, s.cache)
	s.pass(config)
	all := slices.Collect(maps.Keys(s.packages))
	listers := []string{"allvars", "unnamedvar"}
	spawners := append([]string{"spawns", "unnamedfile"}, listers...)

	for name, want := range map[string][]string{"GODEBUG": all, "TZ": all, "PATH": spawners, "IN_SCRIPT": spawners, "IN_STRING": spawners, "UNHEARD_OF": listers} {
		t.Run(name, func(t *testing.T) {
			t.Setenv(name, os.Getenv(name)+"x=1")
			assert.ElementsMatch(t, want, s.lost(t, config))
		})
	}
	for name, want := range map[string][]string{"GOFLAGS": all, "GOVERSION": all, "GOMOD": nil, "GOROOT": nil, "GOCACHE": nil} {
		env := config.Pool.Project.Env
		was := env[name]
		env[name] += "x"
		assert.ElementsMatch(t, want, s.lost(t, config), name)
		env[name] = was
	}
	short := config
	short.Settings.Flags = []string{"-short"}
	assert.ElementsMatch(t, all, s.lost(t, short))

	modtest.Write(t, s.dir, strings.Replace(stageFiles, "go 1.24", "go 1.24\ngodebug panicnil=1", 1))
	assert.ElementsMatch(t, all, s.lost(t, loadProject(t, s.dir, s.cache)))
}

func TestNothingIsKeptOfARunDuringWhichAFileWasEdited(t *testing.T) {
	s := newStage(t)
	config := loadProject(t, s.dir, s.cache)
	modtest.Write(t, s.dir, "-- read/a --\nnot what the tests read\n")
	s.pass(config)
	assert.Contains(t, s.lost(t, loadProject(t, s.dir, s.cache)), "readfile")
}
