package suitegen

import (
	"fmt"
	"path"
	"strconv"
	"strings"
)

// These are the ways to read an input. Each is the body of a function that returns a string.
var (
	envReaders = []string{
		`return os.Getenv("NAME")`,
		`return os.ExpandEnv("${NAME}")`,
		`name := strings.ToUpper("LOWER"); return os.Getenv(name)`,
		`for _, e := range os.Environ() { if v, ok := strings.CutPrefix(e, "NAME="); ok { return v } }; return ""`,
	}
	fileReaders = []string{
		`data, _ := os.ReadFile(PATH); return string(data)`,
		`data, _ := fs.ReadFile(os.DirFS(DIR), "input.txt"); return string(data)`,
		`names, _ := filepath.Glob(DIR + "/in*.txt"); data, _ := os.ReadFile(names[0]); return string(data)`,
	}
)

// inputCheck adds an input to the module: a file or an environment variable that no test changes.
// It returns a condition that is true if a function under test is wrong for the input's value. That
// value is at the function's boundary in only one of the module's two versions.
func (g *generator) inputCheck() string {
	boundary := g.rand.IntN(values)
	function := g.function(readers, boundary)
	value := fmt.Sprint(boundary)
	if g.oneIn(2) != g.applies(editInput) {
		value = fmt.Sprint(boundary + 2)
	}
	var read string
	if g.oneIn(3) {
		name := fmt.Sprint("SUITEGEN_INPUT_", g.seed)
		g.Env[name] = value
		read = strings.NewReplacer("NAME", name, "LOWER", strings.ToLower(name)).Replace(pick(g, envReaders...))
	} else {
		dir := pick(g, "testdata", ".", "../data", g.outside)
		if dir == g.outside {
			g.Outside["input.txt"] = value
		} else {
			g.Files[path.Join("lib", dir, "input.txt")] = value
		}
		paths := strings.NewReplacer("PATH", strconv.Quote(dir+"/input.txt"), "DIR", strconv.Quote(dir))
		read = paths.Replace(pick(g, fileReaders...))
	}
	fmt.Fprintf(&g.support, "func readInput() string { %s }\n\n", read)
	g.support.WriteString("func Input() int { n, _ := strconv.Atoi(readInput()); return n }\n\n")
	input := "$Input()"
	if !g.oneIn(3) {
		g.support.WriteString("var InputAtInit = Input()\n\n")
		input = "$InputAtInit"
	}
	return differs(function, input)
}
