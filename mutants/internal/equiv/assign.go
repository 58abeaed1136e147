package equiv

import (
	"go/ast"
	"go/types"
	"slices"
)

// declare applies a declaration of variables.
func (ev *evaluator) declare(spec *ast.ValueSpec) {
	var names []ast.Expr
	for _, name := range spec.Names {
		names = append(names, name)
		if spec.Values == nil {
			ev.store(name, value{})
		}
	}
	if spec.Values != nil {
		ev.assign(names, spec.Values)
	}
}

// assign applies an assignment. The new values are unknown unless there is one
// source for each target.
func (ev *evaluator) assign(targets, sources []ast.Expr) {
	values := make([]value, len(targets))
	for i, target := range targets {
		t := ev.info.TypeOf(target)
		if len(sources) == len(targets) {
			values[i] = ev.valueAs(sources[i], t)
		} else {
			values[i] = unknownOf(t)
		}
	}
	if len(targets) == 1 && len(sources) == 1 && ev.allocate(targets[0], sources[0]) {
		return
	}
	if len(targets) > 1 && !ev.independent(targets) {
		ev.forgetTargets(ev.state, targets...)
		clear(ev.state.memory)
		return
	}
	for i, target := range targets {
		ev.store(target, values[i])
	}
}

// independent reports whether assigning one target cannot change which variable
// another target denotes.
func (ev *evaluator) independent(targets []ast.Expr) bool {
	return !slices.ContainsFunc(targets, func(target ast.Expr) bool {
		switch target := target.(type) {
		case *ast.Ident:
			return false
		case *ast.SelectorExpr:
			base := ev.local(target.X)
			return base == nil || slices.ContainsFunc(targets, func(e ast.Expr) bool { return ev.local(e) == base })
		}
		return true
	})
}

// allocate applies an assignment such as p := &T{f: 1} or v := T{}, in which the
// target is a local variable. It reports whether the assignment has that form.
func (ev *evaluator) allocate(target, source ast.Expr) bool {
	v := ev.local(target)
	if v == nil || !types.Identical(v.Type(), ev.info.TypeOf(source)) {
		return false
	}
	address, isAddress := source.(*ast.UnaryExpr)
	if isAddress {
		source = address.X
	}
	literal, ok := source.(*ast.CompositeLit)
	if !ok || ev.info.TypeOf(literal) == nil {
		return false
	}
	fields, ok := ev.info.TypeOf(literal).Underlying().(*types.Struct)
	if !ok {
		return false
	}
	var content value
	for i, element := range literal.Elts {
		field := fields.Field(i)
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			field = ev.root(pair.Key)
			element = pair.Value
		}
		if field == nil {
			return false
		}
		content = content.with(field.Origin(), ev.valueAs(element, field.Type()))
	}
	if !isAddress {
		ev.state.locals[v] = content
		return true
	}
	pointer := unknown()
	pointer.axioms = []*formula{less(value{}, pointer)}
	ev.state.locals[v] = pointer
	ev.state.memory[pointer] = content
	ev.state.private[v] = true
	return true
}

// store gives a new value to the variable or field that target denotes.
func (ev *evaluator) store(target ast.Expr, v value) {
	switch target := target.(type) {
	case *ast.Ident:
		if local := ev.local(target); local != nil {
			ev.state.locals[local] = v
		} else if variable := ev.root(target); variable != nil {
			ev.write(ev.addressOf(variable), v)
		}
		return
	case *ast.SelectorExpr:
		if field := directField(ev.info, target); field != nil {
			changed := ev.structOf(target.X).with(field, v)
			if isPointer(ev.info.TypeOf(target.X)) {
				ev.write(ev.value(target.X), changed)
			} else {
				ev.store(target.X, changed)
			}
			return
		}
	}
	ev.forgetTargets(ev.state, target)
	clear(ev.state.memory)
}

// write changes the value at an address. Any other shared address may be the same one.
func (ev *evaluator) write(address, v value) {
	ev.state.forgetShared()
	ev.state.memory[address] = v
}
