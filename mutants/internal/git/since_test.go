package git_test

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/git"
)

// A repo is a real repository, on branch main. Each of its files has ten lines.
type repo struct {
	*testing.T
	dir string
}

func newRepo(t *testing.T, files ...string) repo {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "GIT_") {
			t.Setenv(name, "") // to have it put back
			require.NoError(t, os.Unsetenv(name))
		}
	}
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", home)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	t.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(home))
	settings := "[user]\nname = test\nemail = test@example.com\n[maintenance]\nauto = false\n"
	require.NoError(t, os.WriteFile(filepath.Join(home, ".gitconfig"), []byte(settings), 0o666))

	r := repo{t, t.TempDir()}
	r.git("init", "-q", "-b", "main")
	for _, file := range files {
		r.create(file)
	}
	r.commit()
	return r
}

func (r repo) git(args ...string) string {
	r.Helper()
	cmd := exec.Command("git", args...)
	cmd.Dir = r.dir
	out, err := cmd.CombinedOutput()
	require.NoError(r, err, "%s", out)
	return strings.TrimSpace(string(out))
}

func (r repo) commit() {
	r.git("add", "-A")
	r.git("commit", "-q", "--allow-empty", "-m", "change")
}

func (r repo) path(file string) string { return filepath.Join(r.dir, file) }

func (r repo) write(file, text string) {
	require.NoError(r, os.MkdirAll(filepath.Dir(r.path(file)), 0o777))
	require.NoError(r, os.WriteFile(r.path(file), []byte(text), 0o666))
}

func (r repo) create(file string) {
	var text string
	for line := 1; line <= 10; line++ {
		text += fmt.Sprintf("<%d> %x\n", line, file)
	}
	r.write(file, text)
}

func (r repo) replace(file, old, with string) {
	text, err := os.ReadFile(r.path(file))
	require.NoError(r, err)
	require.Contains(r, string(text), old)
	r.write(file, strings.ReplaceAll(string(text), old, with))
}

func (r repo) edit(file string, line int) { r.replace(file, fmt.Sprintf("<%d>", line), "edited") }

func (r repo) move(from, to string) { require.NoError(r, os.Rename(r.path(from), r.path(to))) }

// lines has the lines that a change touches, in each of its files.
type lines map[string][]int

var all = []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10}

func (r repo) since(root string) *git.Changes {
	r.Helper()
	changes, err := git.Since(r.Context(), r.path(root), "main")
	require.NoError(r, err)
	return changes
}

func (r repo) changed(root string) lines {
	r.Helper()
	changes, found := r.since(root), lines{}
	for _, file := range changes.Files() {
		found[file] = nil
		assert.True(r, changes.TouchesFolder(path.Dir(file)), file)
		assert.False(r, changes.TouchesFolder(file+"/below"), file)
		for _, line := range all {
			if changes.Touches(file, line, line) {
				found[file] = append(found[file], line)
			}
		}
	}
	return found
}

func TestLinesSinceTheMergeBase(t *testing.T) {
	r := newRepo(t, "a.go", "undone.go", "deleted.go", "same.go")
	assert.Empty(t, r.changed(""))
	base := r.git("rev-parse", "HEAD")
	r.edit("a.go", 2)
	r.commit()
	r.git("checkout", "-q", "-b", "topic", base)
	r.edit("a.go", 4)
	r.edit("undone.go", 1)
	r.git("rm", "-q", "deleted.go")
	r.commit()
	r.edit("a.go", 6)
	r.git("add", "a.go")
	r.edit("a.go", 8)
	r.edit("a.go", 9)
	r.create("undone.go")
	r.create("new/deep/new.go")
	r.create("ignored.go")
	r.write(".git/info/exclude", "ignored.go")
	r.git("rm", "-q", "--cached", "same.go")

	assert.Equal(t, lines{"a.go": {4, 6, 8, 9}, "new/deep/new.go": all, "deleted.go": nil}, r.changed(""))
	changes := r.since("")
	assert.Equal(t, base, changes.Base)
	assert.True(t, changes.Touches("a.go", 3, 5))
	assert.False(t, changes.Touches("a.go", 1, 3))
	assert.False(t, changes.Touches("same.go", 1, 10))
}

func TestDeletedLinesTouchWhatSpansThem(t *testing.T) {
	r := newRepo(t, "a.go")
	r.replace("a.go", fmt.Sprintf("<5> %x\n", "a.go"), "")
	changes := r.since("")
	assert.True(t, changes.Touches("a.go", 4, 5))
	assert.False(t, changes.Touches("a.go", 1, 4))
	assert.False(t, changes.Touches("a.go", 5, 9))
}

func TestRenames(t *testing.T) {
	r := newRepo(t, "committed.go", "unstaged.go", "exact.go", "directory.go")
	r.git("checkout", "-q", "-b", "topic")
	r.move("committed.go", "a.go")
	r.edit("a.go", 3)
	r.commit()
	r.move("unstaged.go", "b.go")
	r.edit("b.go", 5)
	r.move("exact.go", "c.go")
	r.create("d.go")
	r.move("directory.go", "e.go")
	r.write("directory.go/notes.txt", "one line\n")
	assert.Equal(t, lines{
		"a.go": {3}, "b.go": {5}, "c.go": nil, "d.go": all, "e.go": nil, "directory.go/notes.txt": all,
		"committed.go": nil, "unstaged.go": nil, "exact.go": nil, "directory.go": nil,
	}, r.changed(""))
}

func TestOddNamesAndText(t *testing.T) {
	names := []string{"two words.go", "größe.go", "b/b.go", "-x.go", "HEAD", "[a].go"}
	if runtime.GOOS != "windows" {
		names = append(names, "new\nline.go", "tab\t\"quote\\.go", ":(top)*.go")
	}
	r := newRepo(t, names...)
	r.git("checkout", "-q", "-b", "topic")
	want := lines{}
	for _, name := range names {
		r.replace(name, "<3>", "@@ -1 +7,2 @@ \x00")
		r.replace(name, "<5>", "diff --git a/0 b/0")
		want[name] = []int{3, 5}
	}
	assert.Equal(t, want, r.changed(""))
	r.commit()
	assert.Equal(t, want, r.changed(""))
}

func TestRootBelowTheTop(t *testing.T) {
	r := newRepo(t, "a.go", "api/a.go", "api2/a.go", "moved.go")
	r.edit("a.go", 1)
	r.edit("api/a.go", 2)
	r.edit("api2/a.go", 3)
	r.move("moved.go", "api/moved.go")
	r.edit("api/moved.go", 4)
	want := lines{"a.go": {2}, "moved.go": {4}}
	assert.Equal(t, want, r.changed("api"))

	outside := repo{t, t.TempDir()}
	require.NoError(t, os.Symlink(r.path("api"), outside.path("link")))
	assert.Equal(t, want, outside.changed("link"))
}

func TestLinkedWorktree(t *testing.T) {
	r := newRepo(t, "a.go")
	linked := repo{t, t.TempDir()}
	r.git("worktree", "add", "-q", "--detach", linked.dir)
	r.edit("a.go", 1)
	linked.edit("a.go", 2)
	assert.Equal(t, lines{"a.go": {2}}, linked.changed(""))
}

func TestSettingsMakeNoDifference(t *testing.T) {
	r := newRepo(t, "api/a.go", "api/old.go", "api/assumed.go", "api/skipped.go", "api/sparse.go", "api/crlf.go")
	r.edit("api/a.go", 3)
	r.edit("api/a.go", 5)
	r.replace("api/a.go", "\n", "\r\n")
	r.replace("api/crlf.go", "\n", "\r\n")
	r.replace("api/crlf.go", "<1>", "\ufeff<1>")
	r.move("api/old.go", "api/new.go")
	r.edit("api/new.go", 7)
	r.edit("api/assumed.go", 1)
	r.edit("api/skipped.go", 2)
	want := lines{"a.go": {3, 5}, "old.go": nil, "new.go": {7}, "assumed.go": {1}, "skipped.go": {2}}
	require.Equal(t, want, r.changed("api"))

	r.git("update-index", "--assume-unchanged", "api/assumed.go")
	r.git("update-index", "--skip-worktree", "api/skipped.go", "api/sparse.go")
	require.NoError(t, os.Remove(r.path("api/sparse.go")))
	for key, value := range map[string]string{
		"diff.noprefix": "true", "diff.renames": "false", "diff.context": "9", "diff.interHunkContext": "9", "diff.relative": "true",
		"diff.external": "false", "diff.blank.textconv": "true", "color.ui": "always", "core.autocrlf": "true",
		"status.showUntrackedFiles": "no", "status.branch": "true", "status.renames": "copies", "core.quotePath": "true",
	} {
		r.git("config", "--global", key, value)
	}
	r.git("config", "diff.interHunkContext", "9")
	r.write(".gitattributes", "a.go -diff\nnew.go diff=blank\nold.go binary\n")
	require.NoError(t, os.Mkdir(r.path("tmp"), 0o777))
	for name, value := range map[string]string{
		"GIT_DIFF_OPTS": "-u9", "GIT_EXTERNAL_DIFF": "false", "GIT_GLOB_PATHSPECS": "1", "TMPDIR": r.path("tmp"),
		"GIT_DIR": ".git", "GIT_INDEX_FILE": ".git/other", "GIT_WORK_TREE": ".",
	} {
		t.Setenv(name, value)
	}
	assert.Equal(t, want, r.changed("api"))
}

func TestNestedRepositoryCountsWhole(t *testing.T) {
	r := newRepo(t, "a.go")
	nested := repo{t, r.path("lib")}
	nested.create("lib.go")
	nested.git("init", "-q")
	nested.commit()
	assert.True(t, r.since("").Touches("lib/lib.go", 1, 1))
	r.commit()
	assert.False(t, r.since("").Touches("lib/lib.go", 1, 1))
	nested.edit("lib.go", 1)
	assert.True(t, r.since("").Touches("lib/lib.go", 1, 1))
}

func TestNothingIsWritten(t *testing.T) {
	r := newRepo(t, "a.go", "old.go", "touched.go")
	r.edit("a.go", 1)
	r.move("old.go", "new.go")
	// A new time makes git want to refresh the index.
	require.NoError(t, os.Chtimes(r.path("touched.go"), time.Time{}, time.Unix(1e9, 0)))
	require.NoError(t, os.Mkdir(r.path("tmp"), 0o777))
	t.Setenv("TMPDIR", r.path("tmp"))
	snapshot := func() map[string]string {
		files := map[string]string{}
		require.NoError(t, filepath.WalkDir(r.dir, func(path string, _ fs.DirEntry, err error) error {
			text, _ := os.ReadFile(path) // nothing, for a directory
			files[path] = string(text)
			return err
		}))
		return files
	}
	before := snapshot()
	assert.Equal(t, lines{"a.go": {1}, "old.go": nil, "new.go": nil}, r.changed(""))
	assert.Equal(t, before, snapshot())
}

func TestRefusals(t *testing.T) {
	r := newRepo(t, "a.go")
	refuses := func(root, ref, want string) {
		t.Helper()
		_, err := git.Since(t.Context(), root, ref)
		assert.ErrorContains(t, err, want)
	}
	r.git("tag", "-a", "-m", "v1", "v1")
	for _, ref := range []string{"main", "v1", "HEAD~0", r.git("rev-parse", "--short", "HEAD")} {
		_, err := git.Since(t.Context(), r.dir, ref)
		assert.NoError(t, err)
	}
	refuses(t.TempDir(), "main", "no git repository")
	refuses(r.dir, "no-such-ref", `unknown ref "no-such-ref"`)
	refuses(r.dir, "a.go", `unknown ref "a.go"`)
	refuses(r.dir, "main..HEAD", `unknown ref "main..HEAD"`)
	refuses(r.dir, "--all", `"--all" is not a ref`)
	refuses(r.dir, "", `"" is not a ref`)
	r.git("update-ref", "refs/remotes/origin/trunk", "HEAD")
	refuses(r.dir, "trunk", `did you mean "origin/trunk"`)

	r.write(".git/info/exclude", "scratch")
	r.create("scratch/a.go")
	refuses(r.path("scratch"), "main", "git ignores all of")

	r.git("checkout", "-q", "--orphan", "apart")
	refuses(r.dir, "main", "no commit yet")
	r.create("b.go")
	r.commit()
	refuses(r.dir, "main", "unrelated")

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := git.Since(ended, r.dir, "main")
	assert.ErrorIs(t, err, context.Canceled)

	t.Setenv("PATH", t.TempDir())
	refuses(r.dir, "main", "git is not on PATH")
}

func TestShallowCloneSaysWhatToFetch(t *testing.T) {
	origin := newRepo(t, "a.go")
	origin.git("branch", "topic")
	origin.commit()
	origin.git("checkout", "-q", "topic")
	origin.edit("a.go", 2)
	origin.commit()
	clone := repo{t, t.TempDir()}
	clone.git("clone", "-q", "--no-local", "--depth=1", origin.dir, ".")

	_, err := git.Since(t.Context(), clone.dir, "origin/main")
	require.ErrorContains(t, err, `unknown ref "origin/main" in this shallow clone`)
	clone.git("fetch", "-q", "--depth=1", "origin", "main:main")
	_, err = git.Since(t.Context(), clone.dir, "main")
	require.ErrorContains(t, err, "no merge base in this shallow clone")

	_, advice, _ := strings.Cut(err.Error(), "run git ")
	advice, _, _ = strings.Cut(advice, " (")
	clone.git(strings.Fields(strings.ReplaceAll(advice, "'", ""))...)
	changes, err := git.Since(t.Context(), clone.dir, "origin/main")
	require.NoError(t, err)
	assert.True(t, changes.Touches("a.go", 2, 2))
}
