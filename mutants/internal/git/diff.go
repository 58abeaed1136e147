package git

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/internal/tree"
)

// diff returns the hunks of each file in after. Git finds the renames and hunks.
// It runs on copies outside the repository and without the user's settings,
// because many settings change a diff. The copies are named by number, so that
// git quotes no name.
func diff(ctx context.Context, before, after map[string][]byte) (map[string][]hunk, error) {
	if len(after) == 0 {
		return nil, nil
	}
	scratch, err := tree.NewScratch("diff")
	if err != nil {
		return nil, err
	}
	defer scratch.Close()
	dir := scratch.Dir

	names := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(names)
	names = slices.Compact(names)
	for side, texts := range map[string]map[string][]byte{"before": before, "after": after} {
		if err := writeNumbered(filepath.Join(dir, side), names, texts); err != nil {
			return nil, err
		}
	}

	cmd := exec.CommandContext(ctx, "git", "diff", "--no-index", "--text", "--unified=0",
		"--find-renames", "-l0", "--irreversible-delete", "before", "after")
	cmd.Dir = dir
	cmd.Env = append(
		slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "GIT_") }),
		"HOME="+dir, "XDG_CONFIG_HOME="+dir, "GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1",
		"GIT_DIR=none") // in case the temporary directory is inside a repository
	out, err := output(ctx, cmd)
	if err != nil && (!answeredNo(err) || len(out) == 0) {
		return nil, err
	}
	return parseHunks(string(out), names)
}

func writeNumbered(dir string, names []string, texts map[string][]byte) error {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	for i, name := range names {
		if text, ok := texts[name]; ok {
			if err := os.WriteFile(filepath.Join(dir, strconv.Itoa(i)), text, 0o600); err != nil {
				return err
			}
		}
	}
	return nil
}

// No line of a file can match these, because git puts "+" or "-" before each such line.
var (
	fileHeader = regexp.MustCompile(`^diff --git .*\D(\d+)\n`)
	hunkHeader = regexp.MustCompile(`^@@ \S+ \+(\d+)(?:,(\d+))? @@`)
)

func parseHunks(patch string, names []string) (map[string][]hunk, error) {
	hunks := map[string][]hunk{}
	var file string
	for line := range strings.Lines(patch) {
		if match := fileHeader.FindStringSubmatch(line); match != nil {
			i, err := strconv.Atoi(match[1])
			if err != nil || i >= len(names) {
				return nil, fmt.Errorf("git diff names a file that it was not given: %q", line)
			}
			file = names[i]
		} else if match := hunkHeader.FindStringSubmatch(line); match != nil {
			// The pattern admits only digits, and they count lines of a file.
			first, _ := strconv.Atoi(match[1])
			count, _ := strconv.Atoi(cmp.Or(match[2], "1"))
			if count == 0 {
				first++ // git names the line before a deletion
			}
			hunks[file] = append(hunks[file], hunk{first, first + count - 1})
		}
	}
	return hunks, nil
}
