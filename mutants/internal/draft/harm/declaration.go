package harm

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/redhanded-go/redhanded/mutants/internal/load"
)

// A declaration is a function, a method, or a line of package-level variables.
type declaration struct {
	// name is qualified, as "pay.Ledger.Refund". method is its last part, for a method.
	name, method string
	names        []token.Pos
	references   []reference
	// types are the types of its expressions.
	types []types.Type
	// harm is set if its code cannot be read. lasting says what it does that outlasts the call.
	harm, lasting string
	// passesCode is set if it can exchange functions or interfaces with the code that uses it.
	passesCode bool
	// changesReceiver is set for a method that assigns a part of its receiver.
	changesReceiver bool
	// onReceiver holds the methods that it uses on its receiver, or on a part of that.
	onReceiver []types.Object
}

// A reference is a mention of a function, a method or a package-level variable.
type reference struct {
	types.Object
	// once is set if the mention is in code that runs at most once.
	once bool
	// immediate is set for a call that the declaration makes by itself, and not in a function that it hands on.
	immediate bool
	// method is the method that is used on the variable or on a part of it, or nil.
	method types.Object
}

func (a *Analysis) addFile(f *load.File) {
	info := f.Package.Checked().Info
	for n := range ast.Preorder(f.Syntax) {
		if e, ok := n.(*ast.InterfaceType); ok && info.TypeOf(e) != nil {
			for method := range info.TypeOf(e).(*types.Interface).Methods() {
				a.dynamic[method.Name()] = true
			}
		}
	}
	for _, decl := range f.Syntax.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			d := a.addDeclaration(f, decl, decl.Name)
			if decl.Body == nil {
				d.harm = "uses " + d.name + ", which is not written in Go"
			}
		case *ast.GenDecl:
			for _, spec := range decl.Specs {
				if v, ok := spec.(*ast.ValueSpec); ok && decl.Tok == token.VAR {
					a.addDeclaration(f, v, v.Names...)
				}
			}
		}
	}
}

func (a *Analysis) addDeclaration(f *load.File, root ast.Node, names ...*ast.Ident) *declaration {
	checked := f.Package.Checked()
	d := &declaration{name: f.Package.Name + "." + names[0].Name}
	for _, name := range names {
		d.names = append(d.names, name.Pos())
		a.decls[name.Pos()] = d
	}
	switch obj := checked.Info.Defs[names[0]].(type) {
	case *types.Func:
		d.name = QualifiedName(obj)
		if obj.Signature().Recv() != nil {
			d.method = obj.Name()
		}
		d.passesCode = exchangesCode(obj)
	case *types.Var:
		d.passesCode = true
	}
	if f.Package.UsesCgo() || len(checked.Errors) > 0 || strings.Contains(f.Text, "\n//go:linkname ") {
		d.harm = "uses " + f.Name + ", which is linked to code that cannot be read"
	}
	seen := map[types.Type]bool{}
	ast.PreorderStack(root, nil, func(n ast.Node, parents []ast.Node) bool {
		switch n := n.(type) {
		case *ast.GoStmt:
			d.lasting = "starts a goroutine in " + d.name
		case *ast.SendStmt:
			d.lasting = "sends on a channel in " + d.name // the receiver may do anything
		case *ast.SelectorExpr:
			if isStandardStream(checked.Info.Uses[n.Sel]) {
				return false
			}
		case *ast.Ident:
			a.addUse(d, use{checked.Info, append(parents, n)}, checked.Info.Uses[n])
		}
		if e, ok := n.(ast.Expr); ok {
			if t := checked.Info.TypeOf(e); t != nil && !seen[t] {
				seen[t] = true
				d.types = append(d.types, t)
			}
		}
		return true
	})
	return d
}

// exchangesCode reports whether functions or interfaces can pass between fn and its callers.
func exchangesCode(fn *types.Func) bool {
	return slices.ContainsFunc(parts(fn.Signature(), nil), carriesCode)
}

// configures reports whether a function outside the project seems to keep the code that it
// is given, as log.SetOutput does. Only its name can tell.
func (a *Analysis) configures(fn *types.Func) bool {
	return !a.declares(fn) && fn.Signature().Recv() == nil && carriesCode(fn.Signature().Params()) &&
		matches([]string{"Add*", "Handle*", "Register*", "Set*", "Use*"}, fn.Name())
}

// isTestLibrary reports whether a package is known to keep none of the values that tests hand to it.
func isTestLibrary(path string) bool {
	return path == "testing" || strings.HasPrefix(path, "github.com/stretchr/testify/") ||
		strings.HasPrefix(path, "github.com/google/go-cmp/")
}

// carriesCode is like holdsCode for the receiver, parameters or results of a function.
// It leaves out errors, through which code is hardly ever stored.
func carriesCode(t types.Type) bool {
	if tuple, ok := t.(*types.Tuple); ok {
		return slices.ContainsFunc(parts(tuple, nil), carriesCode)
	}
	return !isError(t) && holdsCode(t)
}

func isError(t types.Type) bool { return types.Identical(t, types.Universe.Lookup("error").Type()) }

func isStandardStream(obj types.Object) bool {
	return obj != nil && obj.Pkg() != nil && obj.Pkg().Path() == "os" &&
		(obj.Name() == "Stdout" || obj.Name() == "Stderr")
}

func (a *Analysis) addUse(d *declaration, u use, obj types.Object) {
	if obj == nil || obj.Pkg() == nil {
		return
	}
	switch obj := obj.(type) {
	case *types.Func:
		if isAbstract(obj) {
			a.dynamic[obj.Name()] = true
			a.dynamicUsers[obj.Name()] = append(a.dynamicUsers[obj.Name()], d)
		}
		if a.configures(obj) {
			a.configurers[obj.Pkg().Path()] = append(a.configurers[obj.Pkg().Path()], d)
		}
	case *types.Var:
		if obj.Kind() == types.RecvVar {
			_, isCopy := obj.Type().Underlying().(*types.Struct)
			d.changesReceiver = d.changesReceiver || u.assigned() && !isCopy && !u.runsOnce()
			if method := u.method(); method != nil && !u.runsOnce() {
				d.onReceiver = append(d.onReceiver, method)
			}
		}
		if obj.Parent() != obj.Pkg().Scope() {
			return
		}
		assigned := u.assigned()
		if assigned && !u.runsOnce() && !u.fillsCache() {
			d.lasting = "changes the variable " + QualifiedName(obj)
		}
		if assigned || u.escapes() {
			a.writers[obj.Pos()] = append(a.writers[obj.Pos()], d)
			if !a.declares(obj) && holdsCode(obj.Type()) && (assigned || !types.IsInterface(obj.Type())) {
				a.configurers[obj.Pkg().Path()] = append(a.configurers[obj.Pkg().Path()], d)
			}
		}
	default:
		return
	}
	d.references = append(d.references, reference{obj, u.runsOnce(), u.isImmediateCall(obj), u.method()})
	a.users[obj.Pos()] = append(a.users[obj.Pos()], d)
}

// QualifiedName returns the name of a package-level object or a method, as "pay.Fee"
// or "pay.Ledger.Refund".
func QualifiedName(obj types.Object) string { return obj.Pkg().Name() + "." + memberName(obj) }

// memberName is like QualifiedName, without the package.
func memberName(obj types.Object) string {
	if fn, ok := obj.(*types.Func); ok && fn.Signature().Recv() != nil {
		t := types.Unalias(fn.Signature().Recv().Type())
		if pointer, ok := t.(*types.Pointer); ok {
			t = types.Unalias(pointer.Elem())
		}
		if named, ok := t.(*types.Named); ok {
			return named.Obj().Name() + "." + obj.Name()
		}
	}
	return obj.Name()
}

// A use is the path from a declaration down to a name.
type use struct {
	info *types.Info
	path []ast.Node
}

// part returns the largest expression that selects a field or an element of the
// variable, and the node around that expression.
func (u use) part() (ast.Expr, ast.Node) {
	i := len(u.path) - 1
	for ; ; i-- {
		switch parent := u.path[i-1].(type) {
		case *ast.ParenExpr, *ast.StarExpr:
			continue
		case *ast.SelectorExpr:
			if s := u.info.Selections[parent]; s == nil || s.Kind() == types.FieldVal {
				continue
			}
		case *ast.IndexExpr:
			if parent.X == u.path[i] {
				continue
			}
		}
		return u.path[i].(ast.Expr), u.path[i-1]
	}
}

// method returns the method that the use selects on the variable or on a part of it, or nil.
func (u use) method() types.Object {
	e, parent := u.part()
	if selector, ok := parent.(*ast.SelectorExpr); ok && selector.X == e {
		return u.info.Uses[selector.Sel]
	}
	return nil
}

// assigned reports whether the use changes the variable or a part of it.
func (u use) assigned() bool {
	e, parent := u.part()
	switch parent := parent.(type) {
	case *ast.AssignStmt:
		return slices.Contains(parent.Lhs, e)
	case *ast.IncDecStmt:
		return true
	case *ast.RangeStmt:
		return parent.X != e
	case *ast.CallExpr:
		fn, ok := typeutil.Callee(u.info, parent).(*types.Builtin)
		return ok && parent.Args[0] == e && slices.Contains([]string{"clear", "copy", "delete"}, fn.Name())
	}
	return false
}

// fillsCache reports whether the use sets an element of a map, in a function that returns such an element.
func (u use) fillsCache() bool {
	e, _ := u.part()
	fn, inFunc := u.path[0].(*ast.FuncDecl)
	index, ok := e.(*ast.IndexExpr)
	if !ok || !inFunc || fn.Type.Results.NumFields() == 0 {
		return false
	}
	m, ok := u.info.TypeOf(index.X).Underlying().(*types.Map)
	return ok && types.Identical(m.Elem(), u.info.TypeOf(fn.Type.Results.List[0].Type))
}

// escapes reports whether the use lets other code store a function or an interface in the variable.
func (u use) escapes() bool {
	e, parent := u.part()
	t := u.info.TypeOf(e)
	if t == nil {
		return true
	}
	if tuple, ok := t.(*types.Tuple); ok { // as in v, ok := m[k]
		t = tuple.At(0).Type()
	}
	_, isFunc := t.Underlying().(*types.Signature)
	switch parent := parent.(type) {
	case *ast.UnaryExpr, *ast.SelectorExpr: // its address is taken, or a method is called
		_, isMethod := parent.(*ast.SelectorExpr)
		return holdsCode(t) && (!isMethod || !isError(t))
	case *ast.BinaryExpr:
		return false
	case *ast.CallExpr:
		if fn, ok := typeutil.Callee(u.info, parent).(*types.Builtin); ok && fn.Name() == "len" {
			return false
		}
	}
	if isFunc {
		// A closure can keep its arguments.
		return carriesCode(t.Underlying().(*types.Signature).Params())
	}
	return carriesCode(t)
}

// isImmediateCall reports whether the use calls the function obj, outside any function
// literal but the body of a subtest.
func (u use) isImmediateCall(obj types.Object) bool {
	e, parent := u.part()
	if selector, ok := parent.(*ast.SelectorExpr); ok { // a method
		e, parent = selector, u.path[slices.Index(u.path, parent)-1]
	}
	call, ok := parent.(*ast.CallExpr)
	if _, isFunc := obj.(*types.Func); !isFunc || !ok || call.Fun != e {
		return false
	}
	for i, n := range u.path {
		if _, ok := n.(*ast.FuncLit); ok {
			outer, _ := u.path[i-1].(*ast.CallExpr)
			if outer == nil {
				return false
			}
			if fn := typeutil.StaticCallee(u.info, outer); fn == nil || fn.Pkg().Path() != "testing" {
				return false
			}
		}
	}
	return true
}

// runsOnce reports whether the use is in an argument of sync.Once.Do or a similar
// function, or in the initial value of a variable but outside a function literal.
func (u use) runsOnce() bool {
	inLiteral := false
	for i, n := range u.path[:len(u.path)-1] {
		switch n := n.(type) {
		case *ast.FuncLit:
			inLiteral = true
		case *ast.CallExpr:
			fn := typeutil.StaticCallee(u.info, n)
			if fn != nil && n.Fun != u.path[i+1] && strings.HasPrefix(QualifiedName(fn), "sync.Once") {
				return true
			}
		}
	}
	_, inVariable := u.path[0].(*ast.ValueSpec)
	e, parent := u.part()
	call, isCall := parent.(*ast.CallExpr)
	return inVariable && !inLiteral && isCall && call.Fun == e
}
