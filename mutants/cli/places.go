package cli

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/redhanded-go/redhanded/mutants"
	"github.com/redhanded-go/redhanded/mutants/internal/tree"
)

// place matches an argument such as fee.go, fee.go:7 or fee.go:7-20.
var place = regexp.MustCompile(`^(.*\.go)(?::(.*))?$`)

// splitPlaces separates the arguments that name Go files from the package patterns,
// and adds the packages of those files to the patterns. The arguments start at dir.
func splitPlaces(dir string, args []string) (packages []string, ranges []mutants.LineRange, err error) {
	for _, arg := range args {
		parts := place.FindStringSubmatch(arg)
		if parts == nil {
			packages = append(packages, arg)
			continue
		}
		file := parts[1]
		if !filepath.IsAbs(file) {
			if file, err = filepath.Abs(filepath.Join(dir, file)); err != nil {
				return nil, nil, err
			}
		}
		info, err := os.Stat(file)
		hasLines := arg != parts[1]
		first, _, _ := strings.Cut(arg, "/")
		switch {
		case !hasLines && (err == nil && info.IsDir() || err != nil && first != arg && isDomain(first)):
			packages = append(packages, arg) // a package whose name ends in .go
			continue
		case err != nil:
			return nil, nil, usagef("%s: %w", arg, err)
		case strings.HasSuffix(file, "_test.go"):
			return nil, nil, usagef("%s is a test file, and has no mutants: name the code that it tests", parts[1])
		}
		r := mutants.LineRange{File: file}
		if hasLines {
			if r.First, r.Last = parseLines(parts[2]); r.First < 1 || r.Last < r.First {
				return nil, nil, usagef("%s: give the lines as FILE:7 or FILE:7-20", arg)
			}
		}
		if text, err := os.ReadFile(file); err == nil && r.First > bytes.Count(text, []byte("\n"))+1 {
			return nil, nil, usagef("%s: the file ends before line %d", arg, r.First)
		}
		ranges = append(ranges, r)
		if pkg := tree.Resolve(filepath.Dir(file)); !slices.Contains(packages, pkg) {
			packages = append(packages, pkg)
		}
	}
	return packages, ranges, nil
}

// isDomain reports whether the first element of a path looks like that of an import path.
func isDomain(element string) bool { return strings.Index(element, ".") > 0 }

// parseLines reads "7" or "7-20". It returns 0 in place of anything that is not a number.
func parseLines(text string) (first, last int) {
	from, to, isRange := strings.Cut(text, "-")
	if !isRange {
		to = from
	}
	first, _ = strconv.Atoi(from)
	last, _ = strconv.Atoi(to)
	return first, last
}
