package named_test

import (
	"flag"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/config"
	"github.com/redhanded-go/redhanded/mutants/internal/match"
	"github.com/redhanded-go/redhanded/mutants/internal/named"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

var sample = flag.String("sample", "testdata/twins.go", "the Go `file` whose every site TestAnchorEverySite names")

func TestAnchor(t *testing.T) {
	const stock = "package p\nfunc init() { f(1) }\nfunc Sell(n int) {\n\tif n > 0 {\n\t\tn--\n\t}\n\tif n > 0 {\n\t\tg(5)\n\t}\n\th()\n\ti()\n\th()\n}\n"
	root := tree(t, files{"s/a.go": stock, "s/b.go": "package p\nfunc init() { f(1) }\n"})
	for _, c := range []struct {
		last, text string
		want       config.Edit
	}{
		{"n--", "n++", config.Edit{Func: "Sell", Find: "n--", Replace: new("n++")}},
		{"5", "6", config.Edit{Func: "Sell", Find: "g(5)", Replace: new("g(6)")}},
		{"n > 0", "n >= 0", config.Edit{Func: "Sell", Find: "if n > 0 {\n\tg(5)\n}", Replace: new("if n >= 0 {\n\tg(5)\n}")}},
		{"h()", "if false { h() }", config.Edit{Func: "Sell", Find: "i()\nh()", Replace: new("i()\nif false { h() }")}},
		{"1", "2", config.Edit{File: "a.go", Func: "init", Find: "f(1)", Replace: new("f(2)")}},
		{"package p", "package q", config.Edit{File: "a.go", Text: "package p\n", Replace: new("package q\n")}},
	} {
		at := strings.LastIndex(stock, c.last)
		m := mutant.Mutant{Edits: []mutant.Edit{{File: "s/a.go", Start: at, End: at + len(c.last), Text: c.text}}}
		e, err := named.NewResolver(named.Source{Root: root}).Anchor(m, "m")
		require.NoError(t, err)
		assert.Equal(t, config.Entry{Name: "m", Dir: "s", Path: "s/mutants.toml", Edit: c.want}, e)
	}
}

// Each anchor goes through a real mutants.toml, and must give the same program.
func TestAnchorEverySite(t *testing.T) {
	data, err := os.ReadFile(*sample)
	require.NoError(t, err)
	text := string(data)
	parse := func(text string) *ast.File {
		syntax, err := parser.ParseFile(token.NewFileSet(), "", text, parser.SkipObjectResolution)
		require.NoError(t, err)
		return syntax
	}
	root := tree(t, files{"a.go": text})
	resolver := named.NewResolver(named.Source{Root: root})
	f := match.File{Syntax: parse(text), Text: text}
	sites, byText := 0, 0
	for n := range ast.Preorder(f.Syntax) {
		edit := mutant.Edit{File: "a.go", Start: f.Offset(n.Pos()), End: f.Offset(n.End())}
		switch n := n.(type) {
		case *ast.BinaryExpr:
			edit.Text = "(!(" + text[edit.Start:edit.End] + "))"
		case *ast.ReturnStmt, *ast.BranchStmt, *ast.DeferStmt:
			edit.Text = "if false { " + text[edit.Start:edit.End] + " }"
		case *ast.CaseClause:
			edit.Text = text[edit.Start:f.Offset(n.Colon)] + ": other()"
		case *ast.BlockStmt:
			edit.Text = "{}"
		}
		if block, ok := n.(*ast.BlockStmt); edit.Text == "" || ok && len(block.List) == 0 {
			continue
		}
		m := mutant.Mutant{Edits: []mutant.Edit{edit}}
		e, err := resolver.Anchor(m, "m")
		require.NoError(t, err)
		require.NoError(t, config.Append(filepath.Join(root, e.Path), e))
		c, err := config.Load(root, nil)
		require.NoError(t, err)
		r, err := resolver.Resolve(c.Entries[0])
		require.NoError(t, err)
		require.True(t, match.Equal(parse(m.Apply("a.go", text)), parse(mutated(t, r, "a.go"))), "%+v", e)
		require.NoError(t, os.Remove(filepath.Join(root, e.Path)))
		sites++
		if e.Text != "" {
			byText++
		}
	}
	assert.Positive(t, sites)
	assert.Zero(t, byText, "of %d sites", sites)
}
