package draft

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/internal/draft/search"
)

// A printer writes one test function.
type printer struct {
	style
	*table
	strings.Builder
	// script is that of the first row. For a single row, its inputs have been filled in.
	script search.Script
	// fill does the same for another expression.
	fill func(string) string
	// label is a format that describes the call in a message, and labelArgs are its arguments.
	label, labelArgs string
}

func (p *printer) line(format string, args ...any) { fmt.Fprintf(p, format+"\n", args...) }

func (p *printer) single() bool { return len(p.rows) == 1 }

// test returns the source of a test function.
func (s style) test(t *table) string {
	p := &printer{style: s, table: t, script: t.rows[0].Script, fill: func(expr string) string { return expr }}
	p.line("\nfunc %s(t *testing.T) {", t.name)
	for _, s := range p.script.Switches {
		p.line("defer func(old bool) { %s = old }(%[1]s)\n%[1]s = %s\n", s.Name, s.Value)
	}
	p.label = p.script.Func[strings.Index(p.script.Func, ".")+1:] + "()"
	if p.single() {
		var declarations []string
		declarations, p.fill = inline(p.script, t.columns)
		p.WriteString(strings.Join(append(declarations, ""), "\n"))
		p.body()
	} else {
		p.describeCall()
		p.rowsAndLoop()
	}
	p.line("}")
	return p.String()
}

// verb returns the verb with which a message shows a value of a type, and reports whether the type is a basic one.
func verb(typeName string) (string, bool) {
	switch typeName {
	case "string", "[]byte", "rune":
		return "%q", true
	case "[]string":
		return "%q", false
	case "bool", "int", "int64", "uint", "uint64", "float64":
		return "%v", true
	}
	return "%+v", false
}

// describeCall makes the messages show the arguments, if the call is a simple one.
func (p *printer) describeCall() {
	var verbs, args []string
	for _, in := range p.script.Inputs {
		v, isBasic := verb(in.Type)
		if !isBasic {
			return
		}
		verbs, args = append(verbs, v), append(args, "tt."+in.Name)
	}
	if len(args) > 0 && strings.HasSuffix(p.script.Call, "("+strings.Join(args, ", ")+")") {
		p.label = strings.TrimSuffix(p.label, ")") + strings.Join(verbs, ", ") + ")"
		p.labelArgs = ", " + strings.Join(args, ", ")
	}
}

// failures counts the rows whose call fails, and those that fail with a sentinel.
func (t *table) failures() (failing, sentinels int) {
	for _, r := range t.rows {
		fails, sentinel := r.fails()
		if fails {
			failing++
		}
		if sentinel != "" {
			sentinels++
		}
	}
	return failing, sentinels
}

// wantName returns the field of a table that holds what a column expects.
func (t *table) wantName(column int) string {
	name := "want" + identifier(t.columns[column].Name)
	clashes := func(c search.Check) bool { return c.Name == t.columns[column].Name }
	if name == "wantErr" || name == "wantIs" || slices.ContainsFunc(t.columns[:column], clashes) {
		return fmt.Sprint(name, column+1)
	}
	return name
}

func (p *printer) rowsAndLoop() {
	failing, sentinels := p.failures()
	var flag, target string // the fields that say whether the call fails, and with what
	switch {
	case sentinels > 0 && sentinels == failing:
		target = "wantErr"
	case failing > 0 && failing < len(p.rows):
		flag = "wantErr"
		fallthrough
	default:
		if sentinels > 0 {
			target = "wantIs"
		}
	}
	p.line("tests := []struct {\nname string")
	for _, in := range p.script.Inputs {
		p.line("%s %s", in.Name, in.Type)
	}
	for i, c := range p.columns {
		p.line("%s %s", p.wantName(i), c.Want.Type)
	}
	if flag != "" {
		p.line("%s bool", flag)
	}
	if target != "" {
		p.line("%s error", target)
	}
	p.line("}{")
	for _, r := range p.rows {
		fields := []string{"name: " + strconv.Quote(r.name)}
		for _, in := range r.Inputs {
			fields = append(fields, in.Name+": "+in.Value)
		}
		fails, sentinel := r.fails()
		for i, column := range p.columns {
			if c, ok := r.check(column); ok {
				fields = append(fields, p.wantName(i)+": "+c.Want.Value)
			}
		}
		if fails && flag != "" {
			fields = append(fields, flag+": true")
		}
		if sentinel != "" {
			fields = append(fields, target+": "+sentinel)
		}
		if text := strings.Join(fields, ", "); len(text) < 130 {
			p.line("{%s},", text)
		} else {
			p.line("{\n%s,\n},", strings.Join(fields, ",\n"))
		}
	}
	p.line("}\nfor _, tt := range tests {\nt.Run(tt.name, func(t *testing.T) {")
	p.body()
	p.line("})\n}")
}

// body writes the setup, the call and the checks.
func (p *printer) body() {
	declaresErr := false
	for _, s := range p.script.Setup {
		text := p.fill(s.Text)
		switch {
		case !s.Fails:
			p.line("%s", text)
		case s.Scoped && p.require != "" && strings.HasPrefix(text, "err := "):
			p.line("%s.NoError(t, %s)", p.require, strings.TrimPrefix(text, "err := "))
		case s.Scoped:
			p.line("if %s; err != nil {\nt.Fatal(err)\n}", text)
		default:
			p.line("%s", text)
			p.noError()
			declaresErr = true
		}
	}
	results, assign := slices.Clone(p.script.Results), ""
	for i, name := range results {
		mentioned := regexp.MustCompile(`(^|\()` + name + `\b`)
		isChecked := slices.ContainsFunc(p.columns, func(c search.Check) bool { return mentioned.MatchString(c.Expr) })
		if isChecked || name == "err" && !declaresErr {
			assign = " := "
		} else if name != "err" {
			results[i] = "_"
		}
		assign = cmp.Or(assign, " = ")
	}
	p.line("%s%s%s", strings.Join(results, ", "), assign, p.fill(p.script.Call))
	if slices.Contains(results, "err") {
		p.checkError()
	}
	for i := range p.columns {
		p.check(i)
	}
}

func (p *printer) noError() {
	if p.require != "" {
		p.line("%s.NoError(t, err)", p.require)
	} else {
		p.line("if err != nil {\nt.Fatal(err)\n}")
	}
}

func (p *printer) checkError() {
	failing, sentinels := p.failures()
	// expect writes a check, with testify or with a condition and a message.
	expect := func(assertion, failed, want, wantArg string) {
		if p.require != "" {
			p.line("%s.%s", p.require, assertion)
		} else {
			p.line("if %s {\nt.Fatalf(%q%s, err%s)\n}", failed, p.label+" error = %v, want "+want, p.labelArgs, wantArg)
		}
	}
	expectIs := func(target string) {
		expect("ErrorIs(t, err, "+target+")", "!errors.Is(err, "+target+")", "%v", ", "+target)
	}
	switch _, sentinel := p.rows[0].fails(); {
	case failing == 0:
		p.noError()
		return
	case p.single() && sentinel != "":
		expectIs(sentinel)
	case sentinels == failing:
		expectIs("tt.wantErr")
	case failing == len(p.rows) && p.require == "":
		fatal := "Fatalf"
		if p.labelArgs == "" {
			fatal = "Fatal"
		}
		p.line("if err == nil {\nt.%s(%q%s)\n}", fatal, p.label+" succeeded, want an error", p.labelArgs)
	case failing == len(p.rows):
		p.line("%s.Error(t, err)", p.require)
	default:
		expect(`Equal(t, tt.wantErr, err != nil, "error: %v", err)`, "(err != nil) != tt.wantErr", "an error: %t",
			", tt.wantErr")
	}
	switch {
	case sentinels == 0 || sentinels == failing:
	case p.require == "":
		expect("", "tt.wantIs != nil && !errors.Is(err, tt.wantIs)", "%v", ", tt.wantIs")
	default:
		p.line("if tt.wantIs != nil {\n%s.ErrorIs(t, err, tt.wantIs)\n}", p.require)
	}
	if len(p.columns) > 0 {
		p.line("if err != nil {\nreturn\n}")
	}
}

// check writes the check of a column.
func (p *printer) check(column int) {
	c, want := p.columns[column], "tt."+p.wantName(column)
	if p.single() {
		want = c.Want.Typed
	}
	expr := p.fill(c.Expr)
	isConstant := want == "true" || want == "false"
	label := p.label + ": " + expr
	if rest, ok := strings.CutPrefix(expr, "got"); ok && (rest == "" || strings.ContainsAny(rest[:1], ".[ ")) {
		label = p.label + rest
	}
	operand := expr
	if strings.HasSuffix(expr, "= nil") || strings.HasSuffix(expr, "= 0") {
		operand, label = "("+expr+")", "("+label+")"
	}
	switch value, isNilCheck := strings.CutSuffix(expr, " == nil"); {
	case p.assert != "" && isNilCheck && want == "true":
		p.line("%s.Nil(t, %s)", p.assert, value)
	case p.assert != "" && isNilCheck && want == "false":
		p.line("%s.NotNil(t, %s)", p.assert, value)
	case isNilCheck && want == "false":
		p.line("if %s {\nt.Error(%q)\n}", expr, strings.Replace(label[1:len(label)-1], "==", "=", 1))
	case strings.HasSuffix(expr, ") == 0") && want == "false":
		text := strings.TrimSuffix(strings.TrimPrefix(expr, "len("), ") == 0")
		if p.assert != "" {
			p.line("%s.NotEmpty(t, %s)", p.assert, text)
		} else {
			p.line("if %s {\nt.Error(%q)\n}", expr, p.label+": "+text+" is empty")
		}
	case p.assert != "" && isConstant:
		p.line("%s.%s(t, %s)", p.assert, identifier(want), expr)
	case p.assert != "":
		p.line("%s.Equal(t, %s, %s)", p.assert, want, expr)
	case want == "true":
		p.line("if !%s {\nt.Error(%q)\n}", operand, label+" = false, want true")
	case want == "false":
		p.line("if %s {\nt.Error(%q)\n}", expr, label+" = true, want false")
	default:
		declaration := ""
		if p.single() && strings.Contains(want, "{") {
			name := p.wantName(column)
			p.line("%s := %s", name, want)
			want = name
		} else if p.single() {
			declaration, want = "want := "+want+"; ", "want"
		}
		failed := operand + " != " + want
		if c.Kind == search.DeepEqual {
			failed = "!reflect.DeepEqual(" + expr + ", " + want + ")"
		}
		v, _ := verb(c.Want.Type)
		p.line("if %s%s {", declaration, failed)
		p.line("t.Errorf(%q%s, %s, %s)\n}", label+" = "+v+", want "+v, p.labelArgs, expr, want)
	}
}
