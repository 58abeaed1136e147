//go:build unix

package tree

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/modtest"
)

// contents describes everything under dir.
func contents(t *testing.T, dir string) map[string]string {
	all := map[string]string{}
	require.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error {
		require.NoError(t, err)
		info, err := d.Info()
		require.NoError(t, err)
		data, _ := os.ReadFile(filepath.Join(dir, name))
		link, _ := os.Readlink(filepath.Join(dir, name))
		all[name] = info.Mode().String() + " " + link + string(data)
		return nil
	}))
	return all
}

func copyOf(t *testing.T, root string, watch watcher) *Copy {
	s, err := Scan([]string{root})
	require.NoError(t, err)
	c, err := s.copy(filepath.Join(t.TempDir(), "copy"), watch)
	require.NoError(t, err)
	t.Cleanup(c.Close)
	return c
}

func TestPathGetsTheCaseOnDisk(t *testing.T) {
	dir := modtest.New(t, "-- Pay/api/é.go --\n")
	ignoringCase := func(string) (fs.FileInfo, error) { return nil, nil }
	want := filepath.Join(dir, "Pay/api/é.go")
	for _, typed := range []string{"Pay/api/é.go", "pay/API/É.go", "PAY/api/é.go"} {
		assert.Equal(t, want, withCaseOnDisk(filepath.Join(dir, typed), ignoringCase))
	}
	if _, err := os.Stat(filepath.Join(dir, "pay")); err == nil {
		assert.Equal(t, want, Resolve(filepath.Join(dir, "pay/API/é.go")))
		return
	}
	modtest.Write(t, dir, "-- pay/a --\n-- PAY/a --\n")
	for _, distinct := range []string{"Pay", "pay", "PAY"} {
		assert.Equal(t, filepath.Join(dir, distinct), Resolve(filepath.Join(dir, distinct)))
	}
}

func TestTempIsShortOnMacOS(t *testing.T) {
	const macTemp = "/private/var/folders/zz/zyxvpxvq6csfxvn_n0000000000000/T"
	assert.Equal(t, "/private/tmp", (&Scratch{Dir: macTemp + "/mutate-0000-0"}).tempParent())
	assert.Equal(t, "/Volumes/RAM", (&Scratch{Dir: "/Volumes/RAM/mutate-0000-0"}).tempParent())
}

func TestResetUndoesAnyDamage(t *testing.T) {
	root := modtest.New(t, "-- a.go --\npackage a\n-- data/deep/größe.txt --\ngold\n")
	require.NoError(t, os.Symlink("data/deep", filepath.Join(root, "link")))
	overlay := &Overlay{"a.go": "package b\n", "new/b.go": "package b\n"}
	for _, watch := range []watcher{newWatcher(), noWatcher{}} {
		c := copyOf(t, root, watch)
		require.NoError(t, c.Reset(overlay))
		want := contents(t, c.Dir)
		assert.Equal(t, "-rw-r--r-- package b\n", want["a.go"])
		for _, damage := range []string{
			"echo junk > data/deep/größe.txt", "echo package c > a.go", "rm -r data", "touch data/deep/litter",
			"chmod 0 data/deep", "chmod +x a.go", "rm link; mkdir link", "ln -sfn data link", "mv data other",
			"rm -r data; mkdir -p data/deep", "echo junk > data/deep/größe.txt", `rm -r "$PWD"`, "rm new/b.go",
			"rm -r data; mkdir -p data/deep", "touch data/deep/litter",
			"echo lead > data/deep/größe.txt", "chmod 700 data", "rm -r data; touch data", "mv a.go ..", "rm a.go; mkdir a.go",
			"cp -p a.go ../time; echo more >> a.go; touch -r ../time a.go",
			"mv data ../old; cp -rp ../old data; echo junk > data/deep/größe.txt",
		} {
			cmd := exec.Command("sh", "-c", damage)
			cmd.Dir = c.Dir
			require.NoError(t, cmd.Run(), damage)
			require.NoError(t, c.Reset(overlay), damage)
			require.Equal(t, want, contents(t, c.Dir), damage)
		}
		require.NoError(t, c.Reset(nil))
		assert.Equal(t, contents(t, root)["a.go"], contents(t, c.Dir)["a.go"])
		assert.NoDirExists(t, filepath.Join(c.Dir, "new"))
	}
}

func TestTheUserMayEditUnlessTheFileIsNeededAgain(t *testing.T) {
	root := modtest.New(t, "-- a.go --\nold\n-- b.go --\nold\n")
	c := copyOf(t, root, newWatcher())
	require.NoError(t, c.Reset(&Overlay{"a.go": "mutant\n"}))
	modtest.Write(t, root, "-- a.go --\nedited\n-- b.go --\nedited\n")
	require.NoError(t, c.Reset(nil))
	assert.Equal(t, "-rw-r--r-- old\n", contents(t, c.Dir)["a.go"])

	require.NoError(t, os.Remove(filepath.Join(c.Dir, "b.go")))
	assert.ErrorContains(t, c.Reset(nil), "b.go was changed during the run")
}

func TestLinksLeadIntoTheCopyOrWhereTheyDid(t *testing.T) {
	outer := modtest.New(t, "-- outside.txt --\n-- root/inside.txt --\n-- root/links/a --\n")
	root := filepath.Join(outer, "root")
	links := map[string]struct{ text, leadsTo string }{
		"relative":   {"../inside.txt", "$COPY/inside.txt"},
		"absolute":   {root + "/inside.txt", "$COPY/inside.txt"},
		"roundabout": {"../../root/inside.txt", "$COPY/inside.txt"},
		"to-be-made": {root + "/new/later.txt", "$COPY/new/later.txt"},
		"out":        {"../../outside.txt", outer + "/outside.txt"},
	}
	for name, link := range links {
		require.NoError(t, os.Symlink(link.text, filepath.Join(root, "links", name)))
	}
	c := copyOf(t, root, noWatcher{})
	modtest.Write(t, c.Dir, "-- new/later.txt --\n")
	for name, link := range links {
		assert.Equal(t, strings.Replace(link.leadsTo, "$COPY", Resolve(c.Dir), 1), Resolve(filepath.Join(c.Dir, "links", name)), name)
	}
	text, err := os.Readlink(filepath.Join(c.Dir, "links", "relative"))
	require.NoError(t, err)
	assert.Equal(t, "../inside.txt", text, "a test may read the link itself")

	before := contents(t, outer)
	require.NoError(t, c.Reset(&Overlay{"links/out": "mutant\n"}))
	assert.Equal(t, "-rw-r--r-- mutant\n", contents(t, c.Dir)["links/out"])
	assert.Equal(t, before, contents(t, outer), "nothing is written through a link")
	require.NoError(t, c.Reset(nil))
	assert.Equal(t, outer+"/outside.txt", Resolve(filepath.Join(c.Dir, "links", "out")))
}

func TestAWriteThroughMemoryIsUndone(t *testing.T) {
	root := modtest.New(t, "-- a --\ngold\n")
	require.NoError(t, os.Chtimes(filepath.Join(root, "a"), time.Time{}, time.Unix(1e9, 0))) // The write must change the time.
	c := copyOf(t, root, newWatcher())
	f, err := os.OpenFile(filepath.Join(c.Dir, "a"), os.O_RDWR, 0)
	require.NoError(t, err)
	memory, err := syscall.Mmap(int(f.Fd()), 0, 4, syscall.PROT_WRITE, syscall.MAP_SHARED)
	require.NoError(t, err)
	copy(memory, "lead")
	require.NoError(t, cmp.Or(syscall.Munmap(memory), f.Close(), c.Reset(nil)))
	assert.Equal(t, "-rw-r--r-- gold\n", contents(t, c.Dir)["a"])
}

// What one mutant left in a copy would be tested as part of the next.
func TestAnOverlayLeavesNothingOfTheOneBefore(t *testing.T) {
	root := modtest.New(t, "-- a.go --\na\n-- run.sh --\nrun\n")
	require.NoError(t, os.Chmod(filepath.Join(root, "run.sh"), 0o755))
	c := copyOf(t, root, newWatcher())
	clean := contents(t, c.Dir)
	for _, overlay := range []Overlay{{"a.go": "1\n", "new/b.go": "1\n"}, {"run.sh": "2\n"}, {"a.go": "3\n"}, {}} {
		want := maps.Clone(clean)
		for name, text := range overlay {
			mode, _, _ := strings.Cut(cmp.Or(clean[name], "-rw-r--r--"), " ")
			want[name] = mode + " " + text
			if clean[name] == "" {
				want["new"] = "drwxr-xr-x "
			}
		}
		require.NoError(t, c.Reset(&overlay))
		assert.Equal(t, want, contents(t, c.Dir))
	}
	assert.Equal(t, filepath.Join(c.Dir, "a.go"), c.Path(filepath.Join(root, "a.go")))
}

func TestAnOverlayThatCannotBeAppliedIsAnError(t *testing.T) {
	c := copyOf(t, modtest.New(t, ""), newWatcher())
	clean := contents(t, c.Dir)
	assert.Error(t, c.Reset(&Overlay{strings.Repeat("x", 300): ""}))
	assert.Equal(t, clean, contents(t, c.Dir))
	assert.Error(t, WriteFile(filepath.Join(c.Dir, "missing", "a"), nil, 0o644))
}

// The cache must not store a verdict for a source that differs from the one that was tested.
func TestEveryKindOfEditIsSeen(t *testing.T) {
	for edit, changed := range map[string]bool{
		"true": false,
		"echo new > a.go; touch -t 200001010000 a.go":             true,
		"cp -p a.go time; echo longer > a.go; touch -r time a.go": true,
		"rm a.go": true,
	} {
		root := modtest.New(t, "-- a.go --\nold\n")
		c := copyOf(t, root, noWatcher{})
		cmd := exec.Command("sh", "-c", edit+"; touch made.go")
		cmd.Dir = root
		require.NoError(t, cmd.Run())
		seen := func(name string) bool {
			info, _ := os.Lstat(filepath.Join(root, name))
			return c.snapshot.Changed(name, info)
		}
		assert.Equal(t, []bool{changed, true, false, false}, []bool{seen("a.go"), seen("made.go"), seen("never.go"), seen(".")}, edit)

		// A file that is not damaged is not fetched again, and one that is must be as it was.
		require.NoError(t, c.Reset(nil), edit)
		assert.Equal(t, "-rw-r--r-- old\n", contents(t, c.Dir)["a.go"], edit)
		require.NoError(t, os.Remove(filepath.Join(c.Dir, "a.go")))
		assert.Equal(t, changed, c.Reset(nil) != nil, edit)
	}
}

func TestSeveralRootsKeepTheirPlaces(t *testing.T) {
	base := modtest.New(t, "-- x/app/a.go --\n-- x/app/inner/b.go --\n-- fork/c.go --\n-- other/d.go --\n")
	app := filepath.Join(base, "x", "app")
	s, err := Scan([]string{app, filepath.Join(app, "inner"), filepath.Join(base, "fork")})
	require.NoError(t, err)
	s.Rewrite(filepath.Join(app, "a.go"), "rewritten")
	c, err := s.Copy(filepath.Join(t.TempDir(), "copy"))
	require.NoError(t, err)
	defer c.Close()
	assert.Equal(t, []string{".", "fork", "fork/c.go", "x", "x/app", "x/app/a.go", "x/app/inner", "x/app/inner/b.go"}, s.Names())
	assert.Equal(t, s.Names(), slices.Sorted(maps.Keys(contents(t, c.Dir))))
	assert.Equal(t, "-rw-r--r-- rewritten", contents(t, c.Dir)["x/app/a.go"])
}

func TestEmptyUndoesAnyDamage(t *testing.T) {
	parent := modtest.New(t, "-- kept/file --\n-- temp/file --\n")
	for _, damage := range []string{"mkdir temp/a; touch temp/a/b; chmod 0 temp/a temp", "rmdir temp", "rmdir temp; ln -s kept temp"} {
		shell(t, parent, damage)
		require.NoError(t, Empty(filepath.Join(parent, "temp")), damage)
		assert.Equal(t, map[string]string{".": "drwx------ "}, contents(t, filepath.Join(parent, "temp")), damage)
	}
	assert.FileExists(t, filepath.Join(parent, "kept", "file"))
}

func TestALogOfTheRunIsNeverFetched(t *testing.T) {
	root := modtest.New(t, "-- run.log --\nwarning\n-- tee.log --\n")
	info, err := os.Stat(filepath.Join(root, "run.log"))
	require.NoError(t, err)
	defer func(original func() []fs.FileInfo) { streams = original }(streams)
	streams = func() []fs.FileInfo { return []fs.FileInfo{info} }

	c := copyOf(t, root, newWatcher())
	assert.Equal(t, []string{".", "go.mod", "tee.log"}, c.snapshot.Names())
	shell(t, root, "echo more >> run.log; echo more >> tee.log")
	shell(t, c.Dir, "rm *.log")
	assert.NoError(t, c.Reset(nil))
	assert.FileExists(t, filepath.Join(c.Dir, "run.log"))
}
