package match

import (
	"go/ast"
	"go/token"
	"iter"
	"reflect"
	"slices"

	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
)

// A File is a parsed Go file, with the text that it was parsed from.
type File struct {
	Syntax *ast.File
	Text   string
}

// Offset returns the index in Text of a position in Syntax.
func (f File) Offset(pos token.Pos) int { return int(pos - f.Syntax.FileStart) }

// A Match is a part of a file that matches a pattern.
type Match struct {
	// Start and End are offsets in the file's text.
	Start, End int
	Bindings   Bindings

	file File
	siblings
	group token.Token
}

// siblings is a list of adjacent nodes.
type siblings struct {
	nodes []ast.Node
	// stack holds the enclosing nodes, starting with the file.
	stack []ast.Node
}

// path returns the path to the first node.
func (p siblings) path() syntax.Path { return syntax.PathTo(p.stack, p.nodes[0]) }

func (p siblings) span(f File) (start, end int) {
	return f.Offset(p.nodes[0].Pos()), f.Offset(p.nodes[len(p.nodes)-1].End())
}

// Find returns every match in f, in order. Matches can overlap.
func (p *Pattern) Find(f File) []Match {
	var matches []Match
	seen := map[[2]int]bool{}
	for _, r := range p.readings {
		for at, want := range p.candidates(r, f) {
			m := matcher{pattern: p, reading: r}
			if !m.nodes(want, at.nodes) {
				continue
			}
			if start, end := at.span(f); !seen[[2]int{start, end}] {
				seen[[2]int{start, end}] = true
				at.stack = slices.Clone(at.stack)
				matches = append(matches, Match{start, end, m.bindings, f, at, r.group})
			}
		}
	}
	slices.SortStableFunc(matches, func(a, b Match) int { return a.Start - b.Start })
	return matches
}

// Candidates yields the start and end of all code in f that has the same kind as the pattern,
// whether or not it matches.
func (p *Pattern) Candidates(f File) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for _, r := range p.readings {
			for at := range p.candidates(r, f) {
				if !yield(at.span(f)) {
					return
				}
			}
		}
	}
}

// candidates yields each list of nodes that could match r, and the nodes to compare it with.
func (p *Pattern) candidates(r reading, f File) iter.Seq2[siblings, []ast.Node] {
	return func(yield func(siblings, []ast.Node) bool) {
		more := true
		offer := func(nodes, stack, want []ast.Node) {
			for i := 0; more && i+len(want) <= len(nodes); i++ {
				if sameKind(want[0], nodes[i]) {
					more = yield(siblings{nodes[i : i+len(want)], stack}, want)
				}
			}
		}
		op, chain := p.chain(r)
		ast.PreorderStack(f.Syntax, nil, func(n ast.Node, stack []ast.Node) bool {
			if len(r.nodes) > 1 {
				for _, nodes := range Lists(n) {
					offer(nodes, append(stack, n), r.nodes)
				}
			} else if len(stack) > 0 && canMatch(n, stack) && r.fits(stack[len(stack)-1]) {
				offer([]ast.Node{n}, stack, r.nodes)
			}
			// Let b && c match in a && b && c, although the tree has no node for it.
			if b, ok := n.(*ast.BinaryExpr); ok && b.Op == op {
				if all := operands(b, op, func(n ast.Node) ast.Node { return n }); len(all) > len(chain) {
					offer(all[len(all)-len(chain):], append(stack, n), chain)
				}
			}
			return more
		})
	}
}

// chain returns the operands of a reading such as a && b, and their operator.
func (p *Pattern) chain(r reading) (token.Token, []ast.Node) {
	b, ok := unparen(r.nodes[0]).(*ast.BinaryExpr)
	if !ok || len(r.nodes) > 1 || !isLogical(b.Op) || len(p.wildcards) > 0 {
		return token.ILLEGAL, nil
	}
	return b.Op, operands(b, b.Op, unparen)
}

// fits reports whether r can match a child of parent. A group with one line is left to the reading
// that matches the full declaration.
func (r reading) fits(parent ast.Node) bool {
	d, ok := parent.(*ast.GenDecl)
	return r.group == token.ILLEGAL || ok && d.Tok == r.group && len(d.Specs) > 1
}

// Lists returns the lists of nodes that n contains, such as the statements of a block.
func Lists(n ast.Node) [][]ast.Node {
	if file, ok := n.(*ast.File); ok {
		return [][]ast.Node{list(file.Decls)}
	}
	var lists [][]ast.Node
	v := reflect.ValueOf(n).Elem()
	for i := range v.NumField() {
		if field := v.Field(i); field.Kind() == reflect.Slice {
			lists = append(lists, listOf(field))
		}
	}
	return lists
}

func sameKind(a, b ast.Node) bool {
	return both[ast.Expr](a, b) || both[ast.Stmt](a, b) || reflect.TypeOf(a) == reflect.TypeOf(b)
}

func both[N ast.Node](a, b ast.Node) bool { return syntax.Is[N](a) && syntax.Is[N](b) }

// canMatch reports whether n can be a complete match. A parenthesized expression cannot, because
// its contents match instead. Nor can a name that is being declared or that follows a dot.
func canMatch(n ast.Node, stack []ast.Node) bool {
	if syntax.Is[*ast.ParenExpr](n) {
		return false
	}
	parent := stack[len(stack)-1]
	id, ok := n.(*ast.Ident)
	if !ok {
		return !syntax.Is[*ast.ImportSpec](parent)
	}
	switch p := parent.(type) {
	case *ast.File, *ast.FuncDecl, *ast.ImportSpec, *ast.LabeledStmt, *ast.BranchStmt:
		return false
	case *ast.SelectorExpr:
		return id != p.Sel
	case *ast.TypeSpec:
		return id != p.Name
	case *ast.Field:
		return !slices.Contains(p.Names, id)
	case *ast.ValueSpec:
		return !slices.Contains(p.Names, id)
	case *ast.AssignStmt:
		return p.Tok != token.DEFINE || id.Pos() > p.TokPos
	case *ast.RangeStmt:
		return p.Tok != token.DEFINE || id.Pos() > p.TokPos
	case *ast.KeyValueExpr:
		switch stack[len(stack)-2].(*ast.CompositeLit).Type.(type) {
		case *ast.MapType, *ast.ArrayType:
			return true
		}
		return id != p.Key
	}
	return true
}
