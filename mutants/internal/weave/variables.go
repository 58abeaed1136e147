package weave

import (
	"fmt"
	"go/ast"
	"go/token"
	"strings"
)

// watchVariables appends a function that hands the file's package-level variables to the
// run time. A run can then record which tests change them; see [Events.ChangedBy].
func (f instrumenter) watchVariables() {
	if !f.weavable() || f.Package.UsesCgo() {
		return
	}
	var calls strings.Builder
	for _, decl := range f.Syntax.Decls {
		vars, ok := decl.(*ast.GenDecl)
		if !ok || vars.Tok != token.VAR {
			continue
		}
		for _, spec := range vars.Specs {
			for _, name := range spec.(*ast.ValueSpec).Names {
				if name.Name != "_" {
					fmt.Fprintf(&calls, "%s.Watch(%d, &%s);", f.woven.name, len(f.woven.variables), name.Name)
					f.woven.variables = append(f.woven.variables, name.Pos())
				}
			}
		}
	}
	if calls.Len() > 0 {
		f.insert(f.Syntax.Decls[len(f.Syntax.Decls)-1].End(), "; func init() {"+calls.String()+"}")
	}
}
