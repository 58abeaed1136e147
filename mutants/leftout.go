package mutants

import (
	"path"
	"path/filepath"
	"slices"

	"github.com/redhanded-go/redhanded/mutants/internal/config"
	"github.com/redhanded-go/redhanded/mutants/internal/modules"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// leftOut returns the code that the run does not judge, although a reader of
// its report might assume that it does. With Since, that is each changed Go
// file that is not mutated. Otherwise it is the nested modules and the files
// that build constraints exclude, in the selected directories.
func (s *session) leftOut() []mutant.LeftOut {
	if s.Only == Named || len(s.IDs) > 0 || s.SurvivorsOf != nil {
		return nil
	}
	var files []string
	if s.changes != nil {
		files = slices.Concat(s.changes.Existing(), s.changes.Outside)
	} else {
		files = modules.Files(s.Project.Root)
	}
	left := slices.Clone(s.unjudgedTests)
	targets := s.targetDirs()
	reasons := map[string]string{} // by directory
	for _, name := range files {
		dir := path.Dir(name)
		judged := s.Program.Files[name] != nil && (targets[dir] || s.Program.Files[name].IsTest())
		if judged || modules.Hidden(name) || config.Covers(s.Exclude, name) {
			continue
		}
		reason, known := reasons[dir]
		if !known {
			reason = s.reasonToLeaveOut(dir, targets[dir] || s.Selects(dir))
			reasons[dir] = reason
		}
		switch {
		case reason == modules.OtherModule && s.changes == nil:
			// Name the module instead of each of its files.
			if path.Base(name) == "go.mod" {
				left = append(left, mutant.LeftOut{Path: dir, Reason: reason})
			}
		case reason != "" && path.Ext(name) == ".go":
			left = append(left, mutant.LeftOut{Path: name, Reason: reason})
		}
	}
	return left
}

// reasonToLeaveOut says why a Go file in dir is not part of the run. It returns
// "" if nobody would expect it to be. selected reports whether the patterns
// match dir.
func (s *session) reasonToLeaveOut(dir string, selected bool) string {
	if !selected && s.changes == nil {
		return ""
	}
	switch module := modules.Enclosing(filepath.Join(s.Project.Root, dir)); {
	case module == "":
		return ""
	case !slices.Contains(s.Project.Modules, module):
		return modules.OtherModule
	case selected:
		return "excluded by build constraints (see --tags)"
	}
	return "outside the packages of this run"
}
