package generate

import (
	"fmt"
	"go/ast"
	"go/token"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/astutil"

	"github.com/redhanded-go/redhanded/mutants/internal/load"
)

const directive = "//mutate:ignore"

// Ignores are the //mutate:ignore comments of a file.
type Ignores struct {
	// byLine lists each comment under every line that it covers.
	byLine map[int][]*ignore
	file   *token.File
}

type ignore struct {
	from, to token.Pos
	// operators is empty if the comment applies to all operators.
	operators []string
	reason    string
}

var operatorList = regexp.MustCompile(`^([\w-]+(?:\s*[,\s]\s*[\w-]+)*)\s*:(.*)$`)

// nearMiss matches a comment that was probably meant as an ignore comment. It allows other spacing,
// case or punctuation, a misspelling after the colon, and a position after another directive.
var nearMiss = regexp.MustCompile(
	`(?i)^(//\w+:.*)?/[/*]+[\s\pZ]*muta(te|nts?|tions?)([\s\pZ\pP]*ignore\b|:[a-z]+([\s:]|$))`)

// ReadIgnores finds the ignore comments in f. known lists the names of the operators. ReadIgnores
// calls warn for each comment that is probably a mistake.
func ReadIgnores(f *load.File, known []string, warn func(string)) *Ignores {
	ignores := &Ignores{byLine: map[int][]*ignore{}, file: f.Token}
	var starts map[int][]ast.Node
	for _, group := range f.Syntax.Comments {
		for _, comment := range group.List {
			text, ok := strings.CutPrefix(comment.Text+" ", directive)
			exact := ok && (text[0] == ' ' || text[0] == '\t')
			if !exact && !nearMiss.MatchString(comment.Text) {
				continue
			}
			place := fmt.Sprintf("%s:%d", f.Name, f.Line(comment.Pos()))
			if !exact {
				warn(place + ": this comment ignores nothing: it must start with exactly " + directive + " and a space")
				continue
			}
			ig := parseIgnore(strings.TrimSpace(text), known, func(problem string) { warn(place + ": " + problem) })
			if ig == nil {
				continue
			}
			if starts == nil {
				starts = ignores.starts(f.Syntax)
			}
			nodes := ignores.covered(f, f.Line(group.End())+1, comment, starts)
			if len(nodes) == 0 {
				warn(place + ": " + directive + " is not on or above any code")
				continue
			}
			ig.from, ig.to = nodes[0].Pos(), nodes[len(nodes)-1].End()
			for line := ignores.line(ig.from); line <= ignores.line(ig.to); line++ {
				ignores.byLine[line] = append(ignores.byLine[line], ig)
			}
		}
	}
	return ignores
}

func parseIgnore(text string, known []string, warn func(string)) *ignore {
	ig := &ignore{reason: text}
	if parts := operatorList.FindStringSubmatch(text); parts != nil {
		names := strings.FieldsFunc(parts[1], func(r rune) bool { return r == ',' || r == ' ' || r == '\t' })
		unknown := slices.IndexFunc(names, func(name string) bool { return !slices.Contains(known, name) })
		if unknown < 0 {
			ig.operators, ig.reason = names, strings.TrimSpace(parts[2])
		} else if len(names) == 1 || strings.Contains(parts[1], ",") {
			warn(fmt.Sprintf("%q is not an operator, so this %s covers all operators", names[unknown], directive))
		}
	}
	if ig.reason == "" {
		warn(directive + " gives no reason, so it covers nothing")
		return nil
	}
	return ig
}

func (ig *Ignores) line(pos token.Pos) int { return ig.file.PositionFor(pos, false).Line }

// starts maps each line to the outermost nodes that begin on it.
func (ig *Ignores) starts(file *ast.File) map[int][]ast.Node {
	starts := map[int][]ast.Node{}
	for _, decl := range file.Decls {
		for n := range ast.Preorder(decl) {
			switch n.(type) {
			case *ast.CommentGroup, *ast.Comment:
				continue
			}
			line := ig.line(n.Pos())
			if before := starts[line]; len(before) == 0 || before[len(before)-1].End() <= n.Pos() {
				starts[line] = append(before, n)
			}
		}
	}
	return starts
}

// covered returns the nodes on a comment's line. If the comment has the line to itself, it returns
// the nodes on the line below, which is the first line after the comment's group.
func (ig *Ignores) covered(f *load.File, below int, comment *ast.Comment, starts map[int][]ast.Node) []ast.Node {
	line := ig.line(comment.Pos())
	before := f.Text[f.Offset(ig.file.LineStart(line)):f.Offset(comment.Pos())]
	if strings.TrimSpace(before) == "" {
		return starts[below]
	}
	if nodes := starts[line]; len(nodes) > 0 {
		switch nodes[len(nodes)-1].(type) {
		case ast.Stmt, ast.Decl, ast.Spec, *ast.KeyValueExpr, *ast.CompositeLit:
			return nodes
		}
	}
	// The line continues a statement that began on an earlier line.
	last := comment.Pos() - token.Pos(len(before)-len(strings.TrimRight(before, " \t")))
	path, _ := astutil.PathEnclosingInterval(f.Syntax, last-1, last)
	for _, n := range path {
		switch n.(type) {
		case *ast.BlockStmt:
		case ast.Stmt, ast.Decl, ast.Spec:
			return []ast.Node{n}
		}
	}
	return nil
}

// Reason returns why a mutant of the operator at pos is ignored, or "".
func (ig *Ignores) Reason(operator string, pos token.Pos) string {
	for _, c := range ig.byLine[ig.line(pos)] {
		if c.from <= pos && pos < c.to && (len(c.operators) == 0 || slices.Contains(c.operators, operator)) {
			return c.reason
		}
	}
	return ""
}
