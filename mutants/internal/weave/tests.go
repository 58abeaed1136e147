package weave

import (
	"fmt"
	"go/ast"
	"go/types"
	"path"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/internal/load"
)

// markTests makes each test of a suite tell the run time when it starts and ends.
// It marks all of the tests or none, since the work of an unmarked test would be
// credited to another one.
func (w *Woven) markTests(suite *load.Suite) {
	if slices.ContainsFunc(suite.Decls, func(d load.Decl) bool {
		return !w.file(d.File).weavable() || w.file(d.File).avoids(d.Syntax().(*ast.FuncDecl).Type)
	}) {
		return
	}
	w.firstTest[suite] = w.tests
	hasParallel := slices.ContainsFunc(suite.Decls, func(d load.Decl) bool {
		body := d.Syntax().(*ast.FuncDecl).Body
		return body != nil && slices.ContainsFunc(body.List, callsParallel)
	})
	for _, decl := range suite.Decls {
		fn := decl.Syntax().(*ast.FuncDecl)
		enter := fmt.Sprintf("%s.Enter(%d)", w.name, w.tests)
		w.tests++
		f := w.file(decl.File)
		// A cleanup runs after parallel subtests, and a deferred call does not.
		statement := "defer " + enter + "();"
		params := fn.Type.Params.List
		if len(params) > 0 && len(params[0].Names) > 0 && params[0].Names[0].Name != "_" {
			t := params[0].Names[0].Name
			statement = t + ".Cleanup(" + enter + ");"
			isTest := strings.HasPrefix(fn.Name.Name, "Test") && t != fn.Name.Name
			if isTest && fn.Body != nil && w.runsAgain() {
				f.usesAgain = true
				const format = "if %s.Repeats(%d) { %[1]sagain.IfFailed(%[3]s, %s) };"
				statement += fmt.Sprintf(format, w.name, w.tests-1, t, fn.Name.Name)
				if hasParallel {
					statement = fmt.Sprintf("%sagain.ExitIfFailed(%s);", w.name, t) + statement
				}
			}
		}
		if fn.Body == nil {
			continue
		}
		if strings.HasPrefix(fn.Name.Name, "Example") && w.runsAgain() {
			f.usesAgain = true
			statement += fmt.Sprintf("defer %sagain.EndExample(%[1]sagain.Guards());", w.name)
		}
		f.insert(fn.Body.Lbrace+1, statement)
		f.markPauses(fn)
	}
}

// markPauses marks where a test and its subtests wait for other tests to end.
func (f *file) markPauses(test *ast.FuncDecl) {
	pause, resume := f.woven.name+".Pause()", ";"+f.woven.name+".Resume()"
	hasParallelSubtest := false
	ast.PreorderStack(test, nil, func(n ast.Node, parents []ast.Node) bool {
		body, ok := n.(*ast.BlockStmt)
		if !ok || !isTestSignature(signatureOf(parents[len(parents)-1])) {
			return true
		}
		switch i := slices.IndexFunc(body.List, callsParallel); {
		case i < 0:
		case body == test.Body:
			f.insert(body.List[i].Pos(), pause+";")
			f.insert(body.List[i].End(), resume)
		default:
			f.insert(body.List[i].End(), resume+"; defer "+pause)
			hasParallelSubtest = true
		}
		return true
	})
	if hasParallelSubtest {
		f.insert(test.Body.Lbrace+1, "defer "+pause+";")
	}
}

func callsParallel(stmt ast.Stmt) bool {
	e, ok := stmt.(*ast.ExprStmt)
	return ok && strings.HasSuffix(types.ExprString(e.X), ".Parallel()")
}

// runsAgain reports whether tests may run more than once in a process.
func (w *Woven) runsAgain() bool { return !w.opts.Race && !w.opts.Lean }

// signatureOf returns the type of a function declaration or literal, and nil for any other node.
func signatureOf(n ast.Node) *ast.FuncType {
	switch fn := n.(type) {
	case *ast.FuncDecl:
		return fn.Type
	case *ast.FuncLit:
		return fn.Type
	}
	return nil
}

func isTestSignature(signature *ast.FuncType) bool {
	return testParameter(signature) != "" && signature.Params.NumFields() == 1 && signature.Results == nil
}

// testParameter returns the name of a function's first parameter if that is a *testing.T, or else "".
func testParameter(signature *ast.FuncType) string {
	if signature == nil || len(signature.Params.List) == 0 {
		return ""
	}
	first := signature.Params.List[0]
	if len(first.Names) == 0 || first.Names[0].Name == "_" || types.ExprString(first.Type) != "*testing.T" {
		return ""
	}
	return first.Names[0].Name
}

// addTestMain gives a suite the TestMain that lets its process make several runs, unless
// that name may be taken.
func (w *Woven) addTestMain(suite *load.Suite) {
	if _, marked := w.firstTest[suite]; !marked || len(suite.Decls) == 0 || !w.runsAgain() {
		return
	}
	for f := range suite.Files {
		if path.Dir(f.Name) == suite.Dir && strings.Contains(f.Text, "TestMain") {
			return
		}
	}
	first := suite.Decls[0]
	if f, end := w.file(first.File), first.Syntax().End(); !f.avoids(&ast.Ident{NamePos: end}) {
		f.insert(end, fmt.Sprintf("; func TestMain(m *%sagain.M) { %[1]sagain.Main(m) }", w.name))
		f.usesAgain, w.reusable[suite] = true, true
	}
}
