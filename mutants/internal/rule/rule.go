// Package rule turns the rules in mutants.toml into operators.
//
// Like any operator, a rule only proposes replacements. Package generate type-checks them and adds
// parentheses.
package rule

import (
	"fmt"
	"go/ast"
	"go/token"
	"reflect"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/internal/config"
	"github.com/redhanded-go/redhanded/mutants/internal/match"
	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
	"github.com/redhanded-go/redhanded/mutants/mutant"
	"github.com/redhanded-go/redhanded/mutants/operators"
)

// A Rule is a rule whose patterns have been parsed.
type Rule struct {
	config.Rule
	// replace is nil for a rule that deletes.
	find, replace *match.Pattern
}

// Compile parses a rule's patterns. Its errors name the rule's file and line.
func Compile(written config.Rule) (*Rule, error) {
	refuse := func(format string, args ...any) (*Rule, error) {
		cause := fmt.Errorf(format, args...)
		return nil, fmt.Errorf("%s:%d: the rule %q %w", written.File, written.Line, written.Name, cause)
	}
	if written.Name == mutant.NamedOperator || written.Name == mutant.RevertOperator ||
		slices.ContainsFunc(operators.All(), func(op operators.Operator) bool { return op.Name == written.Name }) {
		return refuse("has the name of a built-in operator: choose another")
	}
	r := &Rule{Rule: written}
	var err error
	if r.find, err = match.Parse(r.Find); err != nil {
		return refuse("has a find that is not Go syntax: %w", err)
	}
	if strings.TrimSpace(r.Replace) != "" {
		if r.replace, err = match.Parse(r.Replace); err != nil {
			return refuse("has a replace that is not Go syntax: %w", err)
		}
	}
	if !r.find.IsCode() || r.replace != nil && !r.replace.IsCode() {
		return refuse("has a declaration, but rules rewrite only expressions and statements: write a named mutant")
	}
	return r, nil
}

// Operator returns the operator that rewrites every match.
func (r *Rule) Operator() operators.Operator {
	return operators.Operator{Name: r.Name, Doc: fmt.Sprintf("%q becomes %q", r.Find, r.Replace), Run: r.run}
}

// Matches reports whether the rule's find pattern matches anywhere in f.
func (r *Rule) Matches(f *ast.File) bool { return len(r.find.Find(match.File{Syntax: f})) > 0 }

// run proposes each rewrite at the smallest node that can contain it. Reports show that node, and
// ignore comments and --since use its position.
func (r *Rule) run(s *operators.Site) {
	if with := r.inPlace(s.Node, s.Parents); with != nil {
		s.Replace(with)
	}
	splice := func(run []ast.Node, b match.Bindings) {
		for _, with := range r.readings(b) {
			if changed := spliced(s.Node, run, with); changed != nil {
				s.Replace(changed)
				return
			}
		}
	}
	for run, b := range r.find.Runs(s.Node) {
		splice(run, b)
	}
	var parents []ast.Node
	for _, n := range slices.Concat(match.Lists(s.Node)...) {
		if parents == nil {
			parents = syntax.PathTo(s.Parents, s.Node)
		}
		if b, ok := r.is(n, parents); ok && r.single(n, s.Node, b) == nil && r.value(n, b) == nil {
			splice([]ast.Node{n}, b)
		}
	}
}

// inPlace returns the node that replaces n, or nil.
func (r *Rule) inPlace(n ast.Node, parents []ast.Node) ast.Node {
	parent := parents[len(parents)-1]
	if b, ok := r.is(n, parents); ok {
		return r.single(n, parent, b)
	}
	if pair, ok := parent.(*ast.KeyValueExpr); ok && pair.Value == n {
		if b, ok := r.find.Is(pair, parents[:len(parents)-1]); ok {
			return r.value(pair, b)
		}
	}
	return nil
}

// is reports whether the rule matches n. A match of a call counts as a match of the statement that
// consists of that call, unless the replacement is also an expression.
func (r *Rule) is(n ast.Node, parents []ast.Node) (match.Bindings, bool) {
	if stmt, ok := n.(*ast.ExprStmt); ok {
		if b, ok := r.find.Is(stmt.X, syntax.PathTo(parents, n)); ok {
			return b, r.single(stmt.X, n, b) == nil
		}
	}
	return r.find.Is(n, parents)
}

func (r *Rule) readings(b match.Bindings) [][]ast.Node {
	if r.replace == nil {
		return [][]ast.Node{nil}
	}
	return r.replace.Readings(b)
}

// single returns the replacement as a single node that can replace n, or nil.
func (r *Rule) single(n, parent ast.Node, b match.Bindings) ast.Node {
	for _, with := range r.readings(b) {
		if isValue(n) && len(with) == 1 && isValue(with[0]) {
			return with[0]
		}
		stmts, ok := statements(with)
		switch {
		case !ok || !syntax.Is[ast.Stmt](n):
		case len(stmts) == 1 && syntax.IsClause(n) == syntax.IsClause(stmts[0]):
			return stmts[0]
		case syntax.IsClause(n) || slices.ContainsFunc(with, syntax.IsClause):
		case !slices.Contains(slices.Concat(match.Lists(parent)...), n):
		case len(stmts) == 0:
			return &ast.EmptyStmt{}
		case !slices.ContainsFunc(stmts, declares): // a block would hide the names from what follows
			return &ast.BlockStmt{List: stmts}
		}
	}
	return nil
}

// value returns the new value if n is "Key: value" and the rule keeps the key, or else nil.
func (r *Rule) value(n ast.Node, b match.Bindings) ast.Node {
	was, ok := n.(*ast.KeyValueExpr)
	if !ok {
		return nil
	}
	for _, with := range r.readings(b) {
		if len(with) != 1 {
			continue
		}
		if is, ok := with[0].(*ast.KeyValueExpr); ok && match.Equal(was.Key, is.Key) {
			return is.Value
		}
	}
	return nil
}

// spliced returns a shallow copy of parent in which with replaces the children in run. It returns
// nil if the new nodes are not allowed in that list.
func spliced(parent ast.Node, run, with []ast.Node) ast.Node {
	fields := reflect.New(reflect.TypeOf(parent).Elem()).Elem()
	fields.Set(reflect.ValueOf(parent).Elem())
	for _, field := range fields.Fields() {
		var ok bool
		switch list := field.Addr().Interface().(type) {
		case *[]ast.Expr:
			exprs, fit := expressions(with)
			_, assigns := parent.(*ast.AssignStmt) // without one side, it would absorb the next line
			ok = fit && (len(exprs) > 0 || !assigns) && swap(list, run, exprs)
		case *[]ast.Stmt:
			stmts, fit := statements(with)
			ok = fit && swap(list, run, stmts)
		}
		if ok {
			return fields.Addr().Interface().(ast.Node)
		}
	}
	return nil
}

func swap[N ast.Node](list *[]N, run []ast.Node, with []N) bool {
	index := func(n ast.Node) int { return slices.IndexFunc(*list, func(e N) bool { return ast.Node(e) == n }) }
	first, last := index(run[0]), index(run[len(run)-1])
	if first >= 0 {
		*list = slices.Concat((*list)[:first], with, (*list)[last+1:])
	}
	return first >= 0
}

func expressions(nodes []ast.Node) (exprs []ast.Expr, ok bool) {
	for _, n := range nodes {
		e, ok := n.(ast.Expr)
		if !ok {
			return nil, false
		}
		exprs = append(exprs, e)
	}
	return exprs, true
}

// statements converts nodes to statements. A single expression becomes an expression statement.
func statements(nodes []ast.Node) (stmts []ast.Stmt, ok bool) {
	for _, n := range nodes {
		if len(nodes) == 1 && isValue(n) {
			n = &ast.ExprStmt{X: n.(ast.Expr)}
		}
		stmt, ok := n.(ast.Stmt)
		if !ok {
			return nil, false
		}
		stmts = append(stmts, stmt)
	}
	return stmts, true
}

func isValue(n ast.Node) bool { return syntax.Is[ast.Expr](n) && !syntax.Is[*ast.KeyValueExpr](n) }

func declares(stmt ast.Stmt) bool {
	assign, ok := stmt.(*ast.AssignStmt)
	return syntax.Is[*ast.DeclStmt](stmt) || ok && assign.Tok == token.DEFINE
}
