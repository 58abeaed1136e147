package weave

import (
	"fmt"
	"go/ast"
	"go/token"
	"slices"
	"strings"
)

// addPlainCopy gives a woven function a second body, which has step counters but no
// switch points. A run takes that body unless it is traced or has a mutant in the
// function. Switch points can make a hot loop several times slower.
//
// The wraps in steps are the counters of the woven body.
func (f instrumenter) addPlainCopy(fn *ast.FuncDecl, steps []wrap) {
	body := fn.Body
	source := f.Source(body)
	if f.avoids(body) || strings.Contains(source, "//line ") || strings.Contains(source, "/*line ") {
		return
	}
	assignments, ok := f.keepParameters(body)
	if !ok {
		return
	}
	start := body.Lbrace + 1
	text := f.wrapped(start, body.Rbrace, slices.Concat(steps, assignments, f.renameLabels(body)))
	if fn.Type.Results.NumFields() == 0 {
		text += ";return"
	}
	text = fmt.Sprintf("if !%s.Live[%d] {%s};", f.woven.name, f.woven.functions[fn], text)
	if strings.Contains(text, "\n") {
		text += f.lineDirective(start)
	}
	f.insert(start, text)
}

// renameLabels returns the wraps that keep a copy of body from declaring its labels again.
func (f instrumenter) renameLabels(body *ast.BlockStmt) (wraps []wrap) {
	for n := range ast.Preorder(body) {
		var label *ast.Ident
		switch n := n.(type) {
		case *ast.LabeledStmt:
			label = n.Label
		case *ast.BranchStmt:
			label = n.Label
		}
		if label != nil {
			wraps = append(wraps, wrap{from: label.Pos(), to: label.Pos(), before: f.woven.name + "_"})
		}
	}
	return wraps
}

// keepParameters returns the wraps that let the statements of body stand in an inner block.
// There, "n, err := f()" would declare another err instead of setting the result of that
// name. So it becomes "n, tmp := f(); err = tmp". That is right only for a call, whose
// results have types of their own.
func (f instrumenter) keepParameters(body *ast.BlockStmt) (wraps []wrap, ok bool) {
	for assign, name := range f.redeclaredParameters(body) {
		if _, isCall := assign.Rhs[0].(*ast.CallExpr); !isCall || len(assign.Rhs) > 1 {
			return nil, false
		}
		prefix := fmt.Sprintf("%s%d_", f.woven.name, f.Offset(name.Pos()))
		wraps = append(wraps,
			wrap{from: name.Pos(), to: name.Pos(), before: prefix},
			wrap{from: assign.End(), to: assign.End(), before: ";" + name.Name + " = " + prefix + name.Name})
	}
	return wraps, true
}

func (f *file) lineDirective(pos token.Pos) string {
	at := f.Token.Position(pos)
	return fmt.Sprintf("/*line :%d:%d*/", at.Line, max(at.Column, 1))
}
