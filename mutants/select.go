package mutants

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/redhanded-go/redhanded/mutants/internal/config"
	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/git"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/workspace"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// mutants returns the mutants that the options select, in the order of a result.
func (s *session) mutants(ctx context.Context) (list []*generate.Mutant, err error) {
	if err := s.expandIDs(ctx); err != nil {
		return nil, err
	}
	ids := s.wantedIDs()
	if s.Only != Generated || len(s.IDs) > 0 {
		if list, err = s.named(ids); err != nil {
			return nil, err
		}
	}
	if ids == nil && s.Only != Named || len(list) < len(ids) {
		generated, err := s.generated(ctx, ids, s.changes)
		if err != nil {
			return nil, err
		}
		for _, m := range generated {
			if ids == nil || ids[m.ID] { // a name such as "add" is no prefix
				list = append(list, m)
			}
		}
	}
	for _, id := range s.IDs {
		if s.SurvivorsOf == nil && !slices.ContainsFunc(list, func(m *generate.Mutant) bool { return m.ID == id }) {
			patterns := strings.Join(s.Patterns(), " ")
			return nil, usagef("there is no mutant %q in %s: mutate list shows those that there are", id, patterns)
		}
	}
	list = s.narrow(list)
	for _, m := range s.Extra {
		if err := s.readSources(m); err != nil {
			return nil, err
		}
		extra := &generate.Mutant{Mutant: m}
		if f := s.Program.Files[m.Edits[0].File]; f != nil {
			ignores := generate.ReadIgnores(f, s.known, func(string) {})
			extra.Ignored = ignores.Reason(m.Operator, f.Token.Pos(m.Edits[0].Start))
		}
		list = append(list, extra)
	}
	return sorted(list), nil
}

// sorted sorts list in the order of a result, and returns it.
func sorted(list []*generate.Mutant) []*generate.Mutant {
	slices.SortFunc(list, func(a, b *generate.Mutant) int { return mutant.Compare(a.Mutant, b.Mutant) })
	return list
}

// targetDirs returns the set of directories of the packages to mutate.
func (s *session) targetDirs() map[string]bool {
	dirs := map[string]bool{}
	for _, pkg := range s.Program.Targets {
		dirs[s.Program.Name(pkg.Dir)] = true
	}
	return dirs
}

// wantedIDs returns the set of IDs that the options select, or nil if they do
// not select by ID.
func (s *session) wantedIDs() map[string]bool {
	if len(s.IDs) == 0 && s.SurvivorsOf == nil {
		return nil
	}
	ids := map[string]bool{}
	if s.SurvivorsOf == nil {
		for _, id := range s.IDs {
			ids[id] = true
		}
		return ids
	}
	for _, o := range s.SurvivorsOf.Outcomes {
		if o.Status.Missed() && (len(s.IDs) == 0 || slices.Contains(s.IDs, o.ID)) {
			ids[o.ID] = true
		}
	}
	return ids
}

// generated returns generated mutants. If ids or changes is not nil, it returns
// only the mutants with those IDs, or on those lines.
func (s *session) generated(
	ctx context.Context, ids map[string]bool, changes *git.Changes,
) ([]*generate.Mutant, error) {
	req := generate.Request{
		Operators: s.operators, Known: s.known, IDs: ids,
		Wants: func(file string, first, last int) bool {
			return changes == nil || changes.Touches(file, first, last)
		},
		Takes: func(file string) bool {
			parts := strings.Split(file, "/")
			vendored := slices.Contains(parts[:max(len(parts)-2, 0)], "vendor")
			if vendored || slices.Contains(parts, "testdata") || config.Covers(s.Exclude, file) {
				return false
			}
			return changes == nil || changes.Touches(file, 0, s.Program.Files[file].Token.LineCount()+1)
		},
	}
	targets := slices.DeleteFunc(slices.Clone(s.Program.Targets), func(pkg *load.Package) bool {
		return !slices.ContainsFunc(pkg.Files, func(f *load.File) bool { return req.Takes(f.Name) })
	})
	// choice identifies the list in the cache. It is empty if the list cannot be cached.
	var choice string
	if len(s.Custom) == 0 && s.changes == nil {
		settings := s.Config.Settings
		choice = fmt.Sprintf("%q %q %q %q %v %v %#v",
			s.Operators, s.Exclude, settings.ExcludeFuncs, settings.ExcludeCalls, ids == nil, ids, s.Config.Rules)
	}
	list, err := s.cachedOrGenerated(ctx, choice, targets, req)
	if errors.Is(err, generate.ErrRefused) {
		return nil, workspace.Usage(err)
	}
	if err == nil && ids == nil {
		s.warnOfIdleRules(list)
	}
	for _, m := range list {
		s.sources[m.Edits[0].File] = s.Program.Files[m.Edits[0].File].Text
	}
	return list, err
}

// cachedOrGenerated returns the cache's list of mutants if it is valid, and otherwise generates them.
func (s *session) cachedOrGenerated(
	ctx context.Context, choice string, targets []*load.Package, req generate.Request,
) (_ []*generate.Mutant, err error) {
	list, ok := s.verdicts.List(choice)
	if ok {
		for _, warning := range list.Warnings {
			s.warn(warning)
		}
		return list.Mutants, nil
	}
	if err := generate.CheckLimits(targets, req); err != nil {
		return nil, err
	}
	if err := s.Program.Check(targets); err != nil {
		return nil, err
	}
	var mu sync.Mutex
	req.Warn = func(warning string) {
		mu.Lock()
		defer mu.Unlock()
		list.Warnings = append(list.Warnings, warning)
		s.warn(warning)
	}
	if list.Mutants, err = generate.Generate(ctx, targets, req); err == nil {
		s.applyExclusions(list.Mutants)
		s.findUnkillable(list.Mutants)
		s.verdicts.StoreList(choice, list)
	}
	return list.Mutants, err
}

// readSources reads the files that an extra mutant edits, and checks that the edits fit.
func (s *session) readSources(m mutant.Mutant) error {
	if len(m.Edits) == 0 {
		return usagef("the mutant %q has no edit", m.ID)
	}
	for _, e := range m.Edits {
		data, err := os.ReadFile(s.Pool.Workers[0].Path(filepath.Join(s.Project.Root, filepath.FromSlash(e.File))))
		if err != nil || !filepath.IsLocal(e.File) || e.Start < 0 || e.Start > e.End || e.End > len(data) {
			return usagef("the mutant %q has an edit that does not fit %s", m.ID, e.File)
		}
		s.sources[e.File] = string(data)
	}
	return nil
}

// shard returns the mutants of the selected shard. It assigns them round-robin,
// so that every shard gets its share of each slow package.
func (s *session) shard(list []*generate.Mutant) ([]*generate.Mutant, *mutant.Shard) {
	if s.Shards == 0 {
		return list, nil
	}
	hash := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(s.Program.Files)) {
		if f := s.Program.Files[name]; f.Package.Mutable {
			fmt.Fprintf(hash, "%q %x\n", name, sha256.Sum256([]byte(f.Text)))
		}
	}
	var taken []*generate.Mutant
	for i, m := range list {
		fmt.Fprintf(hash, "%q %#v\n", m.ID, m.Edits)
		if i%s.Shards == s.Shard {
			taken = append(taken, m)
		}
	}
	return taken, &mutant.Shard{Index: s.Shard, Count: s.Shards, Sources: fmt.Sprintf("%x", hash.Sum(nil))}
}
