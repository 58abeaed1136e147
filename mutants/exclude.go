package mutants

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/astutil"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/redhanded-go/redhanded/mutants/internal/config"
	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
)

// applyExclusions marks the mutants that exclude-funcs or exclude-calls covers as ignored.
func (s *session) applyExclusions(list []*generate.Mutant) {
	settings := s.Config.Settings
	for _, m := range list {
		file := s.Program.Files[m.Edits[0].File]
		m.Ignored = cmp.Or(m.Ignored, exclusion("exclude-funcs", settings.ExcludeFuncs, file.Package.Name+"."+m.Func))
		if len(settings.ExcludeCalls) > 0 {
			for _, name := range callsAround(file, m) {
				m.Ignored = cmp.Or(m.Ignored, exclusion("exclude-calls", settings.ExcludeCalls, name))
			}
		}
	}
}

// exclusion returns the reason for ignoring a function, or "" if no glob matches its name.
func exclusion(setting string, globs []string, name string) string {
	i := slices.IndexFunc(globs, func(glob string) bool { return config.MatchesFunc(glob, name) })
	if i < 0 {
		return ""
	}
	return fmt.Sprintf("%s has %q", setting, globs[i])
}

// callsAround returns the names of the functions whose call m drops, or whose
// arguments it changes. The body of a function literal is not part of an argument.
func callsAround(file *load.File, m *generate.Mutant) (names []string) {
	edit := m.Edits[0]
	path, _ := astutil.PathEnclosingInterval(file.Syntax, file.Token.Pos(edit.Start), file.Token.Pos(edit.End))
	for _, n := range path {
		switch stmt := n.(type) {
		case *ast.DeferStmt:
			n = stmt.Call
		case *ast.GoStmt:
			n = stmt.Call
		case *ast.ExprStmt:
			n = stmt.X
		case ast.Stmt:
			return names
		}
		if call, ok := n.(*ast.CallExpr); ok {
			if callee := typeutil.Callee(file.Package.Checked().Info, call); callee != nil {
				names = append(names, qualifiedName(callee))
			}
		}
	}
	return names
}

// qualifiedName returns a name such as "os.Remove" or "sync.Mutex.Lock".
func qualifiedName(callee types.Object) string {
	name := callee.Name()
	if fn, ok := callee.(*types.Func); ok && fn.Signature().Recv() != nil {
		receiver := fn.Signature().Recv().Type()
		if pointer, ok := receiver.(*types.Pointer); ok {
			receiver = pointer.Elem()
		}
		if named, ok := types.Unalias(receiver).(*types.Named); ok {
			name = named.Obj().Name() + "." + name
		}
	}
	if callee.Pkg() != nil {
		name = callee.Pkg().Name() + "." + name
	}
	return name
}
