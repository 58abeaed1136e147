package weave

import (
	"fmt"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
)

// wrap returns the code that chooses between the original and the variants.
func (p *switchPoint) wrap() wrap {
	node, rt := p.node(), p.file.woven.name
	w := wrap{from: node.Pos(), to: node.End(), depth: depthOf(len(p.path), p.form)}
	state := fmt.Sprintf("%s.State[%d]", rt, p.index)
	// each formats every variant with the condition for taking it, and its text.
	// The first condition calls Trace, unless the switch point is off.
	traced := state + " != 0 && " + p.trace()
	each := func(format string) string {
		var out strings.Builder
		value := traced
		for _, v := range p.variants {
			fmt.Fprintf(&out, format, fmt.Sprint(value, " == ", v.number), p.onFirstLine(v.text))
			value = state
		}
		return out.String()
	}
	switch p.form {
	case mark:
		w.before = "if " + state + " != 0 { " + p.trace() + " };"
	case statement:
		w.before, w.after = each("if %s { %s } else ")+"{", "}"
	case block:
		w.before, w.after = "{"+each("if %s { %s } else "), "}"
	case header:
		w.before, w.after = "func() {"+each("if %s { %s } else ")+"{", "}}()"
	case clause:
		w.from = syntax.ClauseBody(node)[0].Pos()
		w.before = "if " + traced + " > 0 { break };"
	case value:
		w.before = " func() " + p.typ + " {" + each("if %s { return (%s) };") + " return ("
		w.after = ")}()"
	case condition:
		// Comparisons are untyped, and so suit a named boolean type too.
		w.before = "(" + each("%s && (%s) || ") + state + " <= 0 && ("
		w.after = "))"
	case pick:
		w.before = "([...]" + p.typ + "{"
		w.after = each(",%.0s %s") + fmt.Sprintf("}[%s.Pick(%d)])", rt, p.index)
		if strings.Contains(w.after, "\n") {
			w.after += p.file.lineDirective(w.to)
		}
	}
	if strings.Contains(w.before, "\n") {
		w.before += p.file.lineDirective(w.from)
	}
	return w
}

// trace returns the call of the run time's Trace, with the infection checks.
func (p *switchPoint) trace() string {
	var (
		checked uint64
		checks  strings.Builder
	)
	rt := p.file.woven.name
	for _, v := range p.variants {
		if v.check != "" {
			checked |= 1 << v.number
			fmt.Fprintf(&checks, "case %d: %s;", v.number, v.check)
		}
	}
	differs := rt + ".NoCheck"
	if checked != 0 {
		const format = "func(%[1]sv %[1]s.Int) %[1]s.Bool { switch %[1]sv { %s }; return 0 == 0 }"
		differs = fmt.Sprintf(format, rt, checks.String())
	}
	return fmt.Sprintf("%s.Trace(%d, %d, %s)", rt, p.index, checked, differs)
}

// onFirstLine makes a variant begin on the line of its switch point, even if the
// variants before it take several lines.
func (p *switchPoint) onFirstLine(text string) string {
	if slices.ContainsFunc(p.variants, func(v *variant) bool { return strings.Contains(v.text, "\n") }) {
		return p.file.lineDirective(p.node().Pos()) + text
	}
	return text
}
