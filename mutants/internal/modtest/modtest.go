// Package modtest writes and loads small modules for tests.
package modtest

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"
)

// New writes the files of a txtar archive into a new directory, and returns that directory. It adds
// a go.mod file if the archive has none.
func New(t testing.TB, archive string) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	Write(t, dir, "-- go.mod --\nmodule example.com/m\n\ngo 1.24\n"+archive)
	return dir
}

// Write writes the files of a txtar archive into dir.
func Write(t testing.TB, dir, archive string) {
	for _, f := range txtar.Parse([]byte(archive)).Files {
		path := filepath.Join(dir, f.Name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, f.Data, 0o644))
	}
}
