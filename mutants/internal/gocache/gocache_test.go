package gocache

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"
)

func TestMain(m *testing.M) {
	Init()
	m.Run()
}

// write adds the files of a txtar archive to dir.
func write(t *testing.T, dir, archive string) {
	files, err := txtar.FS(txtar.Parse([]byte(archive)))
	require.NoError(t, err)
	require.NoError(t, os.CopyFS(dir, files))
}

func TestBuildsReadTheSharedCacheAndWriteThePrivateOne(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "-- go.mod --\nmodule example.com/m\n-- dep/dep.go --\npackage dep\n-- a.go --\npackage a\n\nimport _ \"example.com/m/dep\"\n")
	shared, private := t.TempDir(), filepath.Join(t.TempDir(), "with space")
	compiled := func(env ...string) []string {
		cmd := exec.Command("go", "build", "-v", "./...")
		cmd.Dir, cmd.Env = dir, append(append(os.Environ(), "GOCACHE="+shared, "GOCACHEPROG="), env...)
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, string(out))
		return strings.Fields(string(out))
	}
	entries := func() []string {
		names, err := fs.Glob(os.DirFS(shared), "*/*")
		require.NoError(t, err)
		return names
	}
	require.Len(t, compiled(), 2)
	before := entries()

	setting, err := Setting(shared, private)
	require.NoError(t, err)
	write(t, dir, "-- b.go --\npackage a\n\nvar Mutant int\n")
	assert.Equal(t, []string{"example.com/m"}, compiled(setting))
	assert.Empty(t, compiled(setting))
	assert.Equal(t, before, entries())
}

// exchange sends the requests and bodies, and returns the responses after the greeting.
func exchange(t *testing.T, shared, private string, messages ...any) (responses []response) {
	var in, out bytes.Buffer
	for _, m := range messages {
		require.NoError(t, json.NewEncoder(&in).Encode(m))
	}
	require.NoError(t, serve(&in, &out, shared, private))
	for lines := json.NewDecoder(&out); lines.More(); {
		responses = append(responses, response{})
		require.NoError(t, lines.Decode(&responses[len(responses)-1]))
	}
	require.Equal(t, []string{"get", "put", "close"}, responses[0].KnownCommands)
	return responses[1:]
}

// A wrong output would link another mutant's code, or none, into a test.
func TestServeGivesBackOnlyWhatWasPut(t *testing.T) {
	shared, private := t.TempDir(), t.TempDir()
	store := func(cache string, action, output byte, body string) response {
		messages := []any{request{ID: 7, Command: "put", ActionID: []byte{action}, OutputID: []byte{output}, BodySize: int64(len(body))}}
		if body != "" {
			messages = append(messages, []byte(body))
		}
		return exchange(t, shared, cache, messages...)[0]
	}
	fetch := func(action byte) string {
		all := exchange(t, shared, private, request{ID: 8, Command: "get", ActionID: []byte{action}}, request{ID: 9, Command: "close"})
		assert.Equal(t, response{ID: 9}, all[1])
		if all[0].Miss {
			return "miss"
		}
		data, err := os.ReadFile(all[0].DiskPath)
		require.NoError(t, err)
		return fmt.Sprintf("%d %x %d %s", all[0].ID, all[0].OutputID, all[0].Size, data)
	}
	store(shared, 1, 0xa1, "user's")
	stored := store(private, 2, 0xa2, "m")
	store(private, 3, 0xa3, "")
	assert.Equal(t, response{ID: 7, DiskPath: filepath.Join(private, "a2", "a2-d")}, stored)
	assert.Equal(t, []string{"8 a1 6 user's", "8 a2 1 m", "8 a3 0 ", "miss"}, []string{fetch(1), fetch(2), fetch(3), fetch(4)})

	require.NoError(t, os.Truncate(stored.DiskPath, 0))
	assert.Equal(t, "miss", fetch(2), "the output is cut off")
	require.NoError(t, os.Remove(stored.DiskPath))
	assert.Equal(t, "miss", fetch(2), "the output is gone")
	require.NoError(t, os.Truncate(path(private, []byte{3}, "a"), 10))
	assert.Equal(t, "miss", fetch(3), "the index is cut off")

	write(t, private, "-- a5 --\n-- 06 --\n")
	assert.NotEmpty(t, store(private, 5, 0xa5, "x").Err, "the output cannot be written")
	assert.NotEmpty(t, store(private, 6, 0xa6, "x").Err, "the index cannot be written")
}

func TestServeStopsAtABrokenRequest(t *testing.T) {
	for _, in := range []string{"{", `{"Command": "put", "ActionID": "AQ==", "OutputID": "AQ==", "BodySize": 1} 5`} {
		assert.Error(t, serve(strings.NewReader(in), io.Discard, t.TempDir(), t.TempDir()), in)
	}
}
