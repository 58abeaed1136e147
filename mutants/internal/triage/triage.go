// Package triage turns the mutants that the tests missed into a ranked list of gaps.
// A gap is one test to write.
//
// Its answers are guesses about what a maintainer wants, and change no status. [Rank]
// reads only a result, without types, so merged shards get the same gaps as one run.
package triage

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"math"
	"slices"

	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// A miss is a generated mutant that the tests missed.
type miss struct {
	*mutant.Outcome
	file *file
	// path leads to the mutated node. It holds only the file if that cannot be parsed.
	path syntax.Path
}

// A gap is a group of misses that one test would probably kill.
type gap struct {
	misses []*miss
	// region is set if the gap is code that no test reaches.
	region *region
	lead   *miss
	score  float64
}

// Rank sets Gap, Leads and Advice in each outcome of r.
func Rank(r *mutant.Result) {
	byFile := map[string][]*mutant.Outcome{}
	for i := range r.Outcomes {
		o := &r.Outcomes[i]
		o.Gap = 0
		o.Leads = false
		if !lacksAssertion(o) {
			o.Advice = ""
		}
		if o.Generated() && o.Status.Missed() && len(o.Edits) > 0 {
			byFile[o.Edits[0].File] = append(byFile[o.Edits[0].File], o)
		}
	}
	p := newProject(r)
	var gaps []*gap
	for _, name := range slices.Sorted(maps.Keys(byFile)) {
		f := p.files[name]()
		var misses []*miss
		for _, o := range byFile[name] {
			misses = append(misses, &miss{o, f, f.pathTo(o.Edits[0])})
		}
		gaps = append(gaps, fold(misses)...)
	}
	for _, g := range gaps {
		g.lead = slices.MaxFunc(g.misses, func(a, b *miss) int { return cmp.Compare(g.clarity(a), g.clarity(b)) })
		g.score = g.worth(p)
	}
	spread(gaps)
	for i, g := range gaps {
		g.lead.Leads = true
		for _, m := range g.misses {
			m.Gap = i + 1
			m.Advice = g.advice(m)
		}
	}
}

// likenesses are the ways in which gaps can be alike. Such gaps often need the same test,
// and make a dull list. A gap's score is multiplied by the factor for each better gap with
// the same key, up to the limit. A gap with an empty key is like no other.
var likenesses = []struct {
	key           func(*gap) string
	factor, limit float64
}{
	{func(g *gap) string { return g.lead.file.name + " " + g.lead.Func }, 0.65, 3},
	{func(g *gap) string { return g.lead.file.name }, 0.97, 5},
	{(*gap).look, 0.8, 3},
	{(*gap).kind, 0.9, 6},
}

// look returns the text by which a reader recognizes g.
func (g *gap) look() string {
	if g.region != nil {
		return g.advice(g.lead)
	}
	return g.lead.Before + " " + g.lead.After
}

// These kinds of gaps are common enough to fill the list.
const (
	uncalled = "a function that no test calls"
	failure  = "an error that no test causes"
)

// kind returns one of those kinds, or "".
func (g *gap) kind() string {
	switch {
	case g.region != nil && g.region.isFunction():
		return uncalled
	case g.region != nil && isErrorBranch(g.region.body, g.lead.file), g.region == nil && g.lead.Operator == "error":
		return failure
	}
	return ""
}

// spread sorts the gaps by score, after it has lowered those that are like better ones.
func spread(gaps []*gap) {
	byScore := func(a, b *gap) int { return cmp.Compare(b.score, a.score) }
	slices.SortStableFunc(gaps, byScore)
	for _, like := range likenesses {
		better := map[string]float64{}
		for _, g := range gaps {
			if key := like.key(g); key != "" {
				g.score *= math.Pow(like.factor, min(better[key], like.limit))
				better[key]++
			}
		}
	}
	slices.SortStableFunc(gaps, byScore)
}

// A file is a parsed source file.
type file struct {
	name, text string
	syntax     *ast.File
	// assignments holds the answers of assigned.
	assignments map[ast.Node]map[string][]ast.Expr
}

func parse(name, text string) *file {
	// After a syntax error the tree is partial, and the rest of the file has no nodes.
	tree, _ := parser.ParseFile(token.NewFileSet(), name, text, parser.ParseComments|parser.SkipObjectResolution)
	return &file{name, text, tree, map[ast.Node]map[string][]ast.Expr{}}
}

func (f *file) offset(pos token.Pos) int { return min(int(pos-f.syntax.FileStart), len(f.text)) }

func (f *file) source(n ast.Node) string { return f.text[f.offset(n.Pos()):f.offset(n.End())] }

// pathTo returns the path to the innermost node that contains an edit. An expression
// statement is preferred to its expression.
func (f *file) pathTo(e mutant.Edit) syntax.Path {
	path := syntax.Path{f.syntax}
	for _, decl := range f.syntax.Decls {
		ast.Inspect(decl, func(n ast.Node) bool {
			if n == nil || e.Start < f.offset(n.Pos()) || f.offset(n.End()) < e.End {
				return false
			}
			path = append(path, n)
			return !syntax.Is[*ast.ExprStmt](n) || f.offset(n.Pos()) != e.Start || f.offset(n.End()) != e.End
		})
	}
	return path
}

// function returns the declaration of the function around m, or nil.
func (m *miss) function() *ast.FuncDecl {
	if len(m.path) < 2 {
		return nil
	}
	fn, _ := m.path[1].(*ast.FuncDecl)
	return fn
}

// statement returns the path to the innermost statement around m that is in a list,
// or nil. A case counts as a statement.
func (m *miss) statement() syntax.Path {
	for path := m.path; len(path) > 1; path = path.Up() {
		if path.InList() {
			return path
		}
	}
	return nil
}

// statements returns the statements of a block or a case.
func statements(n ast.Node) []ast.Stmt {
	if block, ok := n.(*ast.BlockStmt); ok {
		return block.List
	}
	return syntax.ClauseBody(n)
}

func isBody(n ast.Node) bool { return syntax.Is[*ast.BlockStmt](n) || syntax.IsClause(n) }

// isSimple reports whether control normally goes on to the next statement after stmt.
func isSimple(stmt ast.Node) bool {
	switch stmt.(type) {
	case *ast.AssignStmt, *ast.DeclStmt, *ast.ExprStmt, *ast.IncDecStmt, *ast.DeferStmt, *ast.GoStmt:
		return true
	}
	return false
}
