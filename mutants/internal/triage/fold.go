package triage

import (
	"go/ast"
	"go/token"
	"slices"

	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// A region is the end of a block or a case that no test reaches.
type region struct {
	// body leads to the block or the case.
	body syntax.Path
	// from is the position of the first statement that is not reached. It is zero if
	// no test enters the body.
	from token.Pos
}

// A grouper groups the misses of one file.
type grouper struct {
	// regions holds the unreached end of each body that has one.
	regions map[ast.Node]*region
	// emptied holds the bodies that can be emptied without failing a test.
	emptied map[ast.Node]bool
	// dropped holds the statements that can be dropped without failing a test.
	dropped map[ast.Node]bool
}

// fold groups the misses of a file, which are in the order of the source. These go together:
//
//   - the mutants of code that no test reaches, and of the condition that guards it;
//   - the mutants of a branch that can be emptied, and of its condition;
//   - those of a condition that can be negated, and of its only statement if that can be dropped;
//   - the mutants of one statement, or of adjacent statements that can all be dropped.
func fold(misses []*miss) []*gap {
	f := grouper{map[ast.Node]*region{}, map[ast.Node]bool{}, map[ast.Node]bool{}}
	negated := map[ast.Node]bool{}
	for _, m := range misses {
		switch n := m.path.Node(); {
		case m.Flaky:
		case m.Status == mutant.NoCoverage:
			f.noteUnreached(m)
		case isBody(n):
			f.emptied[n] = true
		case m.After == "":
			f.dropped[n] = true
			if len(m.path) > 2 && negated[m.path.Parent()] && len(statements(m.path.Parent())) == 1 {
				f.emptied[m.path.Parent()] = true
			}
		case m.Operator == "negate":
			body, _ := guarded(m.path)
			negated[body] = true
		}
	}
	var gaps []*gap
	byNode := map[ast.Node]*gap{}
	for _, m := range misses {
		node := f.shared(m)
		g := byNode[node]
		if g == nil || node == nil {
			g = &gap{region: f.regions[node]}
			byNode[node] = g
			gaps = append(gaps, g)
		}
		g.misses = append(g.misses, m)
	}
	return gaps
}

// noteUnreached records the statements that no test reaches, given that none reaches m.
// It infers nothing from other mutants, because a run may have left those out.
func (f grouper) noteUnreached(m *miss) {
	r := &region{body: m.path}
	if !isBody(m.path.Node()) {
		stmt := m.statement()
		if stmt == nil || syntax.IsClause(stmt.Node()) || !runsWith(m.path, len(stmt)) {
			return
		}
		r.body = stmt.Up()
		list := statements(r.body.Node())
		i := slices.Index(list, stmt.Node().(ast.Stmt))
		for i > 0 && (isSimple(list[i-1]) || f.isSkipped(list[i-1])) {
			i--
		}
		if i != 0 {
			r.from = stmt.Node().Pos()
		}
	}
	if old := f.regions[r.body.Node()]; old == nil || r.from < old.from {
		f.regions[r.body.Node()] = r
	}
}

// isSkipped reports whether stmt is a range statement whose body no test enters.
func (f grouper) isSkipped(stmt ast.Stmt) bool {
	loop, ok := stmt.(*ast.RangeStmt)
	return ok && f.regions[loop.Body] != nil && f.regions[loop.Body].from == token.NoPos
}

// runsWith reports whether the node at the end of path runs whenever the statement
// path[depth-1] does.
func runsWith(path syntax.Path, depth int) bool {
	for i := depth; i < len(path); i++ {
		switch parent := path[i-1].(type) {
		case *ast.BinaryExpr:
			if path[i] == parent.Y && (parent.Op == token.LAND || parent.Op == token.LOR) {
				return false
			}
		case *ast.IfStmt:
			if path[i] == parent.Else {
				return false
			}
		case *ast.ForStmt:
			if path[i] == parent.Post {
				return false
			}
		}
	}
	return true
}

// shared returns the node that m has in common with the rest of its gap. It returns
// nil if m is a gap by itself.
func (f grouper) shared(m *miss) ast.Node {
	if m.Flaky {
		return nil
	}
	for _, n := range m.path {
		if r := f.regions[n]; r != nil && m.Status == mutant.NoCoverage && r.from <= m.path.Node().Pos() {
			return n
		}
	}
	stmt := m.statement()
	switch {
	case isBody(m.path.Node()):
		return m.path.Node()
	case stmt == nil && len(m.path) > 2:
		return m.path[2] // the specification of a top-level variable or constant
	case stmt == nil:
		return nil
	}
	if body, header := guarded(m.path); body != nil {
		if r := f.regions[body]; r != nil && r.from == token.NoPos || f.emptied[body] {
			return body
		}
		if r := f.regions[otherwise(m.path, body)]; r != nil && r.from == token.NoPos {
			return r.body.Node()
		}
		return header
	}
	if f.emptied[stmt.Parent()] && f.regions[stmt.Parent()] == nil {
		return stmt.Parent()
	}
	list := statements(stmt.Parent())
	i := slices.Index(list, stmt.Node().(ast.Stmt))
	if i < 0 {
		return stmt.Node() // it has a label
	}
	for i > 0 && f.dropped[list[i]] && f.dropped[list[i-1]] {
		i--
	}
	return list[i]
}

// otherwise returns the else branch of the if statement on path that has the given body, or nil.
func otherwise(path syntax.Path, body ast.Node) ast.Node {
	for _, n := range path {
		if test, ok := n.(*ast.IfStmt); ok && test.Body == body {
			return test.Else
		}
	}
	return nil
}

// guarded returns the body that the node at the end of path is the condition for, and
// that condition. It returns nil if the node is not in the header of an if or a case.
func guarded(path syntax.Path) (body, header ast.Node) {
	for ; len(path) > 1 && !path.InList(); path = path.Up() {
		switch parent := path.Parent().(type) {
		case *ast.IfStmt:
			return parent.Body, parent.Cond
		case *ast.CaseClause:
			return parent, path.Node()
		}
	}
	return nil, nil
}
