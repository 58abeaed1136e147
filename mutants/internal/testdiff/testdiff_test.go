package testdiff

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

const old = `package p

import "testing"

var cases = []int{1, 2}

func TestA(t *testing.T) { check(t, 1) }
func TestB(t *testing.T) { check(t, 2) }
func Testify()           { println() }
func (s suite) TestC()   { s.Equal(3) }

func ExampleD() {
	// Output: 4
}
`

func TestCompare(t *testing.T) {
	edit := func(from, to string) string { return strings.ReplaceAll(old, from, to) }
	for title, c := range map[string]struct{ now, want string }{
		"a test added":         {old + "func TestE(t *testing.T) {}", ""},
		"comments and imports": {strings.ReplaceAll(edit(`"testing"`, `("os"; "testing")`), "\n", "\r\n// A comment.\r\n"), "ExampleD"},
		"line ends":            {edit("\n", "\r\n"), ""},
		"a test edited":        {edit("check(t, 1)", "t.Skip()"), "TestA"},
		"a test switched off":  {edit("TestB", "xTestB"), "TestB"},
		"output not checked":   {edit("// Output: 4", ""), "ExampleD"},
		"a table edited":       {edit("1, 2}", "1}"), "all"},
		"a helper edited":      {edit("println()", ""), "all"},
		"a suite method":       {edit("s.Equal(3)", ""), "all"},
		"TestMain added":       {old + "func TestMain(*testing.M) {}", "all"},
		"the file was deleted": {"", "all"},
	} {
		d := Compare([]string{old}, []string{c.now})
		assert.Equal(t, c.want == "", d.Empty(), title)
		for _, test := range []string{"TestA", "TestB", "ExampleD"} {
			assert.Equal(t, c.want == "all" || c.want == test, d.Affects(test), "%s: %s", title, test)
		}
	}
}
