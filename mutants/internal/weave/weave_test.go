package weave

import (
	"flag"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/modtest"
	"github.com/redhanded-go/redhanded/mutants/operators"
)

const hard = "testdata/hard"

var module = flag.String("module", hard, "the module to generate and weave mutants in")

// generated loads a copy of the module, and returns its directory too.
func generated(t *testing.T, module string) (string, *load.Program, []*generate.Mutant) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	require.NoError(t, os.CopyFS(dir, os.DirFS(module)))
	program, req := modtest.Load(t, dir), modtest.Request(operators.All()...)
	req.Takes = func(name string) bool { return name != "observe.go" }
	return dir, program, modtest.Generate(t, program, req)
}

func avoidNothing(string, int, int) bool { return false }

// weaveInto writes the woven source over the program's, and returns its control directory.
func weaveInto(t *testing.T, program *load.Program, mutants []*generate.Mutant) (*Woven, string) {
	// The tests may change any variable whose name says so.
	mayChange := func(variable token.Pos) bool {
		f := program.Files[program.Fset.Position(variable).Filename]
		return strings.HasPrefix(f.Text[f.Offset(variable):], "Changed")
	}
	woven, control := Weave(program, mutants, Options{Avoid: avoidNothing, MayChange: mayChange}), t.TempDir()
	for path, text := range woven.Files(control) {
		write(t, path, text)
	}
	return woven, control
}

// withSettings gives the settings to whatever run starts, and returns the file of events.
func withSettings(t *testing.T, control string, settings Settings, run func()) []byte {
	write(t, filepath.Join(control, SettingsFile), string(settings))
	write(t, filepath.Join(control, EventsFile), "")
	run()
	events, err := os.ReadFile(filepath.Join(control, EventsFile))
	require.NoError(t, err)
	return events
}

func place(f *load.File, m *generate.Mutant) string {
	return f.Token.Position(f.Token.Pos(m.Edits[0].Start)).String() + ": " + m.Operator + ": " + m.Edits[0].Text
}

func TestWovenSourcePassesWhileTraced(t *testing.T) {
	dir, program, mutants := generated(t, *module)
	woven, control := weaveInto(t, program, mutants)
	data := withSettings(t, control, Trace.Settings(), func() {
		cmd := exec.CommandContext(t.Context(), "go", "test", "-vet=off", "-count=1", "-short", "./...")
		cmd.Dir = dir
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, string(out))
	})

	seen := map[Reach]bool{}
	var unswitched []string
	reach := woven.Read(data, nil).Coverage
	for i, m := range mutants {
		seen[reach[i]] = true
		if !woven.Switched(i) {
			unswitched = append(unswitched, place(program.Files[m.Edits[0].File], m))
		}
	}
	assert.Len(t, seen, 4, "every kind of reach occurs")
	t.Logf("%d mutants, of which these need a build:\n%s", len(mutants), strings.Join(unswitched, "\n"))
	assert.Less(t, len(unswitched), len(mutants)/25)
}

func TestShiftCountsAreWovenForAnOldGo(t *testing.T) {
	dir := modtest.New(t, `
-- go.mod --
module example.com/m

go 1.10
-- p.go --
package p

func Shift(n uint64) uint64 {
	n <<= 2
	return n>>3 | n<<(4) | n>>(8-1)
}
`)
	program := modtest.Load(t, dir)
	woven, _ := weaveInto(t, program, modtest.Generate(t, program, modtest.Request(operators.All()...)))
	assert.True(t, woven.SwitchesAll())
	cmd := exec.CommandContext(t.Context(), "go", "build", ".")
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	assert.NoError(t, err, string(out))
}

func TestWhichStatementsDeclareAName(t *testing.T) {
	for text, want := range map[string]bool{
		"a := 1": true, "f(); var a int": true, "const a = 1": true, "type T int": true, "a := (": true,
		"a = 1": false, "variable++": false, "if a := 1; a > 0 {}": false, `s = ":="`: false,
	} {
		assert.Equal(t, want, declares(text), text)
	}
}
