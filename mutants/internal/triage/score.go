package triage

import (
	"go/ast"
	"math"
	"regexp"
	"slices"
	"strings"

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
	// resource matches a call whose absence a test rarely shows: it releases a
	// resource, waits, or prints a message.
	resource = regexp.MustCompile(`^defer |^(\w+\.)*(?i:r?(un)?lock|close|stop|cancel|flush|sync|sleep|` +
		`release|free|gosched|keepalive|setfinalizer|\w*(debug|trace|warn|print|log)(f|ln)?)\(`)
	// presentation matches the name of a function that formats text for people.
	presentation = regexp.MustCompile(`(^|\.)(String|GoString|Error|main|init)$|` +
		`((^|\.)(usage|debug|dump|print|log)|Usage|Debug|Dump|Print|Log)(f|ln|s|ger)?([A-Z.]|$)`)
	// auxiliary matches the path of a file that is not part of the product.
	auxiliary = regexp.MustCompile(`(^|/)_?(examples?|demos?|tools|scripts|mocks?|fakes?|\w*test(ing|util|utils)?)/`)
	// forTests matches the quoted import path of a library for tests.
	forTests = regexp.MustCompile(`^"(testing|net/http/httptest|.*/(testify|go-cmp|gomega|gomock)(/.*)?)"$`)
	// tuning matches code that sets a size or a time, for which nearby values work as well.
	tuning = regexp.MustCompile(`\bmake\(|\bcap\(|time\.(Nano|Micro|Milli)?[Ss]econd|(?i:buf(fer)?size|timeout)`)
	// cannotHappen matches code that its author does not expect to run.
	cannotHappen = regexp.MustCompile(`(?i)unreachable|not reached|impossible|(never|not|n't) (happen|occur)|` +
		`(never|n't) (get|be) here|internal error`)
	// reset matches an assignment of a fixed value, which is often there already or is not used.
	reset      = regexp.MustCompile(`^\S+ = (nil|0|-1|'.+'|""|\S+(\[0?:0\]|\{\}))$`)
	errorCheck = regexp.MustCompile(`^[\w.]*[eE]rr\w* != nil$`)
	// newError matches an error that is not nil.
	newError = regexp.MustCompile(`^(errors\.New\(|fmt\.Errorf\(|(\w+\.)?[eE]rr[A-Z]\w*$)`)
	// errorOnly matches an assignment that keeps only the error of a call.
	errorOnly = regexp.MustCompile(`^(_, )+err = `)
)

// worth estimates how likely a maintainer is to want the test that closes g.
func (g *gap) worth(p *project) float64 {
	var score float64
	if g.region == nil {
		score = g.weight(p)
	} else {
		score = g.region.weight(g.lead)
	}
	// Each further mutant is evidence that the gap is real, and more is gained by closing it.
	score *= 1 + 0.12*math.Log2(float64(min(len(g.misses), 16)))
	if g.isShortcut() {
		score *= 0.5
	}
	if !slices.ContainsFunc(g.misses, (*miss).isEasyToObserve) {
		score *= unlikely
	}

	m := g.lead
	fn := m.function()
	switch {
	case m.isExported():
	case fn != nil && fn.Name.IsExported():
		score *= 0.85 // a method for an interface
	case g.kind() == uncalled && len(g.misses) < 4:
		score *= 0.5 // the test that reaches its caller will do
	default:
		score *= 0.75
	}
	if p.isUnused(m) {
		score *= unlikely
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

// isExported reports whether other packages can call the function of m by its name.
func (m *miss) isExported() bool {
	receiver, _, _ := strings.Cut(m.Func, ".")
	return m.function() != nil && m.function().Name.IsExported() && ast.IsExported(receiver)
}

// weight rates a gap that the tests reach.
//
// A mutant that never differed needs a new input, and the question is whether there is one.
// Any other may have changed something that the code made up for. That is the more likely,
// the more other changes of the function the tests notice. But code seldom makes up for an
// input that it has dropped.
func (g *gap) weight(p *project) (weight float64) {
	for _, m := range g.misses {
		w := m.weight()
		if !m.neverDiffered() && !lacksAssertion(m.Outcome) && !m.dropsInput() {
			w *= min(1, 1.1-0.65*p.strictness(m))
		}
		weight = max(weight, w)
	}
	return weight
}

// dropsInput reports whether m drops the assignment of an input in an exported function.
func (m *miss) dropsInput() bool {
	assign, ok := m.path.Node().(*ast.AssignStmt)
	return ok && m.After == "" && m.isExported() && m.file.hasInput(m.path, assign.Rhs[0], maxHops)
}

// isShortcut reports whether g has a branch that returns early, and the tests have passed
// both with and without taking it. The rest of the code then often gives the same result.
func (g *gap) isShortcut() bool {
	shortcut := false
	for _, m := range g.misses {
		body := m.path.Node()
		if m.Operator == "negate" && m.Status == mutant.Survived {
			if g.has("error") || errorCheck.MatchString(m.Before) {
				return false // a failure is no shortcut to success
			}
			body, _ = guarded(m.path)
		}
		shortcut = shortcut || m.Status == mutant.Survived && endsInReturn(body)
	}
	return shortcut
}

// has reports whether an operator made one of the misses of g.
func (g *gap) has(operator string) bool {
	return slices.ContainsFunc(g.misses, func(m *miss) bool { return m.Operator == operator })
}

// clarity rates how quickly a reader understands the gap from m.
func (g *gap) clarity(m *miss) float64 {
	switch {
	case lacksAssertion(m.Outcome):
		return 3
	case g.region == nil:
		return m.weight() + weights[m.Operator] - float64(min(len(m.Before)+len(m.After), 200))/1000
	case m.Status != mutant.NoCoverage:
		return 0
	case m.path.Node() == g.region.body.Node():
		return 2
	}
	return 1 // the first of these leads
}
