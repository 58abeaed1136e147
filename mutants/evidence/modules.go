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

// addRequirements lets the module in the folder base build tests that have the
// given imports, as the one in head does. A vendored module is left as it is,
// and its tests that need more do not build.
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
	if string(mods[0])+string(sums[0]) == string(mods[1])+string(sums[1]) || exists(filepath.Join(base, "vendor", "modules.txt")) {
		return nil
	}
	mod := mods[1] // for a module that is new
	if mods[0] != nil {
		var err error
		if mod, err = withRequirements(mods[0], mods[1], imports); err != nil {
			return err
		}
	}
	// Either may be a link, which must not be written through.
	replace := func(name string, data []byte) error {
		return cmp.Or(tree.Remove(filepath.Join(base, name)), os.WriteFile(filepath.Join(base, name), data, 0o644))
	}
	return cmp.Or(os.MkdirAll(base, 0o755), replace("go.mod", mod), replace("go.sum", slices.Concat(sums[0], []byte("\n"), sums[1])))
}

// withRequirements returns the base's go.mod with the head's new requirements,
// if an import needs one. Every module that the base has keeps its code, since
// another version can be the fix.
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
	// A new package of a module that the base has can need new modules too.
	imported := func(r *modfile.Require) bool {
		return slices.ContainsFunc(imports, func(path string) bool { return strings.HasPrefix(path+"/", r.Mod.Path+"/") })
	}
	if !slices.ContainsFunc(head.Require, imported) || !slices.ContainsFunc(head.Require, func(r *modfile.Require) bool { return had[r.Mod.Path] == "" }) {
		return baseText, nil
	}
	for _, r := range head.Require {
		code := replacement(head, r.Mod)
		if old := had[r.Mod.Path]; old != "" && semver.Compare(old, r.Mod.Version) >= 0 {
			continue
		} else if old != "" {
			// A new module may ask for the higher version, and the go command
			// would insist on it. So that version gets the old one's code.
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

// replacement returns where a go.mod has the code of a module come from.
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
