package history

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A testFile holds the hash of a test file, and of each test in it by name.
type testFile struct {
	Hash  string
	Tests map[string]string
}

// A Test is a top-level test, example or fuzz target.
type Test struct {
	// Dir is a slash-separated path relative to the root.
	Dir, Name string
}

// ChangedTests returns the tests that are new or have changed since the last run. If
// there are none, it returns all tests of the test files that have changed, because a
// new case may be in a table outside any function.
func (r *Record) ChangedTests() []Test {
	if r.tests == nil {
		return nil
	}
	var changed, inChangedFiles []Test
	now := scanTests(r.root, r.tests)
	for _, name := range slices.Sorted(maps.Keys(now)) {
		file, old := now[name], r.tests[name]
		if file.Hash == old.Hash {
			continue
		}
		for _, test := range slices.Sorted(maps.Keys(file.Tests)) {
			inChangedFiles = append(inChangedFiles, Test{path.Dir(name), test})
			if file.Tests[test] != old.Tests[test] {
				changed = append(changed, Test{path.Dir(name), test})
			}
		}
	}
	if len(changed) == 0 {
		return inChangedFiles
	}
	return changed
}

// scanTests reads the test files below root. It parses only those that differ from known.
func scanTests(root string, known map[string]testFile) map[string]testFile {
	files := map[string]testFile{}
	_ = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir() && name != "." && skippedDir.MatchString(entry.Name()):
			return fs.SkipDir
		case entry.Type().IsRegular() && strings.HasSuffix(name, "_test.go"):
			data, _ := os.ReadFile(filepath.Join(root, filepath.FromSlash(name)))
			file := known[name]
			if sum := hash(data); sum != file.Hash {
				file = testFile{sum, hashTests(data)}
			}
			files[name] = file
		}
		return nil
	})
	return files
}

var (
	skippedDir = regexp.MustCompile(`^([._].*|testdata|vendor|node_modules)$`)
	testName   = regexp.MustCompile(`^(Test|Example|Fuzz)`)
)

func hashTests(source []byte) map[string]string {
	file, err := parser.ParseFile(token.NewFileSet(), "", source, parser.SkipObjectResolution)
	if err != nil {
		return nil
	}
	tests := map[string]string{}
	for _, decl := range file.Decls {
		fn, ok := decl.(*ast.FuncDecl)
		if ok && fn.Recv == nil && testName.MatchString(fn.Name.Name) && fn.Name.Name != "TestMain" {
			tests[fn.Name.Name] = hash(source[fn.Pos()-file.FileStart : fn.End()-file.FileStart])
		}
	}
	return tests
}
