package draft

import (
	"cmp"
	"fmt"
	"go/types"
	"maps"
	"slices"
	"strings"
)

// harness returns the test file that declares the API and runs the search. runtime is the
// import path of the woven build's run time, and control is the directory of the search.
func (a *api) harness(runtime, control string) string {
	var body strings.Builder
	own := a.pkg.Checked().Types
	aliases := map[string]string{runtime: "_draftrt", runtime + "/search": "_draft", "testing": "_drafttesting"}
	// names returns an object as the harness writes it, and as a draft does.
	names := func(obj types.Object) (here, inDraft string) {
		if obj.Pkg() == own {
			return obj.Name(), a.style.qualify(obj.Name())
		}
		importPath := obj.Pkg().Path()
		aliases[importPath] = cmp.Or(aliases[importPath], fmt.Sprint("_draft", len(aliases)))
		return aliases[importPath] + "." + obj.Name(), obj.Pkg().Name() + "." + obj.Name()
	}
	local := a.pkg.PkgPath
	if a.style.outer {
		local = ""
	}
	fmt.Fprintf(&body, "var _draftAPI = &_draft.API{\nDir: %q, Local: %q,\n", control, local)
	body.WriteString("State: _draftrt.State[:], Attach: _draftrt.Search,\nFuncs: []_draft.Func{\n")
	for _, fn := range a.funcs {
		value, call := names(fn)
		args, _ := typeArguments(fn)
		value, call = value+args, call+args
		var params, results []string
		if receiver := receiverOf(fn); receiver != nil {
			star := ""
			if _, ok := types.Unalias(fn.Signature().Recv().Type()).(*types.Pointer); ok {
				star = "*"
			}
			value, call = "("+star+receiver.Obj().Name()+args+")."+fn.Name(), fn.Name()
			params = append(params, cmp.Or(fn.Signature().Recv().Name(), receiver.Obj().Name()))
		}
		for v := range fn.Signature().Params().Variables() {
			params = append(params, nameOf(v))
		}
		for v := range fn.Signature().Results().Variables() {
			results = append(results, nameOf(v))
		}
		fmt.Fprintf(&body, "{Name: %q, Call: %q, Value: %s, Params: %#v, Results: %#v, Method: %t, Helper: %t},\n",
			shortName(fn), call, value, params, results, receiverOf(fn) != nil, fn.Pkg() != own)
	}
	list := func(field, prefix string, objects []types.Object) {
		fmt.Fprintf(&body, "},\n%s: []_draft.Object{\n", field)
		for _, obj := range objects {
			value, name := names(obj)
			fmt.Fprintf(&body, "{Name: %q, Value: %s%s},\n", name, prefix, value)
		}
	}
	list("Constants", "", a.constants)
	list("Sentinels", "", a.sentinels)
	list("Switches", "&", a.switches)

	var text strings.Builder
	fmt.Fprintf(&text, "package %s\n\n", a.pkg.Name)
	for _, importPath := range slices.Sorted(maps.Keys(aliases)) {
		fmt.Fprintf(&text, "import %s %q\n", aliases[importPath], importPath)
	}
	fmt.Fprintf(&text, harnessEnd, body.String(), searchTest)
	return text.String()
}

// nameOf returns the name of a parameter or a result, or else one that fits its type.
func nameOf(v *types.Var) string {
	if v.Name() != "" && v.Name() != "_" {
		return v.Name()
	}
	if named := namedOf(v.Type()); named != nil {
		return named.Obj().Name()
	}
	names := map[string]string{"bool": "OK", "string": "text", "int": "n", "[]error": "errs"}
	return cmp.Or(names[v.Type().String()], "value")
}

const (
	searchTest = "TestMutateDraftSearch"
	harnessEnd = `
%s}}

func init() { _draft.Declare(_draftAPI) }

func %s(t *_drafttesting.T) {
	if err := _draft.Main(_draftAPI); err != nil {
		t.Fatal(err)
	}
}
`
)
