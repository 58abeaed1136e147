package modules

import (
	"crypto/sha256"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/triage"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// OtherModule is the reason for leaving out code that belongs to a module
// outside the run.
const OtherModule = "in another module (see --all-modules)"

// Prefix returns the slash-separated path from root to a directory below it.
func Prefix(root, dir string) string {
	rel, _ := filepath.Rel(root, dir) // both paths are absolute
	return filepath.ToSlash(rel)
}

// Join combines the results of modules into one result, whose paths are
// relative to root. It does not change its arguments.
func Join(root string, results []*mutant.Result) *mutant.Result {
	joined := &mutant.Result{Root: root, Sources: map[string]string{}}
	ran := map[string]bool{}
	for _, r := range results {
		ran[r.Root] = true
	}
	var errs []string
	var excluded []mutant.Test
	named := map[mutant.LeftOut]bool{}
	shardHash := sha256.New()
	for _, r := range results {
		module := prefix(Prefix(root, r.Root))
		for file, text := range r.Sources {
			joined.Sources[module.file(file)] = text
		}
		for _, o := range r.Outcomes {
			joined.Outcomes = append(joined.Outcomes, module.outcome(o))
		}
		for _, left := range r.LeftOut {
			left.Path = module.file(left.Path)
			judgedElsewhere := left.Reason == OtherModule && ran[Enclosing(filepath.Join(root, left.Path))]
			if !judgedElsewhere && !named[left] {
				named[left] = true
				joined.LeftOut = append(joined.LeftOut, left)
			}
		}
		if r.Error != "" {
			errs = append(errs, fmt.Sprintf("in the module %s: %s", module, r.Error))
		}
		if r.Shard != nil {
			fmt.Fprintf(shardHash, "%q %s\n", module, r.Shard.Sources)
			joined.Shard = new(*r.Shard)
			joined.Shard.Sources = fmt.Sprintf("%x", shardHash.Sum(nil))
		}
		joined.FlakyTests = append(joined.FlakyTests, module.tests(r.FlakyTests)...)
		joined.Tests = append(joined.Tests, module.tests(r.Tests)...)
		for test, d := range r.Durations {
			if joined.Durations == nil {
				joined.Durations = map[mutant.Test]time.Duration{}
			}
			test.File = module.file(test.File)
			joined.Durations[test] = d
		}
		if r.Matrix != nil {
			excluded = append(excluded, module.tests(r.Matrix.Excluded)...)
		}
		joined.Elapsed += r.Elapsed
		joined.Audited += r.Audited
	}
	if len(results) > 0 && !slices.ContainsFunc(results, func(r *mutant.Result) bool { return r.Matrix == nil }) {
		joined.Matrix = &mutant.Matrix{Excluded: excluded}
	}
	joined.Error = strings.Join(errs, "\n")
	slices.SortFunc(joined.Outcomes, func(a, b mutant.Outcome) int { return mutant.Compare(a.Mutant, b.Mutant) })
	triage.Rank(joined)
	return joined
}

// A prefix is the path from the root to a module. Its methods return copies of
// their arguments in which file names start at the root.
type prefix string

func (p prefix) file(name string) string {
	if name == "" {
		return ""
	}
	return path.Join(string(p), name)
}

func (p prefix) tests(tests []mutant.Test) []mutant.Test {
	tests = slices.Clone(tests)
	for i := range tests {
		tests[i].File = p.file(tests[i].File)
	}
	return tests
}

func (p prefix) outcome(o mutant.Outcome) mutant.Outcome {
	o.Edits = slices.Clone(o.Edits)
	for i := range o.Edits {
		o.Edits[i].File = p.file(o.Edits[i].File)
	}
	if o.Named != nil {
		o.Named = new(*o.Named)
		o.Named.File = p.file(o.Named.File)
	}
	o.KilledBy = p.tests(o.KilledBy)
	o.CoveredBy = p.tests(o.CoveredBy)
	if o.Row != nil {
		o.Row = &mutant.Row{Killers: p.tests(o.Row.Killers), Unknown: p.tests(o.Row.Unknown)}
	}
	return o
}
