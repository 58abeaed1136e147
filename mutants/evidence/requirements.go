package evidence

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"

	"github.com/redhanded-go/redhanded/mutants/internal/tree"
)

// addRequirements edits the module in the directory base so that it can build
// tests with the given imports, as the module in the directory head can. It does
// not edit a vendored module, whose tests may therefore fail to build.
func addRequirements(head, base string, imports []string) error {
	var mods, sums [2][]byte
	for i, dir := range []string{base, head} {
		var err error
		if sums[i], err = os.ReadFile(filepath.Join(dir, "go.sum")); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if mods[i], err = os.ReadFile(filepath.Join(dir, "go.mod")); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	_, notVendored := os.Lstat(filepath.Join(base, "vendor", "modules.txt"))
	if string(mods[0])+string(sums[0]) == string(mods[1])+string(sums[1]) || notVendored == nil {
		return nil
	}
	mod := mods[1] // A module that the base lacks gets the head's file.
	if mods[0] != nil {
		var err error
		if mod, err = withRequirements(mods[0], mods[1], imports); err != nil {
			return err
		}
	}
	// Remove each file first, because it may be a link to a file outside the copy.
	replace := func(name string, data []byte) error {
		return cmp.Or(tree.Remove(filepath.Join(base, name)), os.WriteFile(filepath.Join(base, name), data, 0o644))
	}
	sum := slices.Concat(sums[0], []byte("\n"), sums[1])
	return cmp.Or(os.MkdirAll(base, 0o755), replace("go.mod", mod), replace("go.sum", sum))
}

// withRequirements returns the base's go.mod with the head's new requirements,
// if an import needs one. Each module that the base requires keeps its code,
// because a different version may be the fix.
func withRequirements(baseText, headText []byte, imports []string) ([]byte, error) {
	base, err1 := modfile.Parse("go.mod", baseText, nil)
	head, err2 := modfile.Parse("go.mod", headText, nil)
	if err := cmp.Or(err1, err2); err != nil {
		return nil, err
	}
	had := map[string]string{}
	for _, r := range base.Require {
		had[r.Mod.Path] = r.Mod.Version
	}
	// Importing a new package of an old module can also need new modules.
	imported := func(r *modfile.Require) bool {
		return slices.ContainsFunc(imports, func(path string) bool {
			return strings.HasPrefix(path+"/", r.Mod.Path+"/")
		})
	}
	isNew := func(r *modfile.Require) bool { return had[r.Mod.Path] == "" }
	if !slices.ContainsFunc(head.Require, imported) || !slices.ContainsFunc(head.Require, isNew) {
		return baseText, nil
	}
	for _, r := range head.Require {
		code := replacement(head, r.Mod)
		if old := had[r.Mod.Path]; old != "" && semver.Compare(old, r.Mod.Version) >= 0 {
			continue
		} else if old != "" {
			// A new module may require the higher version, and the go command would
			// insist on it. So the higher version is replaced with the old version's code.
			code = replacement(base, module.Version{Path: r.Mod.Path, Version: old})
		}
		err := base.AddRequire(r.Mod.Path, r.Mod.Version)
		if err == nil && code != replacement(base, r.Mod) {
			err = base.AddReplace(r.Mod.Path, r.Mod.Version, code.Path, code.Version)
		}
		if err != nil {
			return nil, err
		}
	}
	return base.Format()
}

// replacement returns what the replace directives of f substitute for m, or else m.
func replacement(f *modfile.File, m module.Version) module.Version {
	code := m
	for _, r := range f.Replace {
		if r.Old == m {
			return r.New
		} else if r.Old.Path == m.Path && r.Old.Version == "" {
			code = r.New
		}
	}
	return code
}
