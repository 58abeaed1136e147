//go:build linux && (amd64 || arm64)

package worker

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/effects"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/modtest"
	"github.com/redhanded-go/redhanded/mutants/internal/observe"
	"github.com/redhanded-go/redhanded/mutants/internal/tree"
)

var anything = []Input{{Any: true}, {Env: true, Any: true}}

// readLines returns the accesses in a log whose lines are separated by commas.
func readLines(t *testing.T, lines string, start time.Time) Accesses {
	w := &Worker{pool: &Pool{scratch: &tree.Scratch{Dir: "/tmp/run"}}, copy: &tree.Copy{Dir: "/tmp/run/src"}}
	log := &testLog{path: filepath.Join(t.TempDir(), "log"), start: start}
	require.NoError(t, os.WriteFile(log.path, []byte(strings.ReplaceAll(lines, ", ", "\n")+"\n"), 0o600))
	return w.readLog(log, "/tmp/run/src/pkg", nil)
}

func TestInputsAreWhatAnotherRunCouldFindChanged(t *testing.T) {
	for log, want := range map[string]Accesses{
		"getenv HOME, getenv HOME":                         {Inputs: []Input{{Env: true, Name: "HOME"}}},
		"stat a b.txt, open a b.txt":                       {Inputs: []Input{{Name: "pkg/a b.txt"}, {Name: "pkg/a b.txt", Opened: true}}},
		"chdir /tmp/run/src/other, open x":                 {Inputs: []Input{{Name: "other"}, {Name: "other/x", Opened: true}}},
		"open /etc/hosts, stat /opt":                       {Inputs: []Input{{Name: "/etc/hosts", Opened: true}, {Name: "/opt"}}},
		"stat /tmp/run, open /tmp/run/0/x":                 {},
		"open /proc/7/stat, stat /proc/7, open /dev/pts/0": {},
		"environ":                                 {Inputs: anything[1:]},
		"open /proc/7/environ":                    {Inputs: anything[1:]},
		"write /out, write /dev/shm/a":            {Written: []string{"/dev/shm/a", "/out"}},
		"write x, write /dev/null, write /proc/x": {},
		"truncate /out, write /out, open /out":    {Written: []string{"/out"}},
		"open /out, truncate /out":                {Written: []string{"/out"}, Inputs: []Input{{Name: "/out", Opened: true}}},
		"bind":                                    {BindsPort: true},
		"dial :00080, listen :00080, dial /tmp/run/0/socket": {Listeners: 1},
		"listen :00080, dial :05432":                         {Listeners: 1, DialsOut: true},
		"listen":                                             {DialsOut: true},
		"dial":                                               {DialsOut: true},
		"dial /run/database":                                 {DialsOut: true},
		"attempt :05432":                                     {DialsOut: true},
		"attempt :05432, refused :05432, refused /run/database, refused": {},
		"attempt :05432, refused :05432, dial :05432":                    {DialsOut: true},
		"attempt :05432, refused :00080":                                 {DialsOut: true},
		"attempt :00080, listen :00080":                                  {Listeners: 1},
		"lookup":                                                         {LooksUpNames: true},
		"exec /tmp/run/0/built":                                          {Spawned: true, Inputs: anything},
		"unknown":                                                        {Unobserved: true, Inputs: anything},
	} {
		got := readLines(t, "# observed, "+log, time.Now())
		got.UsesNoFile = false
		assert.Equal(t, want, got, log)
	}
}

func TestARunUsesNoFileOnlyIfItsLogShowsThat(t *testing.T) {
	for log, want := range map[string]bool{
		"# observed, getenv HOME, open /proc/7/stat, write /dev/null": true,
		"getenv HOME":                     false,
		"# observed, stat a":              false,
		"# observed, write a":             false,
		"# observed, open /tmp/run/0/x":   false,
		"# observed, dial :00080":         false,
		"# observed, refused :00080":      false,
		"# observed, lookup":              false,
		"# observed, exec /proc/self/exe": false,
	} {
		assert.Equal(t, want, readLines(t, log, time.Now()).UsesNoFile, log)
	}
}

func TestWhatCannotBeSeenMayBeAnything(t *testing.T) {
	assert.Equal(t, Accesses{Unobserved: true, Inputs: anything}, readLines(t, "# test log", time.Now()))

	dir := modtest.New(t, "-- old --\n-- new --\n")
	require.NoError(t, os.Chtimes(dir+"/old", time.Time{}, time.Unix(1, 0)))
	got := readLines(t, "# observed, open "+dir+", open "+dir+"/old, exec "+dir+"/new", time.Unix(2, 0))
	assert.Equal(t, []string{dir + "/new"}, got.Written, "a child process may have written it")
}

func TestCCodeIsNotObserved(t *testing.T) {
	t.Setenv("CGO_ENABLED", "1") // loading needs no C compiler
	p := newPool(t, `-- a/a_test.go --
package a

import _ "net"
-- b/b_test.go --
package b

import _ "example.com/m/c"
-- c/c.go --
package c

import "C"
`)
	w := p.Workers[0]
	require.NoError(t, w.Prepare())
	root := w.Path(p.Project.Root)
	program, err := load.Load(t.Context(), load.Request{Dir: root, Root: root, Env: w.Env(), Arch: runtime.GOARCH, Patterns: []string{"./..."}})
	require.NoError(t, err)
	log := &testLog{path: filepath.Join(t.TempDir(), "log")}
	require.NoError(t, os.WriteFile(log.path, []byte("# observed\n"), 0o600))
	require.Len(t, program.Suites, 2)
	for _, suite := range program.Suites {
		assert.Equal(t, suite.Dir == "b", w.readLog(log, root, suite.Deps).Unobserved, suite.Dir)
	}
}

func TestTestsRunThoughTheHooksDoNotBuild(t *testing.T) {
	p := newPool(t, sayer)
	var warnings []string
	p.Warn = func(message string) { warnings = append(warnings, message) }
	p.observer.install.Do(func() { p.observer.hooks.Store(&observe.Hooks{Go: "go", Flags: []string{"-nonsense"}}) })
	suite := &effects.Suite{Suite: &load.Suite{Package: "example.com/m/a", Dir: "a"}}
	r, err := p.Workers[0].Test(t.Context(), p.Shared(nil), Test{Suite: suite, Log: true}, Limits{})
	require.NoError(t, err)
	assert.True(t, r.Unobserved)
	assert.Subset(t, r.Inputs, append(anything, Input{Name: "a/a.go", Opened: true}))
	require.Len(t, warnings, 1)
	assert.Contains(t, warnings[0], "-nonsense")
}
