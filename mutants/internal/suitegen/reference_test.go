package suitegen_test

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/suitegen"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// A reference finds out whether go test passes with a mutant. It shares no code with the engine.
//
// Building each mutant would take too long. The reference therefore builds one test binary in which
// each function starts with a full copy of its body for each mutant, and runs all tests for each.
// The caller checks that shortcut against goTest.
type reference struct {
	t      *testing.T
	module suitegen.Module
	dir    string
	binary string
	// inBinary holds the IDs of the mutants in the binary, which are those in a function's body.
	inBinary map[string]bool
}

var sleep = regexp.MustCompile(`time\.Sleep\(.*\)`)

// newReference builds the mutants in dir, which may hold an earlier version of the module.
func newReference(t *testing.T, dir string, module suitegen.Module, outcomes []mutant.Outcome) *reference {
	r := &reference{t: t, module: module, dir: dir, binary: filepath.Join(dir, "mutants.exe"), inBinary: map[string]bool{}}
	files := maps.Clone(module.Files)
	for name, text := range files {
		files[name] = sleep.ReplaceAllString(text, "time.Sleep(0)")
	}
	files[suitegen.Source] = r.withCopies(outcomes)
	files["lib/chosen.go"] = "package lib\n\nimport \"os\"\n\nvar chosen = os.Getenv(\"CHOSEN_MUTANT\")\n"
	writeFiles(t, dir, files)
	build := exec.CommandContext(t.Context(), "go", "test", "-c", "-vet=off", "-ldflags=-s -w", "-o", r.binary, "./lib")
	build.Dir = dir
	out, err := build.CombinedOutput()
	require.NoError(t, err, "%s", out)
	require.True(t, r.runBinary(""), "the generated suite fails without a mutant")
	return r
}

// withCopies returns the source with a mutated copy of a function's body for each mutant.
func (r *reference) withCopies(outcomes []mutant.Outcome) string {
	source := r.module.Files[suitegen.Source]
	file, err := parser.ParseFile(token.NewFileSet(), "", source, 0)
	require.NoError(r.t, err)
	var copies mutant.Mutant
	for _, decl := range file.Decls {
		fn, ok := decl.(*ast.FuncDecl)
		if !ok {
			continue
		}
		start, end := int(fn.Body.Lbrace-file.FileStart)+1, int(fn.Body.Rbrace-file.FileStart)
		for _, o := range outcomes {
			e := o.Edits[0]
			if len(o.Edits) > 1 || e.Start < start || e.End > end {
				continue
			}
			body := source[start:e.Start] + e.Text + source[e.End:end]
			if fn.Type.Results == nil {
				body += "\nreturn"
			}
			text := fmt.Sprintf("\nif chosen == %q {%s}\n", o.ID, body)
			copies.Edits = append(copies.Edits, mutant.Edit{File: suitegen.Source, Start: start, End: start, Text: text})
			r.inBinary[o.ID] = true
		}
	}
	return copies.Apply(suitegen.Source, source)
}

// runBinary reports whether all tests pass with the mutant that has the given ID.
func (r *reference) runBinary(id string) bool {
	args := []string{"-test.paniconexit0", "-test.timeout=10m0s"}
	for _, flag := range r.module.TestFlags {
		args = append(args, "-test."+flag[1:])
	}
	cmd := exec.CommandContext(r.t.Context(), r.binary, args...)
	cmd.Dir = filepath.Join(r.dir, "lib")
	cmd.Env = append(os.Environ(), "CHOSEN_MUTANT="+id)
	err := cmd.Run()
	if err != nil {
		require.ErrorAs(r.t, err, new(*exec.ExitError))
	}
	return err == nil
}

// goTest reports whether plain go test passes on the mutated source.
func (r *reference) goTest(m mutant.Mutant) bool {
	dir := filepath.Join(r.dir, "plain")
	require.NoError(r.t, os.RemoveAll(dir))
	writeFiles(r.t, dir, r.module.Files)
	writeFiles(r.t, dir, map[string]string{suitegen.Source: m.Apply(suitegen.Source, r.module.Files[suitegen.Source])})
	args := slices.Concat([]string{"test", "-count=1", "-vet=off"}, r.module.TestFlags, []string{"./..."})
	cmd := exec.CommandContext(r.t.Context(), "go", args...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	require.Regexp(r.t, `(?m)^(ok|FAIL)\s+example.com/m/lib\s+\d`, string(out), "the tests did not run")
	return err == nil
}

func writeFiles(t *testing.T, dir string, files map[string]string) {
	for name, text := range files {
		name = filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o755))
		require.NoError(t, os.WriteFile(name, []byte(text), 0o644))
	}
}
