package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"go/token"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/runner"
	"github.com/redhanded-go/redhanded/mutants/internal/tree"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
)

// compilerError matches an error of the compiler, and captures its file and line.
var compilerError = regexp.MustCompile(`(?m)^(.+\.go):(\d+)(?::\d+)?: .*`)

// build builds every test binary with the mutants woven in. If the compiler rejects
// the woven source, build tries again with less: first without the rejected lines,
// then without the rejected files, and at last with nothing woven.
func (e *engine) build(ctx context.Context) error {
	var prepared, ahead errgroup.Group
	others := e.Pool.Workers[1:min(len(e.Pool.Workers), max(len(e.Mutants), len(e.Suites), 1))]
	for _, w := range others {
		prepared.Go(w.Prepare)
	}
	anyGenerated := slices.ContainsFunc(e.Mutants, (*generate.Mutant).Generated)
	// The build of one suite leaves a processor idle for much of its time.
	worksAhead := len(e.Suites) == 1 && !e.Reference && anyGenerated
	if worksAhead {
		ahead.Go(func() error { e.Suites[0].Dependencies(); return nil })
	}
	defer prepared.Wait() //nolint:errcheck // a worker that is not ready returns the error again when it is used
	defer ahead.Wait()    //nolint:errcheck // a build that fails is made again when it is needed

	plain := e.Pool.Shared(nil)
	e.runner = runner.New(e.Pool, plain, e.Config.Settings.Reset)
	var (
		rejected    = map[string][]int{}
		firstError  string
		weaveNoFile bool
	)
	mutants := e.mutantsToWeave()
	lean := len(mutants) == 1 || !anyGenerated
	// Only a generated mutant can be killed by a part of a suite, and so needs fingerprints.
	options := weave.Options{Race: e.Flags.Has("race"), Lean: lean, NoNotes: !anyGenerated}
	if !lean && !options.Race && !e.Reference {
		options.MayChange = e.changedByOwnTests()
	}
	for attempt := 0; ; attempt++ {
		wholeFiles := attempt > 2
		options.Avoid = func(file string, first, last int) bool {
			inRange := func(line int) bool { return wholeFiles || first <= line && line <= last }
			return weaveNoFile || slices.ContainsFunc(rejected[file], inRange)
		}
		woven := weave.Weave(e.Program, mutants, options)
		e.runner.Schemata = runner.Schemata{Woven: woven, WovenBuild: plain, Program: e.Program, Sources: e.Sources}
		if !woven.Empty() {
			e.runner.WovenBuild = e.wovenBuild(woven)
		}
		if worksAhead && attempt == 0 && len(others) > 0 && !woven.SwitchesAll() {
			// A mutant with a build of its own needs the plain build for its control.
			ahead.Go(func() error {
				return cmp.Or(prepared.Wait(), others[0].Compile(ctx, plain, e.Suites[0].Package))
			})
		}
		err := e.compile(ctx, e.runner.WovenBuild)
		if err == nil && firstError != "" {
			e.Warn("some mutants cannot be woven, and are built one by one: " + firstError)
		}
		failure, ok := errors.AsType[*worker.BuildError](err)
		if !ok || woven.Empty() {
			return err
		}
		places := compilerError.FindAllStringSubmatch(failure.Output, -1)
		for _, place := range places {
			line, _ := strconv.Atoi(place[2])
			file := filepath.ToSlash(filepath.Clean(place[1]))
			rejected[file] = append(rejected[file], line)
		}
		weaveNoFile = wholeFiles || len(places) == 0
		if firstError == "" {
			firstError, _, _ = strings.Cut(failure.Output, "\n")
			if len(places) > 0 {
				firstError = places[0][0]
			}
			// Most often the error is in the user's code, and then a plain build shows it.
			if err := e.compile(ctx, plain); err != nil {
				return err
			}
		}
		if weaveNoFile && e.MustSwitch {
			return fmt.Errorf("the woven source does not build, so use --engine auto: %s", firstError)
		}
	}
}

// changedByOwnTests returns a function that reports whether the tests of a package with
// mutants may change a variable. Its first call is slow.
func (e *engine) changedByOwnTests() func(variable token.Pos) bool {
	changed := sync.OnceValue(func() map[token.Pos]bool {
		mutated, variables := map[string]bool{}, map[token.Pos]bool{}
		for _, m := range e.Mutants {
			mutated[path.Dir(m.Edits[0].File)] = true
		}
		for _, s := range e.Suites {
			if mutated[s.Dir] {
				for _, r := range slices.Concat(s.Dependencies().MayChange...) {
					variables[r.Variable] = true
				}
			}
		}
		return variables
	})
	return func(variable token.Pos) bool { return changed()[variable] }
}

// mutantsToWeave returns the job's mutants. Those that meet only their killed_by tests
// get a switch if the engine may choose, although they are named.
func (e *engine) mutantsToWeave() []*generate.Mutant {
	mutants := slices.Clone(e.Mutants)
	for i, m := range mutants {
		if e.KillersOnly[m] && !e.MustSwitch && !e.Reference {
			mutants[i] = generate.WithBlockChange(e.Program, m)
		}
	}
	return mutants
}

func (e *engine) wovenBuild(woven *weave.Woven) *worker.Build {
	copied := e.Pool.Workers[0].Path(e.Pool.Snapshot().Base)
	return e.Pool.Shared(func(control string) tree.Overlay {
		overlay := tree.Overlay{}
		for path, text := range woven.Files(control) {
			rel, _ := filepath.Rel(copied, path)
			overlay[rel] = text
		}
		return overlay
	})
}

// compile builds the suites, and the packages that none of them imports.
func (e *engine) compile(ctx context.Context, b *worker.Build) error {
	var tested []string
	var suites []*load.Suite
	for _, s := range e.Suites {
		tested = append(tested, s.Package)
		suites = append(suites, s.Suite)
	}
	linked := load.Linked(suites)
	untested := slices.DeleteFunc(slices.Clone(e.Packages), func(pkg string) bool { return linked[pkg] })
	w := e.Pool.Workers[0]
	if err := w.Compile(ctx, b, tested...); err != nil || len(untested) == 0 {
		return err
	}
	return w.Check(ctx, b, false, untested...)
}
