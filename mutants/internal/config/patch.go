package config

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sourcegraph/go-diff/diff"
)

// A FilePatch is the part of a patch that changes one file.
type FilePatch struct {
	// Name is the file as the patch gives it.
	Name string
	// Files lists the existing files that Name can mean, the likeliest first. They are
	// slash-separated paths relative to the root.
	Files []string
	Hunks []*diff.Hunk
}

// ReadPatch reads the entry's patch.
func (e Entry) ReadPatch(root string) ([]FilePatch, error) {
	patches, err := e.readPatch(root)
	if err != nil {
		return nil, fmt.Errorf("patch %q of %s: %w", e.Patch, e.Name, err)
	}
	return patches, nil
}

func (e Entry) readPatch(root string) ([]FilePatch, error) {
	const advice = "write it with git diff"
	text, err := readFile(filepath.Join(root, e.Dir, e.Patch))
	if err != nil {
		return nil, err
	}
	extracted := extractDiff(plain(text))
	if extracted == "" {
		return nil, whyNoDiff(text)
	}
	diffs, err := diff.ParseMultiFileDiff([]byte(extracted))
	if err != nil {
		return nil, fmt.Errorf("its diff is broken (%w): %s", err, advice)
	}
	var patches []FilePatch
	for _, d := range diffs {
		if d.OrigName == "/dev/null" || d.NewName == "/dev/null" || slices.ContainsFunc(d.Extended, movesOrIsBinary) {
			return nil, errors.New(
				"it adds, removes or renames a file, or changes a binary one: keep it to the text of existing files")
		}
		if len(d.Hunks) == 0 {
			continue
		}
		files, err := e.filesFor(root, d.NewName)
		if err != nil {
			return nil, err
		}
		patches = append(patches, FilePatch{strings.TrimPrefix(d.NewName, "b/"), files, d.Hunks})
	}
	if patches == nil {
		return nil, errors.New("its diff has no hunk: " + advice)
	}
	return patches, nil
}

func movesOrIsBinary(header string) bool {
	word, _, _ := strings.Cut(header, " ")
	return word == "rename" || word == "copy" || word == "Binary" || word == "GIT"
}

// filesFor returns the files that a name in a diff can mean. The name may be relative to the
// entry's directory, the module, the root, or a repository that contains the root.
func (e Entry) filesFor(root, name string) ([]string, error) {
	leaves := fmt.Errorf("it changes %q, which leaves the module: keep it to files within", name)
	rest := strings.TrimPrefix(name, "b/")
	if isAbs(rest) || !e.Reaches(root, path.Join(e.Dir, rest)) {
		return nil, leaves
	}
	var files []string
	for more := true; more; _, rest, more = strings.Cut(rest, "/") {
		for _, dir := range []string{e.Dir, e.Module, "."} {
			file := path.Join(dir, rest)
			if info, err := os.Stat(filepath.Join(root, file)); err == nil && info.Mode().IsRegular() &&
				e.Reaches(root, file) && !slices.Contains(files, file) {
				files = append(files, file)
			}
		}
		// Stop at the first match, because a shorter name would mean a different file.
		if files != nil {
			break
		}
	}
	return files, nil
}
