package rows_test

import (
	"go/token"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/modtest"
	"github.com/redhanded-go/redhanded/mutants/internal/rows"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
	"github.com/redhanded-go/redhanded/mutants/operators"
)

// A binary is the woven test binary of testdata/suite.
type binary struct {
	path, control string
	suite         *load.Suite
	woven         *weave.Woven
	mutants       []*generate.Mutant
}

func build(t *testing.T) *binary {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/suite")))
	program := modtest.Load(t, dir)
	b := &binary{path: filepath.Join(dir, "test.exe"), control: t.TempDir(), suite: program.Suites[0]}
	b.mutants = modtest.Generate(t, program, modtest.Request(operators.Default()...))
	b.woven = weave.Weave(program, b.mutants, weave.Options{Avoid: func(string, int, int) bool { return false }})
	for path, text := range b.woven.Files(b.control) {
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	}
	out, err := exec.CommandContext(t.Context(), "go", "test", "-C", dir, "-c", "-vet=off", "-o", b.path).CombinedOutput()
	require.NoError(t, err, string(out))
	return b
}

// run runs one test, and reports whether it has passed.
func (b *binary) run(t *testing.T, test int, settings weave.Settings, skipped weave.Rows) (weave.Events, bool) {
	for name, data := range map[string][]byte{
		weave.SettingsFile: settings, weave.EventsFile: nil, weave.RowsFile: b.woven.EncodeRows(b.suite, skipped),
	} {
		require.NoError(t, os.WriteFile(filepath.Join(b.control, name), data, 0o600))
	}
	cmd := exec.CommandContext(t.Context(), b.path, "-test.run=^"+b.suite.Tests[test].Name+"$")
	cmd.Env = append(os.Environ(), "GOMAXPROCS=1") // a subtest's goroutine then ends before its parent goes on
	passed := cmd.Run() == nil
	events, err := os.ReadFile(filepath.Join(b.control, weave.EventsFile))
	require.NoError(t, err)
	return b.woven.Read(events, b.suite), passed
}

// measure returns the table of a test. Each row seems to take as long as the test, so that skipping always pays.
func (b *binary) measure(t *testing.T, test int, trace weave.Events, variables []token.Pos) *rows.Table {
	table, err := rows.Measure(rows.Test{
		Index: test, Variables: variables, Coverage: trace.Tests[test].Coverage,
		Run: func(mode weave.Mode, settings weave.Rows) (*weave.Events, error) {
			events, passed := b.run(t, test, mode.Settings(), settings)
			require.True(t, passed)
			events.Tests[test].Elapsed, events.Rows.Overhead, events.Rows.VariablesTime = time.Second, 0, 0
			for i := range events.Rows.Pure {
				events.Rows.Pure[i].Elapsed, events.Rows.Pure[i].KeyTime = time.Second, 0
			}
			return &events, nil
		},
	})
	require.NoError(t, err)
	return table
}

func TestSkippingRowsChangesNoResult(t *testing.T) {
	b := build(t)
	for test := range b.suite.Tests {
		name := b.suite.Tests[test].Name
		t.Run(strings.TrimPrefix(name, "Test"), func(t *testing.T) {
			trace, passed := b.run(t, test, weave.TraceAndWatch.Settings(), nil)
			require.True(t, passed)
			table := b.measure(t, test, trace, slices.Collect(maps.Keys(trace.ChangedBy)))
			reached, saving, skippedAndFailed := 0, 0, 0
			for i, m := range b.mutants {
				if trace.Coverage[i] < weave.Reached || !b.woven.Switched(i) {
					continue
				}
				if reached++; table == nil {
					continue
				}
				skipped, saves := table.Skip(i)
				assert.Equal(t, saves, table.Saving(i) > 0)
				if !saves {
					continue
				}
				saving++
				settings := b.woven.Switch(i, weave.Budget{CPU: time.Minute})
				_, want := b.run(t, test, settings, nil)
				events, got := b.run(t, test, settings, weave.Rows{skipped})
				assert.Equal(t, want, got, "%s in %s: %q", m.Operator, m.Func, m.Edits[0].Text)
				if events.SkippedRows && !got {
					skippedAndFailed++
				}
			}
			assert.Positive(t, reached)
			switch {
			case name == "TestRandomRows":
				assert.Zero(t, saving)
			case name == "TestSkipsMap": // the row that fails may come first
				assert.Positive(t, saving)
			case strings.HasPrefix(name, "TestSkips"):
				assert.Positive(t, skippedAndFailed, "a run that skips rows still kills")
			}
		})
	}
}
