//go:build unix

package workspace

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/git"
	"github.com/redhanded-go/redhanded/mutants/internal/gotool"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/modtest"
)

func open(t *testing.T, dir string, opts Options) *Workspace {
	project, err := Locate(t.Context(), dir)
	require.NoError(t, err)
	w, err := New(project, opts)
	require.NoError(t, err)
	return w
}

func TestBadUsageIsFoundBeforeAnythingIsCopied(t *testing.T) {
	dir := modtest.New(t, "-- overlay.json --\n"+`{"Replace": {"a.go": "b.go"}}`)
	project := &gotool.Project{Dir: dir, Root: dir}
	for flag, want := range map[string]string{"-overlay=overlay.json": "replaces a.go", "-fuzz=.": "-fuzz"} {
		_, err := New(project, Options{GoFlags: []string{flag}})
		assert.ErrorIs(t, err, ErrUsage)
		assert.ErrorContains(t, err, want)
	}
	_, err := New(project, Options{GoFlags: []string{"-short"}})
	assert.NoError(t, err)
}

func TestSerialMatchesPathsAndImportPaths(t *testing.T) {
	w := open(t, modtest.New(t, "-- mutants.toml --\nserial = ['./db/...', 'example.com/m/web']\n"), Options{})
	for dir, want := range map[string]bool{"db": true, "db/deep": true, "dbx": false, "web": true, "web/deep": false} {
		assert.Equal(t, want, w.Serial(&load.Suite{Package: "example.com/m/" + dir, Dir: dir}), dir)
	}
}

func TestALateWorkerHasTheSourceThatWasLoaded(t *testing.T) {
	t.Setenv("GOFLAGS", "-json")
	dir := modtest.New(t, "-- a.go --\npackage a\n")
	w := open(t, dir, Options{Jobs: 2})
	require.NoError(t, w.Use(t.Context(), func() error {
		late := w.Pool.Workers[1]
		require.NoDirExists(t, late.Path(dir), "a copy is made when it is first used")
		modtest.Write(t, dir, "-- a.go --\npackage edited\n")
		require.NoError(t, late.Prepare())
		data, err := os.ReadFile(late.Path(filepath.Join(dir, "a.go")))
		assert.Equal(t, "package a\n", string(data))
		return err
	}))
}

func TestFilesAboveAModuleAreCopiedEarlyOnlyForCgo(t *testing.T) {
	t.Setenv("CGO_ENABLED", "1")
	for source, early := range map[string]bool{"package a\n": false, "package a\nimport \"C\"\n": true} {
		repo := modtest.New(t, "-- m/go.mod --\nmodule example.com/inner\n-- large.h --\n-- m/a.go --\n"+source)
		header := filepath.Join(repo, "large.h")
		require.NoError(t, os.Truncate(header, 17<<20))
		require.NoError(t, exec.Command("git", "init", repo).Run())
		w := open(t, filepath.Join(repo, "m"), Options{Jobs: 1})
		require.NoError(t, w.Use(t.Context(), func() error {
			_, err := os.Stat(w.Pool.Workers[0].Path(header))
			assert.Equal(t, early, err == nil, source)
			return nil
		}))
	}
}

func TestBaseIsRefusedIfGitSpellsTheRootDifferently(t *testing.T) {
	dir := modtest.New(t, "-- a.txt --\nbase\n")
	commit := exec.Command("sh", "-c", "git init && git add . && git -c user.name=a -c user.email=a@example.com commit -m a")
	commit.Dir = dir
	require.NoError(t, commit.Run())
	modtest.Write(t, dir, "-- a.txt --\nhead\n")
	// Git follows the link, as it corrects the case of a path or a substituted drive.
	link := filepath.Join(t.TempDir(), "link")
	require.NoError(t, os.Symlink(filepath.Dir(dir), link))

	read := func(root string) (text []byte, err error) {
		base, err := git.OpenBase(t.Context(), root, "HEAD")
		require.NoError(t, err)
		w := Workspace{Project: &gotool.Project{Dir: root, Root: root}}
		err = w.AtBase(t.Context(), base, nil, func(p *gotool.Project) (err error) {
			text, err = os.ReadFile(filepath.Join(p.Root, "a.txt"))
			return err
		})
		return text, err
	}
	text, err := read(dir)
	require.NoError(t, err)
	assert.Equal(t, "base\n", string(text))
	text, err = read(filepath.Join(link, filepath.Base(dir)))
	assert.ErrorContains(t, err, "git calls the project's directory "+dir)
	assert.Empty(t, string(text))
}
