//go:build unix

package tree

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/modtest"
)

// largeRepository returns a snapshot of a module in a repository that exceeds
// maxPrivate, and has room for the given number of entries outside the module.
func largeRepository(t *testing.T, room int64, setup string) *Snapshot {
	defer func(private, outer amount) { maxPrivate, maxOuter = private, outer }(maxPrivate, maxOuter)
	maxPrivate, maxOuter = amount{1, 1 << 20}, amount{room, 1 << 10}
	repo := modtest.New(t, `-- .gitignore --
build/
node_modules/
-- build/a.o --
-- contract/deep/limit.txt --
10
-- module/a.go --
package a
-- module/node_modules/dep/index.js --
old
`)
	shell(t, repo, "git init -q; "+setup)
	s, err := Scan([]string{filepath.Join(repo, "module")})
	require.NoError(t, err)
	s.Share(filepath.Join(t.TempDir(), "shared"))
	t.Cleanup(s.Close)
	return s
}

func newCopy(t *testing.T, s *Snapshot) *Copy {
	c, err := s.Copy(filepath.Join(t.TempDir(), "copy"))
	require.NoError(t, err)
	t.Cleanup(c.Close)
	return c
}

func sameFile(t *testing.T, name, dirA, dirB string) bool {
	a, err := os.Stat(filepath.Join(dirA, name))
	require.NoError(t, err)
	b, err := os.Stat(filepath.Join(dirB, name))
	require.NoError(t, err)
	return os.SameFile(a, b)
}

const ignoredFile = "module/node_modules/dep/index.js"

func TestCopiesShareIgnoredAndOuterFiles(t *testing.T) {
	s := largeRepository(t, 100, "")
	a, b := newCopy(t, s), newCopy(t, s)
	assert.NoDirExists(t, filepath.Join(a.Dir, "contract"), "loading packages does not need it")
	require.NoError(t, a.Complete())
	require.NoError(t, b.Complete())
	for name, shared := range map[string]bool{ignoredFile: true, "contract/deep/limit.txt": true, "build/a.o": true, "module/a.go": false} {
		assert.Equal(t, shared, sameFile(t, name, a.Dir, b.Dir), name)
		assert.False(t, sameFile(t, name, a.Dir, s.Base), name)
		assert.Equal(t, contents(t, s.Base)[name], contents(t, a.Dir)[name], name)
	}
	assert.Empty(t, s.Omitted)

	s = largeRepository(t, 100, "ln -s ../contract module/link")
	assert.FileExists(t, filepath.Join(newCopy(t, s).Dir, "module/link/deep/limit.txt"), "the link may lead to source")
}

func TestAWriteToASharedFileDisturbsEveryCopyOnce(t *testing.T) {
	for damage, disturbs := range map[string]bool{
		"echo junk > $f": true, "chmod 600 $f": true, "echo junk >> $f; rm -r module/node_modules": true,
		"rm $f; echo junk > $f": false, "cat $f; touch $f.new": false,
	} {
		s := largeRepository(t, 100, "")
		writer, reader := newCopy(t, s), newCopy(t, s)
		require.False(t, reader.Disturbed())
		home, clean := contents(t, s.Base), contents(t, reader.Dir)
		for _, want := range []bool{disturbs, false} {
			shell(t, writer.Dir, "f="+ignoredFile+"; "+damage)
			assert.Equal(t, want, reader.Disturbed(), damage)
			for _, c := range []*Copy{reader, writer} {
				require.NoError(t, c.Reset(nil))
				assert.Equal(t, clean, contents(t, c.Dir), damage)
			}
		}
		assert.Equal(t, home, contents(t, s.Base), damage)
	}
}

func TestBeyondTheLimitsIgnoredAndLargeFilesAreOmittedFirst(t *testing.T) {
	s := largeRepository(t, 6, "head -c 2000 /dev/zero > large")
	assert.Equal(t, []string{filepath.Join(s.Base, "large"), filepath.Join(s.Base, "build")}, s.Omitted)
	assert.Subset(t, s.Names(), []string{"contract/deep/limit.txt", ignoredFile})

	s = largeRepository(t, 100, "echo '*' > .gitignore")
	assert.Contains(t, s.Omitted, filepath.Join(s.Base, "contract"), "the module is not part of the repository")
}

// A server's log in an ignored directory must not end the run.
func TestAFileMayGrowBeforeItIsCopied(t *testing.T) {
	s := largeRepository(t, 100, "")
	shell(t, s.Base, "echo more >> "+ignoredFile)
	c := newCopy(t, s)
	assert.False(t, c.Disturbed())
	shell(t, s.Base, "echo more >> "+ignoredFile)
	shell(t, c.Dir, "touch "+ignoredFile+".new")
	require.NoError(t, c.Reset(nil))
	assert.Equal(t, "-rw-r--r-- old\nmore\n", contents(t, c.Dir)[ignoredFile])
}
