package draft

import (
	"go/types"
	"strings"
)

// typeParams returns the type parameters of a function, or of the type that it is a method of.
func typeParams(fn *types.Func) (generic types.Type, params *types.TypeParamList) {
	if receiver := receiverOf(fn); receiver != nil {
		return receiver, receiver.TypeParams()
	}
	return fn.Signature(), fn.Signature().TypeParams()
}

func isGeneric(fn *types.Func) bool {
	_, params := typeParams(fn)
	return params.Len() > 0
}

// typeArguments returns the list with which a draft instantiates a function or its receiver, such
// as "[[]int, int]". The list is empty if nothing is generic. It reports whether it has found one.
func typeArguments(fn *types.Func) (list string, ok bool) {
	generic, params := typeParams(fn)
	if params.Len() == 0 {
		return "", true
	}
	for _, kind := range []types.BasicKind{types.Int, types.String, types.Float64} {
		var args []types.Type
		var names []string
		for param := range params.TypeParams() {
			args = append(args, typeFor(param, types.Typ[kind]))
			names = append(names, args[len(args)-1].String())
		}
		if _, err := types.Instantiate(nil, generic, args, true); err == nil {
			return "[" + strings.Join(names, ", ") + "]", true
		}
	}
	return "", false
}

// typeFor returns basic, or a slice or a map of it if a parameter has a constraint such as ~[]E.
func typeFor(param *types.TypeParam, basic types.Type) types.Type {
	for embedded := range param.Underlying().(*types.Interface).EmbeddedTypes() {
		if union, ok := embedded.(*types.Union); ok && union.Len() == 1 {
			switch union.Term(0).Type().(type) {
			case *types.Slice:
				return types.NewSlice(basic)
			case *types.Map:
				return types.NewMap(basic, basic)
			}
		}
	}
	return basic
}
