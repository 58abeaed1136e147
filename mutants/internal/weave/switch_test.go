package weave

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
)

func write(t *testing.T, path, text string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
}

// observer builds a program that calls Observe in the package whose number it is given.
func observer(t *testing.T, dir string, packages ...string) (program string) {
	var imports, calls strings.Builder
	for i, pkg := range packages {
		fmt.Fprintf(&imports, "import p%d %q\n", i, pkg)
		fmt.Fprintf(&calls, "case \"%d\": p%[1]d.Observe(os.Stdout)\n", i)
	}
	write(t, filepath.Join(dir, "observer", "main.go"), fmt.Sprintf("package main\nimport \"os\"\n%sfunc main() { switch os.Args[1] {\n%s} }\n", &imports, &calls))
	program = filepath.Join(t.TempDir(), "observer.exe")
	build := exec.CommandContext(t.Context(), "go", "build", "-trimpath", "-ldflags=-s -w", "-o", program, "./observer")
	build.Dir = dir
	out, err := build.CombinedOutput()
	require.NoError(t, err, string(out))
	return program
}

// A stack frame has the path of its package.
var copyFolder = regexp.MustCompile(`/copy\d+/hard`)

// observe leaves out the trace of a crash, which is on standard error.
func observe(t *testing.T, program string, pkg int) string {
	out, err := exec.CommandContext(t.Context(), program, strconv.Itoa(pkg)).Output()
	return fmt.Sprint(copyFolder.ReplaceAllString(string(out), ""), err)
}

// copies returns an observer that has each mutant in a package of its own.
func copies(t *testing.T, program *load.Program, mutants []*generate.Mutant) string {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "go.mod"), "module example.com/hard\n\ngo "+program.Targets[0].Module.GoVersion+"\n")
	var packages []string
	for i, m := range mutants {
		folder := fmt.Sprintf("copy%d/hard", i)
		for _, f := range program.Targets[0].Files {
			write(t, filepath.Join(dir, folder, f.Name), m.Apply(f.Name, f.Text))
		}
		packages = append(packages, "example.com/hard/"+folder)
	}
	return observer(t, dir, packages...)
}

func TestASwitchedMutantDoesWhatABuiltOneDoes(t *testing.T) {
	if testing.Short() {
		t.Skip("it compiles every mutant")
	}
	dir, program, mutants := generated(t, hard)
	original := observe(t, observer(t, dir, "example.com/hard"), 0)
	built := copies(t, program, mutants)

	woven, control := weaveInto(t, program, mutants)
	switchable := observer(t, dir, "example.com/hard")
	obey := func(orders Orders) (string, Events) {
		write(t, filepath.Join(control, OrdersFile), string(orders))
		write(t, filepath.Join(control, EventsFile), "")
		out := observe(t, switchable, 0)
		events, err := os.ReadFile(filepath.Join(control, EventsFile))
		require.NoError(t, err)
		return out, woven.Read(events)
	}
	counted, _ := obey(Count)
	require.Equal(t, original, counted)
	traced, trace := obey(Trace)
	require.Equal(t, original, traced)

	var endless, changed int
	for i, m := range mutants {
		where, got := place(program.Files[m.Edits[0].File], m), original
		if woven.Switched(i) {
			var events Events
			if got, events = obey(woven.Switch(i, trace.Steps, 10*time.Millisecond)); events.OverSteps {
				endless++
				continue
			}
		} else if !woven.Traced(i) || trace.Reach[i] != Unreached {
			continue
		}
		assert.Equal(t, observe(t, built, i), got, where)
		if got != original {
			changed++
			assert.GreaterOrEqual(t, trace.Reach[i], Reached, "the trace would have settled %s", where)
		}
	}
	assert.Greater(t, changed, len(mutants)/2)
	assert.Positive(t, endless)
	assert.Less(t, endless, len(mutants)/20)
}
