package mutants

import (
	"context"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/internal/config"
	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/tree"
)

// A LineRange selects some lines of a Go file.
type LineRange struct {
	// File is absolute, or relative to Options.Dir.
	File string
	// First and Last start at 1. Both are zero for the whole file.
	First, Last int
}

// rangesByDir returns s.Lines by directory, with files and directories named from the root.
func (s *session) rangesByDir() map[string][]LineRange {
	ranges := map[string][]LineRange{}
	for _, r := range s.Lines {
		if !filepath.IsAbs(r.File) {
			r.File = filepath.Join(s.Project.Dir, r.File)
		}
		dir, _ := filepath.Rel(s.Project.Root, tree.Resolve(filepath.Dir(r.File)))
		dir = filepath.ToSlash(dir)
		r.File = path.Join(dir, filepath.Base(r.File))
		ranges[dir] = append(ranges[dir], r)
	}
	return ranges
}

// narrow removes the mutants that Funcs or Lines do not select. A range of lines
// selects the mutants that begin in it.
func (s *session) narrow(list []*generate.Mutant) []*generate.Mutant {
	ranges := s.rangesByDir()
	return slices.DeleteFunc(slices.Clone(list), func(m *generate.Mutant) bool {
		edit := m.Edits[0]
		name, line := m.Func, 0
		if file := s.Program.Files[edit.File]; file != nil {
			name = file.Package.Name + "." + m.Func
			line = file.Line(file.Token.Pos(edit.Start))
		}
		inFunc := func(glob string) bool { return m.Func != "" && config.MatchesFunc(glob, name) }
		inRange := func(r LineRange) bool {
			return r.File == edit.File && (r.Last == 0 || r.First <= line && line <= r.Last)
		}
		inDir := ranges[path.Dir(edit.File)]
		stale := m.Named != nil && m.Named.Stale != "" // it has no place in the code
		return len(s.Funcs) > 0 && !slices.ContainsFunc(s.Funcs, inFunc) ||
			len(inDir) > 0 && !stale && !slices.ContainsFunc(inDir, inRange)
	})
}

// shortHash matches the start of a generated mutant's ID.
var shortHash = regexp.MustCompile(`^[0-9a-f]{1,11}$`)

// expandIDs replaces each prefix in s.IDs, and in s.SurvivorsOf, with the one ID that
// it begins. It leaves a text that begins no ID as it is.
func (s *session) expandIDs(ctx context.Context) error {
	s.IDs = slices.Clone(s.IDs)
	for i, prefix := range s.IDs {
		found, err := s.idsWithPrefix(ctx, prefix)
		switch {
		case err != nil:
			return err
		case len(found) == 0:
			continue
		case len(found) > 1:
			some := strings.Join(found[:min(len(found), 5)], ", ")
			return usagef("%q begins the IDs of %d mutants, such as %s: give more of the ID", prefix, len(found), some)
		}
		s.IDs[i] = found[0]
		if s.SurvivorsOf != nil {
			s.SurvivorsOf = new(*s.SurvivorsOf)
			s.SurvivorsOf.Outcomes = slices.Clone(s.SurvivorsOf.Outcomes)
			for j, o := range s.SurvivorsOf.Outcomes {
				if o.ID == prefix {
					s.SurvivorsOf.Outcomes[j].ID = found[0]
				}
			}
		}
	}
	return nil
}

// idsWithPrefix returns the IDs that begin with prefix. A whole name wins over longer names.
func (s *session) idsWithPrefix(ctx context.Context, prefix string) (ids []string, err error) {
	for _, entry := range s.Config.Entries {
		if entry.Name == prefix {
			return []string{prefix}, nil
		}
		if prefix != "" && strings.HasPrefix(entry.Name, prefix) {
			ids = append(ids, entry.Name)
		}
	}
	if !shortHash.MatchString(prefix) {
		return ids, nil
	}
	generated, err := s.generated(ctx, map[string]bool{prefix: true}, nil)
	for _, m := range generated {
		ids = append(ids, m.ID)
	}
	return ids, err
}
