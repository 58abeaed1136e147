package draft

import (
	"regexp"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/internal/draft/search"
)

var inputPattern = regexp.MustCompile(`(:= )?\btt\.([\pL\pN_]+)(\.?)`)

// inline returns a function that puts the values of a script's inputs into an expression.
// An input that is a receiver, or that a check looks at, gets a declaration instead.
func inline(script search.Script, checks []search.Check) (declarations []string, fill func(string) string) {
	declared := map[string]bool{}
	for _, match := range inputPattern.FindAllStringSubmatch(script.Call, -1) {
		declared[match[2]] = match[3] == "." && !strings.Contains(script.Call, match[0]+"..")
	}
	for _, c := range checks {
		for _, match := range inputPattern.FindAllStringSubmatch(c.Expr, -1) {
			declared[match[2]] = true
		}
	}
	inputs := map[string]search.Input{}
	for _, in := range script.Inputs {
		if inputs[in.Name] = in; declared[in.Name] {
			declarations = append(declarations, in.Name+" := "+in.Typed)
		}
	}
	return declarations, func(expr string) string {
		for _, in := range script.Inputs {
			// Write f(1, 2), and not f([]int{1, 2}...).
			elements, ok := strings.CutPrefix(in.Value, in.Type+"{")
			isSpread := strings.Contains(expr, "tt."+in.Name+"...")
			if ok && isSpread && !declared[in.Name] && !strings.HasPrefix(elements, "{") {
				expr = strings.ReplaceAll(expr, "tt."+in.Name+"...", "tt."+in.Name)
				in.Value = strings.TrimSuffix(elements, "}")
				inputs[in.Name] = in
			}
		}
		return inputPattern.ReplaceAllStringFunc(expr, func(text string) string {
			match := inputPattern.FindStringSubmatch(text)
			assigned, in, dot := match[1], inputs[match[2]], match[3]
			switch {
			case declared[in.Name]:
				return assigned + in.Name + dot
			case dot != "" && !strings.Contains(expr, text+".."):
				return assigned + "(" + in.Typed + ")."
			case assigned != "":
				return assigned + in.Typed
			}
			return in.Value + dot
		})
	}
}

// oneLine returns a script as Go source on one line, without its checks.
func oneLine(script search.Script) string {
	statements, fill := inline(script, nil)
	for _, s := range script.Switches {
		statements = append(statements, s.Name+" = "+s.Value)
	}
	for _, s := range script.Setup {
		text := strings.Replace(s.Text, ", err := ", ", _ := ", 1)
		if _, call, ok := strings.Cut(s.Text, "err := "); ok && s.Scoped {
			text = call
		}
		statements = append(statements, fill(text))
	}
	return strings.Join(append(statements, fill(script.Call)), "; ")
}
