package triage

import (
	"go/ast"
	"go/token"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

const (
	// differed is the reason of a survivor that was seen to have another value than the original.
	differed = "it differed and no test noticed"
	// addAssertion begins the advice for a mutant whose changed value reached a test.
	addAssertion = "add an assertion: "
)

// calledByLibraries matches the methods that libraries call through an interface.
var calledByLibraries = regexp.MustCompile(`^((Go)?String|Error|Unwrap|Is|As|Len|Less|Pop|Seek|Close|Flush|Scan|` +
	`Value|Set|Get|Next|Open|Stat|Name|Size|Sum|Timeout|Temporary|Err|Done|Deadline|RoundTrip|Enabled|Handle|` +
	`LogValue|(Read|Write|Marshal|Unmarshal|Append|Gob)\w*)$`)

// AskForAssertions gives advice to each survivor in r whose changed value reached a test.
// That is so if it changed the result of a function that only tests call. The map has
// every Go file of the project's test binaries, by name. [Rank] keeps this advice.
func AskForAssertions(r *mutant.Result, files map[string]*ast.File) {
	callers := sync.OnceValue(func() map[string]bool { return onlyTestsCall(files) })
	for i := range r.Outcomes {
		o := &r.Outcomes[i]
		if !o.Generated() || o.Status != mutant.Survived || o.Reason != differed {
			continue
		}
		e := o.Edits[0]
		if files[e.File] == nil {
			continue
		}
		f := &file{name: e.File, text: r.Sources[e.File], syntax: files[e.File]}
		m := &miss{o, f, f.pathTo(e)}
		if fn := m.function(); fn != nil && m.isResultOf(fn) && callers()[fn.Name.Name] &&
			(fn.Recv == nil || !calledByLibraries.MatchString(fn.Name.Name)) {
			o.Advice = addAssertion + "a test gets a different result from " + quote(o.Func) + ", and passes"
		}
	}
}

// lacksAssertion reports whether a changed value was seen to reach a test.
func lacksAssertion(o *mutant.Outcome) bool { return strings.HasPrefix(o.Advice, addAssertion) }

// isResultOf reports whether m replaces a whole value that fn passes to its caller.
func (m *miss) isResultOf(fn *ast.FuncDecl) bool {
	path := m.path
	if m.file.source(path.Node()) != m.Before {
		return false
	}
	for syntax.Is[*ast.ParenExpr](path.Parent()) {
		path = path.Up()
	}
	if !syntax.Is[*ast.ReturnStmt](path.Parent()) || slices.ContainsFunc(path, syntax.Is[*ast.FuncLit]) {
		return false
	}
	// A deferred call can change a result that has a name.
	return fn.Type.Results.List[0].Names == nil || !syntax.Contains[*ast.DeferStmt](fn.Body)
}

// onlyTestsCall returns the names of the functions and methods that test files call, and
// that are used in no other way. It cannot tell two things with one name apart.
func onlyTestsCall(files map[string]*ast.File) map[string]bool {
	only := map[string]bool{}
	for name, f := range files {
		ast.PreorderStack(f, nil, func(n ast.Node, parents []ast.Node) bool {
			id, ok := n.(*ast.Ident)
			if !ok || syntax.Is[*ast.FuncDecl](parents[len(parents)-1]) {
				return true
			}
			if was, seen := only[id.Name]; was || !seen {
				only[id.Name] = strings.HasSuffix(name, "_test.go") && isCalled(id.End(), parents)
			}
			return true
		})
	}
	return only
}

// isCalled reports whether the name that ends at end is the function of a call among its parents.
func isCalled(end token.Pos, parents []ast.Node) bool {
	return slices.ContainsFunc(parents, func(n ast.Node) bool {
		call, ok := n.(*ast.CallExpr)
		return ok && call.Fun.End() == end
	})
}
