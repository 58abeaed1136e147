package triage

import (
	"go/ast"
	"go/token"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// weights say how often a surviving mutant of each operator shows a missing test that
// a maintainer wants. A team's own operators get the highest weight.
var weights = map[string]float64{
	"negate": 1, "return": 0.85, "statement": 0.8, "assign": 0.75, "arithmetic": 0.7, "error": 0.7,
	"bitwise": 0.65, "branch": 0.6, "logic": 0.55, "string": 0.4, "literal": 0.4, "boundary": 0.45,
	"loop": 0.4, "concurrency": 0.35, "constant": 0.3,
}

// These factors lower a score.
const (
	doubtful = 0.6
	unlikely = 0.3
	// likelyEquivalent puts a gap after all others.
	likelyEquivalent = 0.001
)

var (
	// hardToObserve matches a call whose absence a test rarely shows: it releases a
	// resource, waits, or prints a message.
	hardToObserve = regexp.MustCompile(`^defer |^(\w+\.)*(?i:r?(un)?lock|close|stop|cancel|flush|sync|sleep|` +
		`release|free|gosched|keepalive|setfinalizer|\w*(debug|trace|warn|print|log)(f|ln)?)\(`)
	// presentation matches the name of a function that formats text for people.
	presentation = regexp.MustCompile(`(^|\.)(String|GoString|Error|main|init)$|(?i:usage|debug|dump|print|log)`)
	// auxiliary matches the path of a file that is not part of the product.
	auxiliary = regexp.MustCompile(`(^|/)_?(examples?|demos?|tools|scripts|mocks?|fakes?|\w*test(ing|util|utils)?)/`)
	// forTests matches the quoted import path of a library for tests.
	forTests = regexp.MustCompile(`^"(testing|net/http/httptest|.*/(testify|go-cmp|gomega|gomock)(/.*)?)"$`)
	// tuning matches code that sets a size or a time, for which nearby values work as well.
	tuning = regexp.MustCompile(`\bmake\(|\bcap\(|time\.(Nano|Micro|Milli)?[Ss]econd|(?i:buf(fer)?size|timeout)`)
	// cannotHappen matches code that its author does not expect to run.
	cannotHappen = regexp.MustCompile(`(?i)unreachable|not reached|impossible|(never|not|n't) (happen|occur)|` +
		`(never|n't) (get|be) here|internal error`)
	errorCheck = regexp.MustCompile(`^\w*[eE]rr\w* != nil$`)
	// errorOnly matches an assignment that keeps only the error of a call.
	errorOnly = regexp.MustCompile(`^(_, )+err = `)
)

// worth estimates how likely a maintainer is to want the test that closes g.
func (g *gap) worth() float64 {
	var score float64
	for _, m := range g.misses {
		score = max(score, m.weight())
	}
	if g.region != nil {
		score = g.region.weight(g.lead.file)
	}
	// Each further mutant is evidence that the gap is real, and more is gained by closing it.
	score *= 1 + 0.12*math.Log2(float64(min(len(g.misses), 16)))

	m := g.lead
	fn := m.function()
	if fn == nil || !fn.Name.IsExported() {
		score *= 0.7
	} else if receiver, _, _ := strings.Cut(m.Func, "."); !ast.IsExported(receiver) {
		score *= 0.8
	}
	if presentation.MatchString(m.Func) || fn != nil && strings.Contains(fn.Doc.Text(), "Deprecated:") {
		score *= doubtful
	}
	if auxiliary.MatchString(m.file.name) || m.file.supportsTests() {
		score *= unlikely
	}
	if m.Flaky {
		score *= likelyEquivalent * likelyEquivalent // reports list these apart from the gaps
	}
	return score
}

// supportsTests reports whether f imports a package that only tests and their helpers use.
func (f *file) supportsTests() bool {
	isForTests := func(spec *ast.ImportSpec) bool { return forTests.MatchString(spec.Path.Value) }
	return slices.ContainsFunc(f.syntax.Imports, isForTests)
}

// weight rates a mutant that the tests reach.
func (m *miss) weight() float64 {
	weight, builtIn := weights[m.Operator]
	if !builtIn || lacksAssertion(m.Outcome) {
		return 1
	}
	code := m.Before
	if stmt := m.statement(); stmt != nil && isSimple(stmt.Node()) {
		code = m.file.source(stmt.Node())
	}
	switch {
	case m.isLikelyEquivalent():
		return likelyEquivalent
	case hardToObserve.MatchString(code), tuning.MatchString(code):
		return weight * unlikely
	case m.Operator == "literal" && (m.Before == "true" || m.Before == "false"):
		return weights["error"]
	case m.Operator == "branch" && endsInJump(m.path.Node()):
		return weight * doubtful // often a shortcut to the result that the rest also gives
	case errorCheck.MatchString(m.Before), errorOnly.MatchString(m.Before):
		return weight * doubtful
	case m.Operator == "error" && m.Before != "err" && m.returns("false"):
		return weight * doubtful // the other result already tells the caller
	}
	return weight
}

// isLikelyEquivalent reports whether m has a shape that usually makes no difference,
// although that could not be proven.
func (m *miss) isLikelyEquivalent() bool {
	switch n := m.path.Node().(type) {
	case *ast.BranchStmt:
		// A search goes on after it has found something.
		list := statements(m.path.Parent())
		return n.Tok == token.BREAK && len(list) == 2 && setsFlag(list[0])
	case *ast.CompositeLit:
		if m.After == "nil" && len(n.Elts) == 0 {
			return true
		}
	}
	// Callers ignore the other results of a function that fails.
	return m.Operator != "error" && len(m.path) > 4 && m.returns("err") && isErrorBranch(m.path.Up().Up(), m.file)
}

// returns reports whether m changes one result of a return statement that also has
// the given result.
func (m *miss) returns(result string) bool {
	if len(m.path) < 2 {
		return false
	}
	ret, ok := m.path.Parent().(*ast.ReturnStmt)
	return ok && slices.ContainsFunc(ret.Results, func(e ast.Expr) bool { return m.file.source(e) == result })
}

func setsFlag(stmt ast.Stmt) bool {
	assign, ok := stmt.(*ast.AssignStmt)
	if !ok {
		return false
	}
	value, ok := assign.Rhs[0].(*ast.Ident)
	return ok && (value.Name == "true" || value.Name == "false")
}

func endsInJump(body ast.Node) bool {
	list := statements(body)
	if len(list) == 0 {
		return false
	}
	last := list[len(list)-1]
	return syntax.Is[*ast.ReturnStmt](last) || syntax.Is[*ast.BranchStmt](last)
}

// isErrorBranch reports whether path leads to the body of `if err != nil`.
func isErrorBranch(path syntax.Path, f *file) bool {
	test, ok := path.Parent().(*ast.IfStmt)
	return ok && test.Body == path.Node() && errorCheck.MatchString(f.source(test.Cond))
}

// weight rates code that no test reaches.
func (r *region) weight(f *file) float64 {
	start := max(r.from, r.body.Node().Pos())
	code := f.text[f.offset(start):f.offset(r.body.Node().End())]
	switch {
	case r.isFunction():
		return 1
	case cannotHappen.MatchString(code):
		return likelyEquivalent
	case strings.Contains(code, "panic("), strings.Contains(code, "os.Exit("):
		return 0.5
	case r.from != token.NoPos:
		return 0.5 // the code before it may handle every case
	case isErrorBranch(r.body, f):
		return 0.55 // the error is often hard or impossible to cause
	}
	if test, ok := r.body.Parent().(*ast.IfStmt); ok && strings.HasSuffix(f.source(test.Cond), " == nil") {
		return 0.6 // often a precaution against a nil that never comes
	}
	return 0.85
}

// isFunction reports whether r is the whole body of a declared function.
func (r *region) isFunction() bool {
	return r.from == token.NoPos && syntax.Is[*ast.FuncDecl](r.body.Parent())
}

// clarity rates how quickly a reader understands the gap from m.
func (g *gap) clarity(m *miss) float64 {
	switch {
	case lacksAssertion(m.Outcome):
		return 3
	case g.region == nil:
		return m.weight() - float64(min(len(m.Before)+len(m.After), 200))/1000
	case m.Status != mutant.NoCoverage:
		return 0
	case m.path.Node() == g.region.body.Node():
		return 2
	}
	return 1 // the first of these leads
}
