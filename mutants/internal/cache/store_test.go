package cache

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func open(t *testing.T, dir string) *store {
	s, err := openStore(dir, func(message string) { t.Log(message) })
	require.NoError(t, err)
	t.Cleanup(s.close)
	return s
}

func TestTheOldestEntriesGoPastTheLimit(t *testing.T) {
	dir := t.TempDir() + "/odd ?#% name"
	if runtime.GOOS == "windows" {
		dir = strings.ReplaceAll(dir, "?", "")
	}
	s := open(t, dir)
	s.maxSize = 1 << 20
	for i := range 300 {
		s.put(fmt.Sprint(i), "", make([]byte, 10_000))
		if i%10 == 9 {
			s.mu.Lock()
			s.write()
			s.mu.Unlock()
		}
	}
	s.close()
	s = open(t, dir)
	assert.Empty(t, s.get("0"))
	assert.Len(t, s.get("299"), 1)
	info, err := os.Stat(s.path)
	require.NoError(t, err)
	assert.Less(t, info.Size(), int64(2<<20))
}

func TestAChangedValueIsNotServed(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	s.put("a", "", []byte("Survived"))
	s.put("b", "", []byte("Killed"))
	s.close()
	data, err := os.ReadFile(s.path)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(s.path, bytes.ReplaceAll(data, []byte("Survived"), []byte("Timeout ")), 0o600))

	s = open(t, dir)
	assert.Empty(t, s.get("a"))
	assert.Len(t, s.get("b"), 1)
}

func TestADamagedFileIsRebuilt(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, fileName), bytes.Repeat([]byte("junk"), 1024), 0o600))
	s := open(t, dir)
	s.put("a", "", []byte("Killed"))
	s.close()
	assert.Len(t, open(t, dir).get("a"), 1)
}
