package evidence

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

// hashes has a hash of each file's kind and contents, by name.
type hashes map[string][sha256.Size]byte

func (g *gatherer) hashTree(ctx context.Context) (hashes, error) {
	names, err := g.base.List(ctx)
	if err != nil {
		return nil, err
	}
	all, reports := hashes{}, g.reports()
	visit := func(file string, entry fs.DirEntry, err error) error {
		var info fs.FileInfo
		if err == nil {
			info, err = entry.Info()
		}
		name, _ := filepath.Rel(g.project.Root, file)
		switch name = filepath.ToSlash(name); {
		case err == nil && entry.Name() == ".git" && entry.IsDir():
			return fs.SkipDir
		case err == nil && !entry.IsDir() && entry.Name() != ".git" && !isReport(name, info, reports):
			all[name], err = hashFile(file, info.Mode())
		}
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ENOTDIR) {
			return ctx.Err()
		}
		return cmp.Or(err, ctx.Err())
	}
	names = slices.Concat(names, g.changed)
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if err := filepath.WalkDir(g.path(name), visit); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func hashFile(file string, mode fs.FileMode) (sum [sha256.Size]byte, err error) {
	hash := sha256.New()
	fmt.Fprintln(hash, mode&(fs.ModeType|0o100))
	if mode.IsRegular() {
		var f *os.File
		if f, err = os.Open(file); err != nil {
			return sum, err
		}
		defer f.Close()
		_, err = io.Copy(hash, f)
	} else if target, err := os.Readlink(file); err == nil {
		fmt.Fprint(hash, target)
	}
	return [sha256.Size]byte(hash.Sum(nil)), err
}

func (h hashes) sum() string {
	hash := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(h)) {
		fmt.Fprintf(hash, "%q %x\n", name, h[name])
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

func (h hashes) differences(other hashes) []string {
	both := maps.Clone(h)
	maps.Copy(both, other)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(both)), func(name string) bool { return h[name] == other[name] })
}
