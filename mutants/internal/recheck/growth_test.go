package recheck_test

import (
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/redhanded-go/redhanded/mutants/internal/modtest"
	"github.com/redhanded-go/redhanded/mutants/operators"
)

// shapes lists the ways in which a package can be large. The text between << and >> is repeated,
// with the number of the repetition in place of each #.
var shapes = map[string]string{
	"functions":  "<<func F#(a, b int) int { if a < b { return a / #1 }; return b }>>",
	"constants":  "<<const c# = #\nfunc F#(a int) int { return a + c# }>>",
	"block":      "const (\n<<c# = 2 * #>>)\nfunc F(a int) int {\nswitch a {\n<<case c#: return #>>}\nreturn 0 }",
	"iota":       "const first = 1\nconst (\nc = first + iota\n<<c#>>)\nvar Names = map[int]int{\n<<c#: #,>>}",
	"keys":       "const (\n<<c# = #>>)\nvar Names = [...]int{\n<<c#: #,>>}",
	"cases":      "func F(a int, s []int) int {\nswitch a {\n<<case #: a += s[#]; return a>>default: return 0\n}}",
	"statements": "func F(a int, s []int) int {\n<<v# := s[#] / 2\nfor i := 0; i < v#; i++ { if i > a { a -= i } else { continue } }>>return a }",
	"table":      "type row struct{ a, b int; f func(int) int }\nvar Table = &struct{ rows []row }{[]row{\n<<{#, 1 << 3, func(a int) int { a++; return a }},>>}}",
	"arguments":  "func F(s []int) []int { return append(s,\n<<#,>>) }",
	"closure":    "var F = func(a int) int {\n<<a += #>>return a }",
}

func shaped(t testing.TB, shape string, n int) string {
	var source strings.Builder
	for part := range strings.SplitSeq(shape, ">>") {
		once, repeated, ok := strings.Cut(part, "<<")
		source.WriteString(once)
		for i := 1; ok && i <= n; i++ {
			source.WriteString(strings.ReplaceAll(repeated, "#", fmt.Sprint(i)) + "\n")
		}
	}
	return modtest.New(t, "-- m.go --\npackage m\n"+source.String())
}

// This test measures allocation instead of time, because machine load does not affect it.
func TestGeneratingAllocatesInProportion(t *testing.T) {
	for name, shape := range shapes {
		allocated := func(n int) float64 {
			program := modtest.Load(t, shaped(t, shape, n))
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			modtest.Generate(t, program, modtest.Request(operators.Default()...))
			runtime.ReadMemStats(&after)
			return float64(after.TotalAlloc - before.TotalAlloc)
		}
		assert.Less(t, allocated(200)/allocated(20), 12.0, name)
	}
}

func BenchmarkGenerate(b *testing.B) {
	for _, name := range slices.Sorted(maps.Keys(shapes)) {
		for _, n := range []int{1000, 10000} {
			b.Run(fmt.Sprintf("%s/%d", name, n), func(b *testing.B) { benchmark(b, shaped(b, shapes[name], n)) })
		}
	}
	b.Run("module", func(b *testing.B) { benchmark(b, *module) })
}

func benchmark(b *testing.B, dir string) {
	b.ReportAllocs()
	for b.Loop() {
		b.StopTimer()
		program := modtest.Load(b, dir)
		b.StartTimer()
		b.ReportMetric(float64(len(modtest.Generate(b, program, modtest.Request(operators.Default()...)))), "mutants")
	}
}
