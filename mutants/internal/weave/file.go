package weave

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
)

// A file collects what is to be inserted into one file.
type file struct {
	*load.File
	woven     *Woven
	opts      Options
	hosts     map[hostKey]*host
	wraps     []wrap
	lastCalls map[ast.Node]token.Pos
	escapes   map[ast.Node]map[types.Object]bool
}

type hostKey struct {
	node ast.Node
	form form
}

// A wrap is text to insert before and after a piece of source.
type wrap struct {
	from, to      token.Pos
	before, after string
	// depth orders wraps that begin or end at one place.
	depth int
}

func newFile(w *Woven, source *load.File, opts Options) *file {
	return &file{
		File: source, woven: w, opts: opts, hosts: map[hostKey]*host{},
		lastCalls: map[ast.Node]token.Pos{}, escapes: map[ast.Node]map[types.Object]bool{},
	}
}

func (f *file) info() *types.Info { return f.Package.Checked().Info }

// weavable is false for a file whose text the program can see.
func (f *file) weavable() bool { return f.Package.Mutable && !f.Embedded }

func (f *file) avoids(n ast.Node) bool {
	return f.opts.Avoid(f.Name, f.Token.PositionFor(n.Pos(), false).Line, f.Token.PositionFor(n.End(), false).Line)
}

// add joins a variant to the others of its host.
func (f *file) add(v *variant) {
	key := hostKey{v.host.node(), v.host.form}
	if f.hosts[key] == nil {
		v.host.index = len(f.woven.hosts)
		f.hosts[key], f.woven.hosts = v.host, append(f.woven.hosts, v.host)
	}
	v.host = f.hosts[key]
	v.host.variants = append(v.host.variants, v)
	v.number = len(v.host.variants)
}

// countSteps adds a step to each way in which code can come round again: a
// loop, a goto, and a function that calls another.
func (f *file) countSteps() {
	if !f.weavable() {
		return
	}
	step := func() string {
		f.woven.counters++
		return fmt.Sprintf("%s.Step(%d);", f.woven.name, f.woven.counters-1)
	}
	atStart := func(body *ast.BlockStmt) {
		if !f.avoids(&ast.Ident{NamePos: body.Lbrace}) {
			f.wraps = append(f.wraps, wrap{from: body.Lbrace + 1, to: body.Lbrace + 1, before: step()})
		}
	}
	ast.PreorderStack(f.Syntax, nil, func(n ast.Node, parents []ast.Node) bool {
		switch n := n.(type) {
		case *ast.BlockStmt:
			switch parent := parents[len(parents)-1].(type) {
			case *ast.ForStmt, *ast.RangeStmt:
				atStart(n)
			case *ast.FuncDecl, *ast.FuncLit:
				if fn, ok := parent.(*ast.FuncDecl); ok && !f.hasHostIn(fn) && generate.IsPure(f.info(), n) {
					break
				}
				atStart(n)
			}
		case *ast.BranchStmt:
			if n.Tok == token.GOTO && !f.avoids(n) {
				f.wraps = append(f.wraps, wrap{from: n.Pos(), to: n.End(), before: "{" + step(), after: "}", depth: depthOf(len(parents)+1, pick)})
			}
		}
		return true
	})
}

// hasHostIn reports whether a function is woven, and so too large to be inlined anyway.
func (f *file) hasHostIn(fn *ast.FuncDecl) bool {
	for n := range ast.Preorder(fn) {
		for form := range pick + 1 {
			if f.hosts[hostKey{n, form}] != nil {
				return true
			}
		}
	}
	return false
}

func depthOf(pathLength int, form form) int { return pathLength*int(pick+1) + int(form) }

func (f *file) text() string {
	type insertion struct {
		at token.Pos
		// Ends come first, innermost first, then beginnings, outermost first.
		order int
		text  string
	}
	list := []insertion{{f.Syntax.Name.End(), 0, fmt.Sprintf("; import %s %q", f.woven.name, f.Package.Module.Path+"/"+f.woven.name)}}
	wraps := f.wraps
	for _, h := range f.hosts {
		wraps = append(wraps, h.wrap())
	}
	for _, w := range wraps {
		list = append(list, insertion{w.from, w.depth, w.before}, insertion{w.to, -w.depth, w.after})
	}
	slices.SortFunc(list, func(a, b insertion) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.order, b.order)) })
	var out strings.Builder
	done := 0
	for _, in := range list {
		out.WriteString(f.Text[done:f.Offset(in.at)])
		out.WriteString(in.text)
		done = f.Offset(in.at)
	}
	out.WriteString(f.Text[done:])
	return out.String()
}

// wrap writes the choice between the host and its variants.
func (h *host) wrap() wrap {
	node, rt := h.node(), h.file.woven.name
	w := wrap{from: node.Pos(), to: node.End(), depth: depthOf(len(h.path), h.form)}
	state := fmt.Sprintf("%s.State[%d]", rt, h.index)
	// each writes every variant, with its number.
	each := func(format string) string {
		var out strings.Builder
		for _, v := range h.variants {
			fmt.Fprintf(&out, format, state, v.number, h.rewound(v.text))
		}
		return out.String()
	}
	traced := fmt.Sprintf("if %s < 0 { %s };", state, h.trace())
	switch h.form {
	case mark:
		w.before = traced
	case statement:
		w.before, w.after = each("if %s == %d { %s } else ")+"{"+traced, "}"
	case block:
		w.before, w.after = "{"+each("if %s == %d { %s } else ")+"{"+traced, "}}"
	case header:
		w.before, w.after = "func() {"+each("if %s == %d { %s } else ")+"{"+traced, "}}()"
	case clause:
		w.from = syntax.ClauseBody(node)[0].Pos()
		w.before = "if " + state + " > 0 { break };" + traced
	case value:
		w.before, w.after = " func() "+h.typ+" {"+each("if %s == %d { return (%s) };")+traced+" return (", ")}()"
	case condition:
		// Comparisons are untyped, and so suit a named boolean type too.
		w.before = "(" + each("%s == %d && (%s) || ") + fmt.Sprintf("(%[1]s == 0 || %[1]s < 0 && %s == 0) && (", state, h.trace())
		w.after = "))"
	case pick:
		w.before = "([...]" + h.typ + "{"
		w.after = each(",%.0s %[3]s") + fmt.Sprintf("}[%s.Pick(%d)])", rt, h.index)
		if strings.Contains(w.after, "\n") {
			w.after += h.lineOf(w.to)
		}
	}
	if strings.Contains(w.before, "\n") {
		w.before += h.lineOf(w.from)
	}
	return w
}

func (h *host) trace() string {
	var (
		probed uint64
		probes strings.Builder
	)
	rt := h.file.woven.name
	for _, v := range h.variants {
		if v.probe != "" {
			probed |= 1 << v.number
			fmt.Fprintf(&probes, "case %d: %s;", v.number, v.probe)
		}
	}
	differs := rt + ".NoProbe"
	if probed != 0 {
		differs = fmt.Sprintf("func(%[1]sv %[1]s.Int) %[1]s.Bool { switch %[1]sv { %s }; return 0 == 0 }", rt, probes.String())
	}
	return fmt.Sprintf("%s.Trace(%d, %d, %s)", rt, h.index, probed, differs)
}

// rewound makes a variant begin on its host's line, after others that took
// up several.
func (h *host) rewound(text string) string {
	if slices.ContainsFunc(h.variants, func(v *variant) bool { return strings.Contains(v.text, "\n") }) {
		return h.lineOf(h.node().Pos()) + text
	}
	return text
}

func (h *host) lineOf(pos token.Pos) string {
	at := h.file.Token.Position(pos)
	return fmt.Sprintf("/*line :%d:%d*/", at.Line, max(at.Column, 1))
}
