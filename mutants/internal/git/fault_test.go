//go:build unix

package git_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/git"
)

// faultyGit fails the run of git whose number is in FAIL_AT.
const faultyGit = `#!/bin/sh
read -r runs < "$0.runs"
echo $((runs + 1)) > "$0.runs"
[ "$runs" != "$FAIL_AT" ] && exec '%s' "$@"
echo it broke >&2
exit 128
`

// If a failure were treated as empty output, it would look as if nothing had changed.
func TestAnyFailureOfGitIsAnError(t *testing.T) {
	r := newRepo(t, "api/a.go", "lib/a.go")
	r.edit("api/a.go", 1)
	working, err := exec.LookPath("git")
	require.NoError(t, err)
	faulty := filepath.Join(t.TempDir(), "git")
	require.NoError(t, os.WriteFile(faulty, fmt.Appendf(nil, faultyGit, working), 0o755))
	t.Setenv("PATH", filepath.Dir(faulty))

	copied := t.TempDir()
	inCopy := func(path string) string { return filepath.Join(copied, path) }
	base := func() (*git.Base, error) { return git.OpenBase(t.Context(), r.path("api"), "main") }
	failAt := func(n int) (failed func() bool) {
		t.Setenv("FAIL_AT", fmt.Sprint(n))
		require.NoError(t, os.WriteFile(faulty+".runs", []byte("0\n"), 0o644))
		return func() bool {
			runs, err := os.ReadFile(faulty + ".runs")
			require.NoError(t, err)
			next, err := strconv.Atoi(strings.TrimSpace(string(runs)))
			require.NoError(t, err)
			return next > n
		}
	}
	failAt(-1)
	b, err := base()
	require.NoError(t, err)
	for name, do := range map[string]func() error{
		"OpenBase": func() error { _, err := base(); return err },
		"Read":     func() error { _, err := b.Read(t.Context(), []string{"a.go"}); return err },
		"List":     func() error { _, err := b.List(t.Context()); return err },
		"Restore":  func() error { return b.Restore(t.Context(), inCopy, func(string) bool { return true }, t.TempDir()) },
	} {
		for n := 0; ; n++ {
			failed := failAt(n)
			err := do()
			if !failed() {
				assert.NoError(t, err, name)
				break
			}
			assert.ErrorContains(t, err, "git: it broke", "run %d of %s", n, name)
		}
	}
}

func TestADamagedRepositoryIsAnError(t *testing.T) {
	r := newRepo(t, "a.go")
	r.edit("a.go", 1)
	id := r.git("rev-parse", "HEAD:a.go")
	require.NoError(t, os.Remove(r.path(".git/objects/"+id[:2]+"/"+id[2:])))
	_, err := git.Since(t.Context(), r.dir, "main")
	assert.ErrorContains(t, err, "cannot read object "+id)
}
