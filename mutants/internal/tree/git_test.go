//go:build unix

package tree

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/modtest"
)

// shell runs a script that must succeed, and returns its output.
func shell(t *testing.T, dir, script string) string {
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	cmd.Env = append(Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_AUTHOR_NAME=t", "GIT_AUTHOR_EMAIL=t@example.com",
		"GIT_COMMITTER_NAME=t", "GIT_COMMITTER_EMAIL=t@example.com")
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s\n%s", script, out)
	return string(out)
}

func TestOnlyGitsOwnFilesAreLeftOut(t *testing.T) {
	const ours = "-- objects/a --\n-- refs/b --\n-- hooks/c --\n-- index --\n-- mutate-tool/d --\n-- .git/HEAD --\n-- .git/refs/e --\n"
	root := modtest.New(t, ours+"-- .git/hooks/f --\n-- .git/index.lock --\n-- mutate-0a1b-0/g --\n-- objects/.git --\ngitdir: elsewhere\n")
	require.NoError(t, syscall.Mkfifo(filepath.Join(root, "pipe"), 0o600))
	assert.Equal(t, contents(t, modtest.New(t, ours)), contents(t, copyOf(t, root, noWatcher{}).Dir))
}

func TestGitWorksInACopyAndLeavesTheOriginalAlone(t *testing.T) {
	const commit = "git add .; git commit -qm first; git tag v1; "
	const first = "git init -q; " + commit
	const reftable = "git init -q --ref-format=reftable; " + commit
	for name, c := range map[string]struct{ setup, top string }{
		"ordinary":           {first, "repo"},
		"linked worktree":    {first + "git worktree add -q ../topic", "topic"},
		"worktree of a bare": {first + "git clone -q --bare . ../bare; git -C ../bare worktree add -q ../topic", "topic"},
		"separate git dir":   {first + "git init -q --separate-git-dir ../elsewhere", "repo"},
		"absolute work tree": {first + `git config core.worktree "$PWD"`, "repo"},
		"linked git dir":     {first + "mv .git ../elsewhere; ln -s ../elsewhere .git", "repo"},
		"submodule":          {first + "git init -q ../super; cd ../super; git -c protocol.file.allow=always submodule add -q ../repo sub; " + commit, "super/sub"},
		"reftable":           {reftable, "repo"},
		"reftable worktree":  {reftable + "git worktree add -q ../topic", "topic"},
	} {
		t.Run(name, func(t *testing.T) {
			home := modtest.New(t, "-- repo/VERSION --\n1\n-- repo/module/a.go --\npackage a\n")
			if strings.HasPrefix(c.setup, reftable) && exec.Command("git", "init", "--ref-format=reftable", t.TempDir()).Run() != nil {
				t.Skip("this git has no reftable format")
			}
			shell(t, filepath.Join(home, "repo"), c.setup)
			module := filepath.Join(home, c.top, "module")
			const questions = `git describe --tags; git branch --show-current; git log --format=%H; git status --short
				git rev-parse --show-prefix; cat "$(git rev-parse --show-toplevel)/VERSION"; git -C ../.. submodule status 2> /dev/null || true`
			want := shell(t, module, questions)
			before := contents(t, home)

			files := copyOf(t, module, newWatcher())
			assert.Equal(t, want, shell(t, files.Path(module), questions))
			shell(t, files.Path(module), "git rm -q ../VERSION; git commit -qm second; git tag -d v1; git config a.b c; git gc -q --prune=now; git fsck")
			assert.Equal(t, before, contents(t, home))

			shell(t, module, "git commit -q --allow-empty -m meanwhile")
			require.NoError(t, files.Reset(nil), "the user may commit during a run")
			assert.Equal(t, want, shell(t, files.Path(module), questions))
		})
	}
}
