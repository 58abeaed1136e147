//go:build linux && (amd64 || arm64)

package mutants_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants"
	"github.com/redhanded-go/redhanded/mutants/internal/modtest"
)

var (
	cacheSeed  = flag.Uint64("cache-seed", 1, "the seed of the cache's random edits")
	cacheEdits = flag.Int("cache-edits", len(knobs), "how many random edits to try on the cache")
)

// A knob is a file or an environment variable that holds one number. The boundary mutant
// of the function with the knob's name is killed if the number is 5, and survives otherwise.
var knobs = []struct{ name, archive string }{
	{"Code", "-- lib/code.go --\npackage lib\n\nfunc Code(n int) bool { return n > 5 }\n\nconst inCode = %d\n"},
	{"Test", "-- lib/number_test.go --\npackage lib\n\nconst number = %d\n"},
	{"Dep", "-- dep/dep.go --\npackage dep\n\nvar Number = %d\n"},
	{"Init", "-- conf/init.txt --\n%d\n"},
	{"Glob", "-- lib/pages/a.tmpl --\n%d\n"},
	{"Beside", "-- conf/number.txt --\n%d\n"},
	{"Embed", "-- lib/embedded.txt --\n%d\n"},
	{"Other", "-- app/app_test.go --\npackage app\n\nimport (\n\"testing\"\n\"example.com/m/lib\"\n)\n\nfunc TestOther(t *testing.T) { if lib.Other(%d) { t.Fail() } }\n"},
	{"Again", "-- conf/round2.txt --\n%d\n"},
	{"Outside", "-- ../outside.txt --\n%d\n"},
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

func Test(n int) bool    { return n > 5 }
func Dep(n int) bool     { return n > 5 }
func Init(n int) bool    { return n > 5 }
func Glob(n int) bool    { return n > 5 }
func Beside(n int) bool  { return n > 5 }
func Embed(n int) bool   { return n > 5 }
func Other(n int) bool   { return n > 5 }
func Again(n int) bool   { return n > 5 }
func Outside(n int) bool { return n > 5 }
func Env(n int) bool     { return n > 5 }
-- lib/lib_test.go --
package lib

import (
	_ "embed"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"testing"
	"text/template"

	"example.com/dep"
)

//go:embed embedded.txt
var embedded string

var (
	atInit, _           = fs.ReadFile(os.DirFS(".."), "conf/init.txt")
	page                = template.Must(template.New("").ParseGlob("pages/*")).Lookup("a.tmpl").Root.String()
	round, env, outside int
)

func read(file string) int {
	text, _ := os.ReadFile(file)
	return parse(string(text))
}

func parse(text string) int {
	n, _ := strconv.Atoi(strings.TrimSpace(text))
	return n
}

func TestMain(m *testing.M) {
	env, outside = parse(os.ExpandEnv("${KNOB_Env}")), read(os.Getenv("OUTSIDE"))
	for round = 1; round <= 2; round++ {
		if m.Run() != 0 {
			os.Exit(1)
		}
	}
}

func TestAll(t *testing.T) {
	beside, again := read("../conf/number.txt"), read("../conf/round"+strconv.Itoa(round)+".txt")
	if Code(inCode) || Test(number) || Dep(dep.Number) || Init(parse(string(atInit))) || Glob(parse(page)) || Beside(beside) ||
		Embed(parse(embedded)) || Again(again) || Outside(outside) || Env(env) {
		t.Fail()
	}
}
`

// manualTest reads the source of a package that it does not import.
const manualTest = `
-- manual/manual_test.go --
package manual

import (
	"bytes"
	"os"
	"testing"
)

func TestSource(t *testing.T) {
	if text, _ := os.ReadFile("../lib/code.go"); bytes.Contains(text, []byte(">=")) {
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
	t.Setenv("OUTSIDE", filepath.Join(p.opts.Dir, "../outside.txt"))
	for i := range knobs {
		p.turn(i, 5)
	}
	return p
}

func (p *knobProject) turn(knob, to int) {
	if knobs[knob].archive == "" {
		p.Setenv("KNOB_"+knobs[knob].name, strconv.Itoa(to))
		return
	}
	modtest.Write(p, p.opts.Dir, fmt.Sprintf(knobs[knob].archive, to))
}

func (p *knobProject) verdicts() []string {
	p.tried = 0
	result, err := mutants.Run(p.Context(), p.opts)
	require.NoError(p, err)
	return verdicts(result)
}

func TestTheCacheServesUntilATestReadsSomethingElse(t *testing.T) {
	p := newKnobProject(t)
	first := p.verdicts()
	assert.Equal(t, len(knobs), p.tried)
	assert.Contains(t, first, "Beside: n >= 5: Killed")

	modtest.Write(t, p.opts.Dir, "-- lib/README.md --\nNo test reads this.\n")
	assert.Equal(t, first, p.verdicts())
	assert.Zero(t, p.tried)

	p.turn(5, 4)
	assert.Contains(t, p.verdicts(), "Beside: n >= 5: Survived")
	assert.Equal(t, len(knobs)-1, p.tried, "the kill by the other package stands")
}

func TestANewSuiteThatReadsTheSourceKillsACachedSurvivor(t *testing.T) {
	p := newKnobProject(t)
	p.turn(0, 4)
	p.turn(1, 4)
	assert.Subset(t, p.verdicts(), []string{"Code: n >= 5: Survived", "Test: n >= 5: Survived"})

	modtest.Write(t, p.opts.Dir, manualTest)
	assert.Subset(t, p.verdicts(), []string{"Code: n >= 5: Killed", "Test: n >= 5: Survived"})
	assert.Equal(t, 1, p.tried, "the other survivor is in a file that the suite does not read")
}

func TestCachedVerdictsFollowEveryEdit(t *testing.T) {
	if testing.Short() {
		t.Skip("each edit takes a run")
	}
	p := newKnobProject(t)
	p.verdicts()
	random := rand.New(rand.NewPCG(*cacheSeed, 0))
	// Every knob is turned once before any is turned again, at random.
	order, low := random.Perm(len(knobs)), map[int]bool{}
	for edit := range *cacheEdits {
		knob := random.IntN(len(knobs))
		if edit < len(order) {
			knob = order[edit]
		}
		low[knob] = !low[knob]
		if low[knob] {
			p.turn(knob, 4)
		} else {
			p.turn(knob, 5)
		}
		var want []string
		for i, k := range knobs {
			if low[i] {
				want = append(want, k.name+": n >= 5: Survived")
			} else {
				want = append(want, k.name+": n >= 5: Killed")
			}
		}
		require.ElementsMatch(t, want, p.verdicts(), "edit %d, of %s", edit, knobs[knob].name)
	}
}
