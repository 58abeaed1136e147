package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/internal/tree"
)

// maxSize is the size limit for a mutants.toml or a patch. It allows about 5,000 mutants.
const maxSize = 2 << 20

// Load reads the mutants.toml in root, which is a module or a workspace. It also reads those in the
// directories that ./... matches from root and from each of modules. All paths are absolute.
func Load(root string, modules []string) (*Config, error) {
	files, err := findFiles(root, modules)
	if err != nil {
		return nil, err
	}
	top, err := readDocument(root, FileName)
	if err != nil {
		return nil, err
	}
	config := &Config{Settings: top.Settings, Suites: top.suites(), Rules: top.rules()}
	names := map[string]Entry{}
	for _, file := range slices.Sorted(maps.Keys(files)) {
		doc := top
		if file != FileName {
			if doc, err = readDocument(root, file); err != nil {
				return nil, err
			}
		}
		for i, e := range doc.Mutants {
			at := doc.top().key("mutant").index(i)
			e.Path, e.Line = file, at.line()
			e.Dir, e.Module = path.Dir(file), files[file]
			if first, ok := names[e.Name]; ok {
				return nil, at.key("name").errorf("the name %q is already used at %s:%d: rename one of them",
					e.Name, first.Path, first.Line)
			}
			if err := cmp.Or(e.checkSuites(at, config.Suites), e.checkPaths(at, root)); err != nil {
				return nil, err
			}
			names[e.Name] = e
			config.Entries = append(config.Entries, e)
		}
	}
	return config, nil
}

// LoadSettings reads only the mutants.toml in root, if there is one.
func LoadSettings(root string) (Settings, error) {
	doc, err := readDocument(root, FileName)
	if err != nil {
		return Settings{}, err
	}
	return doc.Settings, nil
}

// findFiles maps each mutants.toml to the directory of its module.
func findFiles(root string, modules []string) (map[string]string, error) {
	files := map[string]string{}
	for _, dir := range slices.Compact(append([]string{root}, modules...)) {
		module, err := filepath.Rel(root, dir)
		if err != nil {
			return nil, err
		}
		module = filepath.ToSlash(module)
		found, err := Walk(root, module, false)
		if err != nil {
			return nil, err
		}
		for _, file := range found {
			if path.Base(file) == FileName {
				files[file] = module
			}
		}
	}
	return files, nil
}

// Walk lists the files in the directories that dir/... matches, and those of nested modules if
// nested is set. dir and the results are slash-separated paths relative to root.
func Walk(root, dir string, nested bool) ([]string, error) {
	entries, err := os.ReadDir(filepath.Join(root, dir))
	if err != nil {
		return nil, err
	}
	var files []string
	for _, entry := range entries {
		name := entry.Name()
		file := path.Join(dir, name)
		if !entry.IsDir() {
			files = append(files, file)
			continue
		}
		if name == "vendor" || name == "testdata" || name[0] == '.' || name[0] == '_' {
			continue
		}
		if _, err := os.Stat(filepath.Join(root, file, "go.mod")); err == nil && !nested {
			continue
		}
		// An unreadable directory, such as a database's, cannot contain a package.
		below, err := Walk(root, file, nested)
		if err != nil && !errors.Is(err, fs.ErrPermission) {
			return nil, err
		}
		files = append(files, below...)
	}
	return files, nil
}

// readDocument reads and checks one file. A root file need not exist.
func readDocument(root, file string) (*document, error) {
	name := filepath.Join(root, file)
	if _, err := os.Lstat(name); file == FileName && errors.Is(err, fs.ErrNotExist) {
		return &document{}, nil
	}
	text, err := readFile(name)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	doc, err := parse(file, text, file == FileName)
	if err != nil {
		return nil, err
	}
	if doc.Baseline != "" && !inside(root, ".", doc.Baseline) {
		return nil, doc.top().key("baseline").errorf("baseline %q leaves the module: give a path within it",
			doc.Baseline)
	}
	return doc, nil
}

func readFile(name string) (string, error) {
	info, err := os.Stat(name)
	switch {
	case err != nil:
		return "", errors.Unwrap(err)
	case !info.Mode().IsRegular():
		return "", errors.New("not a regular file")
	case info.Size() > maxSize:
		return "", fmt.Errorf("larger than the limit of %d MiB: split it up", maxSize>>20)
	}
	data, err := os.ReadFile(name)
	return string(data), err
}

// plain removes a byte order mark and converts CRLF to LF.
func plain(text string) string {
	return strings.ReplaceAll(strings.TrimPrefix(text, "\uFEFF"), "\r\n", "\n")
}

// Reaches reports whether the entry may refer to file, which is relative to root. The file must be
// within root or the entry's module, even after following symbolic links.
func (e Entry) Reaches(root, file string) bool {
	return inside(root, ".", file) || inside(root, e.Module, file)
}

// inside reports whether file is within dir. Both are relative to root.
func inside(root, dir, file string) bool {
	if isAbs(file) {
		return false
	}
	dir, file = filepath.Join(root, dir), filepath.Join(root, file)
	return tree.Within(dir, file) && tree.Within(tree.Resolve(dir), tree.Resolve(file))
}

func isAbs(file string) bool { return path.IsAbs(file) || filepath.IsAbs(file) }
