package mutants

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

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
	targets := map[string]bool{}
	for _, pkg := range s.Program.Targets {
		targets[s.Program.Name(pkg.Dir)] = true
	}

	var left []mutant.LeftOut
	for _, name := range files {
		dir := path.Dir(name)
		judged := targets[dir] && s.Program.Files[name] != nil
		if judged || modules.Hidden(name) || config.Covers(s.Exclude, name) {
			continue
		}
		selected := targets[dir] || s.Selects(dir)
		module := modules.Enclosing(filepath.Join(s.Project.Root, dir))
		switch foreign := !slices.Contains(s.Project.Modules, module); {
		case s.changes == nil && foreign:
			if selected && path.Base(name) == "go.mod" {
				left = append(left, mutant.LeftOut{Path: dir, Reason: modules.OtherModule})
			}
		case !strings.HasSuffix(name, ".go") || module == "":
		case foreign:
			left = append(left, mutant.LeftOut{Path: name, Reason: modules.OtherModule})
		case selected:
			left = append(left, mutant.LeftOut{Path: name, Reason: "excluded by build constraints (see --tags)"})
		case s.changes != nil && !strings.HasSuffix(name, "_test.go"):
			left = append(left, mutant.LeftOut{Path: name, Reason: "outside the packages of this run"})
		}
	}
	return left
}
