package mutants_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants"
	"github.com/redhanded-go/redhanded/mutants/internal/modtest"
)

var (
	cacheSeed  = flag.Uint64("cache-seed", 1, "the seed of the cache's random edits")
	cacheEdits = flag.Int("cache-edits", 10, "how many random edits to try on the cache")
)

// Each of these holds one number. The boundary mutant of the function of that
// name is killed when the number is 5, and survives otherwise.
var knobs = []struct{ name, archive string }{
	{"Code", "-- lib/code.go --\npackage lib\n\nfunc Code(n int) bool { return n > %d }\n"},
	{"Test", "-- lib/number_test.go --\npackage lib\n\nconst number = %d\n"},
	{"Dep", "-- dep/dep.go --\npackage dep\n\nvar Number = %d\n"},
	{"Data", "-- lib/testdata/number --\n%d\n"},
	{"Early", "-- lib/early.txt --\n%d\n"},
	{"Beside", "-- conf/number.txt --\n%d\n"},
	{"Embed", "-- lib/embedded.txt --\n%d\n"},
	{"Other", "-- app/app_test.go --\npackage app\n\nimport (\n\"testing\"\n\"example.com/m/lib\"\n)\n\nfunc TestOther(t *testing.T) { if lib.Other(%d) { t.Fail() } }\n"},
	{"Env", ""},
}

const knobbed = `
-- go.mod --
module example.com/m

go 1.24

require example.com/dep v0.0.0

replace example.com/dep => ./dep
-- dep/go.mod --
module example.com/dep
-- lib/lib.go --
package lib

func Test(n int) bool   { return n > 5 }
func Dep(n int) bool    { return n > 5 }
func Data(n int) bool   { return n > 5 }
func Early(n int) bool  { return n > 5 }
func Beside(n int) bool { return n > 5 }
func Embed(n int) bool  { return n > 5 }
func Other(n int) bool  { return n > 5 }
func Env(n int) bool    { return n > 5 }
-- lib/lib_test.go --
package lib

import (
	_ "embed"
	"os"
	"strconv"
	"strings"
	"testing"

	"example.com/dep"
)

//go:embed embedded.txt
var embedded string

var dataText, _ = os.ReadFile("testdata/" + strings.ToLower("NUMBER"))
var earlyText, _ = os.ReadFile("early.txt")
var data, early = parse(string(dataText)), parse(string(earlyText))

func read(file string) int {
	text, _ := os.ReadFile(file)
	return parse(string(text))
}

func parse(text string) int {
	n, _ := strconv.Atoi(strings.TrimSpace(text))
	return n
}

func TestAll(t *testing.T) {
	beside, env := read(strings.ToLower("../CONF/NUMBER.TXT")), parse(os.Getenv(strings.ToUpper("knob")))
	if Code(4) || Test(number) || Dep(dep.Number) || Data(data) || Early(early) || Beside(beside) || Embed(parse(embedded)) || Env(env) {
		t.Fail()
	}
}
`

// A knobProject runs its mutants, and counts those that the cache did not know.
type knobProject struct {
	*testing.T
	opts  mutants.Options
	tried int
}

func newKnobProject(t *testing.T) *knobProject {
	p := &knobProject{T: t}
	p.opts = mutants.Options{Dir: modtest.New(t, knobbed), Cache: t.TempDir(), Operators: []string{"boundary"}, Progress: func(_, total int) { p.tried = total }}
	for i := range knobs {
		p.turn(i, 5)
	}
	return p
}

func (p *knobProject) turn(knob, to int) {
	if knobs[knob].archive == "" {
		p.Setenv("KNOB", strconv.Itoa(to))
		return
	}
	modtest.Write(p, p.opts.Dir, fmt.Sprintf(knobs[knob].archive, to))
}

func (p *knobProject) verdicts(cached bool) []string {
	p.opts.NoCache, p.tried = !cached, 0
	result, err := mutants.Run(p.Context(), p.opts)
	require.NoError(p, err)
	return verdicts(result)
}

func TestTheCacheServesUntilATestReadsSomethingElse(t *testing.T) {
	p := newKnobProject(t)
	first := p.verdicts(true)
	assert.Equal(t, len(knobs), p.tried)
	assert.Contains(t, first, "Beside: n >= 5: Killed")

	modtest.Write(t, p.opts.Dir, "-- lib/README.md --\nNo test reads this.\n")
	assert.Equal(t, first, p.verdicts(true))
	assert.Zero(t, p.tried)

	p.turn(5, 4)
	assert.Contains(t, p.verdicts(true), "Beside: n >= 5: Survived")
	assert.Equal(t, len(knobs)-1, p.tried, "the kill by the other package stands")
}

func TestTheCacheNeverChangesAVerdict(t *testing.T) {
	if testing.Short() {
		t.Skip("each edit takes two runs")
	}
	p := newKnobProject(t)
	last := p.verdicts(true)
	random := rand.New(rand.NewPCG(*cacheSeed, 0))
	// Every knob is turned once before any is turned again, at random.
	order, low := random.Perm(len(knobs)), map[int]bool{}
	for edit := range *cacheEdits {
		knob := random.IntN(len(knobs))
		if edit < len(order) {
			knob = order[edit]
		}
		if low[knob] = !low[knob]; low[knob] {
			p.turn(knob, 4)
		} else {
			p.turn(knob, 5)
		}
		want := p.verdicts(false)
		require.NotEqual(t, last, want, "turning %s changes a verdict", knobs[knob].name)
		require.Equal(t, want, p.verdicts(true), "edit %d, of %s", edit, knobs[knob].name)
		last = want
	}
}
