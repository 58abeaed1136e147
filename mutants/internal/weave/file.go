package weave

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/internal/load"
)

// A file collects what is to be inserted into one file.
type file struct {
	*load.File
	woven  *Woven
	opts   Options
	points map[pointKey]*switchPoint
	wraps  []wrap
	// usesAgain is set if the file uses package again.
	usesAgain bool
	lastCalls map[ast.Node]token.Pos
	escapes   map[ast.Node]map[types.Object]bool
}

type pointKey struct {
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
		File: source, woven: w, opts: opts, points: map[pointKey]*switchPoint{},
		lastCalls: map[ast.Node]token.Pos{}, escapes: map[ast.Node]map[types.Object]bool{},
	}
}

func (f *file) info() *types.Info { return f.Package.Checked().Info }

// weavable reports whether the file may be changed. The program can see the text
// of an embedded file.
func (f *file) weavable() bool { return f.Package.Mutable && !f.Embedded }

func (f *file) avoids(n ast.Node) bool {
	line := func(pos token.Pos) int { return f.Token.PositionFor(pos, false).Line }
	return f.opts.Avoid(f.Name, line(n.Pos()), line(n.End()))
}

// add adds a variant to its switch point. Variants of the same node and form share one.
func (f *file) add(v *variant) {
	key := pointKey{v.point.node(), v.point.form}
	if f.points[key] == nil {
		v.point.index = len(f.woven.points)
		f.points[key] = v.point
		f.woven.points = append(f.woven.points, v.point)
	}
	v.point = f.points[key]
	v.point.variants = append(v.point.variants, v)
	v.number = len(v.point.variants)
}

func depthOf(pathLength int, form form) int { return pathLength*int(pick+1) + int(form) }

// text returns the woven source of the file.
func (f *file) text() string {
	importSpec := fmt.Sprintf("; import %s %q", f.woven.name, f.Package.Module.Path+"/"+f.woven.name)
	if f.usesAgain {
		importSpec += fmt.Sprintf("; import %sagain %q", f.woven.name, f.Package.Module.Path+"/"+f.woven.name+"/again")
		// The file may use nothing else of the run time.
		f.insert(f.Syntax.Decls[len(f.Syntax.Decls)-1].End(), "; var _ "+f.woven.name+".Int")
	}
	wraps := append([]wrap{{from: f.Syntax.Name.End(), to: f.Syntax.Name.End(), before: importSpec}}, f.wraps...)
	for _, p := range f.points {
		wraps = append(wraps, p.wrap())
	}
	return f.wrapped(f.Token.Pos(0), f.Token.Pos(len(f.Text)), wraps)
}

// wrapped returns a part of the source, with wraps that lie inside it.
func (f *file) wrapped(from, to token.Pos, wraps []wrap) string {
	type insertion struct {
		at token.Pos
		// Ends come first, innermost first, then beginnings, outermost first.
		order int
		text  string
	}
	var list []insertion
	for _, w := range wraps {
		list = append(list, insertion{w.from, w.depth, w.before}, insertion{w.to, -w.depth, w.after})
	}
	slices.SortStableFunc(list, func(a, b insertion) int {
		return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.order, b.order))
	})
	var out strings.Builder
	done := f.Offset(from)
	for _, in := range list {
		out.WriteString(f.Text[done:f.Offset(in.at)])
		out.WriteString(in.text)
		done = f.Offset(in.at)
	}
	out.WriteString(f.Text[done:f.Offset(to)])
	return out.String()
}
