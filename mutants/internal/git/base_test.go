package git_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/git"
)

func TestRestore(t *testing.T) {
	r := newRepo(t, "api/edited", "api/gone/file", "api/kept", "lib/edited")
	original, err := os.ReadFile(filepath.Join(r.dir, "api/edited"))
	require.NoError(t, err)
	require.NoError(t, os.RemoveAll(filepath.Join(r.dir, "api/gone")))
	for name, text := range map[string]string{
		"api/edited": "new", "api/kept": "new", "lib/edited": "new", "api/gone": "a file now", "api/added/file": "new",
		"api/ignored": "new", ".git/info/exclude": "ignored",
	} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(r.dir, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(r.dir, name), []byte(text), 0o644))
	}
	copied := t.TempDir()
	require.NoError(t, os.CopyFS(copied, os.DirFS(r.dir)))
	index, err := os.ReadFile(filepath.Join(r.dir, ".git/index"))
	require.NoError(t, err)

	base, err := git.OpenBase(t.Context(), filepath.Join(r.dir, "api"), "main")
	require.NoError(t, err)
	assert.True(t, base.Dirty)
	assert.Equal(t, []string{"../lib/edited"}, base.Beside)
	texts, err := base.Read(t.Context(), []string{"../lib/edited", "added/file"})
	require.NoError(t, err)
	assert.Len(t, texts, 1)

	top, err := filepath.EvalSymlinks(r.dir)
	require.NoError(t, err)
	inCopy := func(path string) string { return copied + strings.TrimPrefix(path, top) }
	require.NoError(t, base.Restore(t.Context(), inCopy, func(path string) bool { return filepath.Base(path) != "kept" }, t.TempDir()))
	for name, want := range map[string]string{"api/edited": string(original), "lib/edited": texts["../lib/edited"], "api/kept": "new", "api/ignored": "new"} {
		got, err := os.ReadFile(filepath.Join(copied, name))
		require.NoError(t, err)
		assert.Equal(t, want, string(got), name)
	}
	assert.FileExists(t, filepath.Join(copied, "api/gone/file"))
	assert.NoDirExists(t, filepath.Join(copied, "api/added"))
	after, err := os.ReadFile(filepath.Join(r.dir, ".git/index"))
	require.NoError(t, err)
	assert.Equal(t, index, after)
}

func TestRestoreSubmodule(t *testing.T) {
	r, lib := newRepo(t, "main"), newRepo(t, "file")
	r.git("-c", "protocol.file.allow=always", "submodule", "add", lib.dir, "lib")
	r.commit()
	file := filepath.Join(r.dir, "lib", "file")
	original, err := os.ReadFile(file)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(file, []byte("new"), 0o644))
	repo{t, filepath.Dir(file)}.commit()

	base, err := git.OpenBase(t.Context(), r.dir, "main")
	require.NoError(t, err)
	top, err := filepath.EvalSymlinks(r.dir)
	require.NoError(t, err)
	copied := t.TempDir()
	inCopy := func(path string) string { return copied + strings.TrimPrefix(path, top) }
	require.NoError(t, base.Restore(t.Context(), inCopy, func(string) bool { return true }, t.TempDir()))
	got, err := os.ReadFile(filepath.Join(copied, "lib", "file"))
	require.NoError(t, err)
	assert.Equal(t, original, got)
}
