// Package replay checks verdicts against plain go test, for this project's own
// tests. It shares no code with the engine: it reads the JSON report as any
// other program would.
package replay

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/redhanded-go/redhanded/drain"
)

type position struct{ Line, Column int }

type mutant struct {
	MutatorName, Replacement, Status string
	Location                         struct{ Start, End position }
	file, source                     string
}

// agrees maps each status to the results of go test that confirm it.
var agrees = map[string][]string{
	"Killed":       {"fails"},
	"Timeout":      {"fails"},
	"Survived":     {"passes"},
	"NoCoverage":   {"passes"},
	"CompileError": {"does not build"},
}

// Check applies each of up to sample generated mutants of the report to a copy of
// root, and runs go test with args there. It returns a line for each wrong
// verdict, and the number of verdicts that it checked.
func Check(
	ctx context.Context, report []byte, root string, sample int, args ...string,
) (wrong []string, checked int, err error) {
	var parsed struct {
		Files map[string]struct {
			Source  string
			Mutants []mutant
		}
	}
	if err := json.Unmarshal(report, &parsed); err != nil {
		return nil, 0, err
	}
	var mutants []mutant
	for _, name := range slices.Sorted(maps.Keys(parsed.Files)) {
		for _, m := range parsed.Files[name].Mutants {
			m.file = name
			m.source = parsed.Files[name].Source
			if m.MutatorName != "named" && agrees[m.Status] != nil {
				mutants = append(mutants, m)
			}
		}
	}
	random := rand.New(rand.NewPCG(1, 1))
	random.Shuffle(len(mutants), func(i, j int) { mutants[i], mutants[j] = mutants[j], mutants[i] })

	scratch, err := os.MkdirTemp("", "replay")
	if err != nil {
		return nil, 0, err
	}
	defer os.RemoveAll(scratch)
	for _, m := range mutants[:min(sample, len(mutants))] {
		outcome, err := m.test(ctx, root, filepath.Join(scratch, "tree"), args)
		if err != nil {
			return wrong, checked, err
		}
		checked++
		if !slices.Contains(agrees[m.Status], outcome) {
			at := m.Location.Start
			wrong = append(wrong, fmt.Sprintf("%s:%d:%d %s %q is %s, but go test %s",
				m.file, at.Line, at.Column, m.MutatorName, m.Replacement, m.Status, outcome))
		}
	}
	return wrong, checked, nil
}

func (m mutant) test(ctx context.Context, root, tree string, args []string) (outcome string, err error) {
	if err := os.RemoveAll(tree); err != nil {
		return "", err
	}
	if err := os.CopyFS(tree, os.DirFS(root)); err != nil {
		return "", err
	}
	mutated := m.source[:m.offset(m.Location.Start)] + m.Replacement + m.source[m.offset(m.Location.End):]
	if err := os.WriteFile(filepath.Join(tree, m.file), []byte(mutated), 0o644); err != nil {
		return "", err
	}
	// A mutant that is reported as a Timeout would use up any limit, so it gets a short one.
	limit := 5 * time.Minute
	if m.Status == "Timeout" {
		limit = time.Second
	}
	var out strings.Builder
	args = append([]string{"test", "-count=1", "-vet=off", "-timeout=" + limit.String()}, args...)
	cmd := exec.Command("go", args...)
	cmd.Dir = tree
	cmd.Stdout, cmd.Stderr = &out, &out
	result, err := drain.Run(ctx, cmd, drain.MaxMemory(3<<30))
	switch {
	case strings.Contains(out.String(), " [build failed]") || strings.Contains(out.String(), " [setup failed]"):
		return "does not build", nil
	case result.ExitCode > 0:
		return "fails", nil
	}
	return "passes", err
}

// offset returns the byte offset of a position, whose column counts UTF-16 units.
func (m mutant) offset(p position) int {
	lines := strings.SplitAfter(m.source, "\n")
	before := utf16.Encode([]rune(lines[p.Line-1]))[:p.Column-1]
	return len(strings.Join(lines[:p.Line-1], "")) + len(string(utf16.Decode(before)))
}
