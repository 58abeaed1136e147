package judge

import (
	"cmp"
	"context"
	"log"
	"os"
	"runtime"
	"slices"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/gotool"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/tree"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
	"github.com/redhanded-go/redhanded/mutants/mutant"
	"github.com/redhanded-go/redhanded/mutants/operators"
)

const scenery = `
-- go.mod --
module example.com/m

go 1.24
-- a.go --
package a

type Row [1]bool

func Over(n, m int) bool {
	return n > m
}
-- a_test.go --
package a

import "testing"

var state int

func TestWrites(t *testing.T) { state++ }
func TestAllocs(t *testing.T) { testing.AllocsPerRun(1, func() {}) }
func TestSlow(t *testing.T)   { t.Log(state) }
func TestApart(t *testing.T)  {}
`

// The tests of the scenery.
const (
	writes = iota
	allocs
	slow
	apart
)

// The mutants of a scene.
const (
	switched = iota
	marked   // a trace shows whether tests come near it
	untraced
	named
)

func mutantsLike(m *generate.Mutant) []*generate.Mutant {
	return []*generate.Mutant{
		switched: m,
		marked:   {Mutant: m.Mutant},
		untraced: {Mutant: mutant.Mutant{Edits: []mutant.Edit{{File: "a.go", Start: 21, End: 22, Text: "2"}}}},
		named:    {Mutant: mutant.Mutant{Edits: m.Edits, Named: &mutant.Named{}}},
	}
}

// set is the scenery, which is copied, loaded and woven once for all tests.
var set struct {
	pool    *worker.Pool
	program *load.Program
	mutant  *generate.Mutant
	woven   *weave.Woven
}

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "scenery")
	if err == nil {
		err = buildSet(context.Background(), tree.Resolve(dir))
	}
	if err == nil {
		m.Run()
		set.pool.Workers = set.pool.Workers[:2]
		err = set.pool.Close()
	}
	if err := cmp.Or(err, os.RemoveAll(dir)); err != nil {
		log.Fatal(err)
	}
}

func buildSet(ctx context.Context, dir string) error {
	files, err := txtar.FS(txtar.Parse([]byte(scenery)))
	if err := cmp.Or(err, os.CopyFS(dir, files)); err != nil {
		return err
	}
	if set.pool, err = worker.NewPool(worker.Config{Project: &gotool.Project{Root: dir}, Workers: 2}); err != nil {
		return err
	}
	root := set.pool.Workers[0].Path(dir)
	if set.program, err = load.Load(ctx, load.Request{Dir: root, Root: root, Env: os.Environ(), Arch: runtime.GOARCH, Patterns: []string{"./..."}}); err != nil {
		return err
	}
	all, err := generate.Generate(ctx, set.program.Targets, generate.Request{
		Operators: operators.All(), Takes: func(string) bool { return true }, Wants: func(string, int, int) bool { return true },
	})
	if err != nil {
		return err
	}
	set.mutant = all[slices.IndexFunc(all, func(m *generate.Mutant) bool { return m.Operator == "boundary" })]
	set.woven = weave.Weave(set.program, mutantsLike(set.mutant), weave.Options{Avoid: func(string, int, int) bool { return false }})
	return nil
}
