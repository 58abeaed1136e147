package judge

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/tree"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
)

// weave builds every test binary with the mutants in it. Where the compiler
// refuses, it leaves alone first the lines, then the files, then everything.
func (r *run) weave(ctx context.Context) error {
	var group errgroup.Group
	for _, w := range r.Pool.Workers[1:min(len(r.Pool.Workers), max(len(r.Mutants), len(r.Suites), 1))] {
		group.Go(w.Prepare)
	}
	defer group.Wait() //nolint:errcheck // a worker that is not ready says so again when it is used

	var (
		refused    = map[string][]int{}
		complaint  string
		everything bool
	)
	for attempt := 0; ; attempt++ {
		r.woven = weave.Weave(r.Program, r.Mutants, weave.Options{
			Race: r.Pool.Flags.Has("race"),
			Avoid: func(file string, first, last int) bool {
				return everything || slices.ContainsFunc(refused[file], func(line int) bool { return attempt > 2 || first <= line && line <= last })
			},
		})
		err := r.compileWoven(ctx)
		failure, ok := errors.AsType[*worker.BuildError](err)
		if err == nil && complaint != "" {
			r.Warn("some mutants cannot be woven, and are built one by one: " + complaint)
		}
		if !ok || r.woven.Empty() {
			return err
		}
		places := errorPlace.FindAllStringSubmatch(failure.Output, -1)
		for _, place := range places {
			line, _ := strconv.Atoi(place[2])
			file := filepath.ToSlash(filepath.Clean(place[1]))
			refused[file] = append(refused[file], line)
		}
		everything = attempt > 2 || len(places) == 0
		if complaint == "" {
			complaint, _, _ = strings.Cut(failure.Output, "\n")
			if len(places) > 0 {
				complaint = places[0][0]
			}
			// The fault is most often the user's, and then one plain build shows it.
			if err := r.compile(ctx, r.plainBuild); err != nil {
				return err
			}
		}
		if everything && r.MustSwitch {
			return fmt.Errorf("the woven source does not build, so use --engine auto: %s", complaint)
		}
	}
}

var errorPlace = regexp.MustCompile(`(?m)^(.+\.go):(\d+)(?::\d+)?: .*`)

func (r *run) compileWoven(ctx context.Context) error {
	r.wovenBuild = r.plainBuild
	if woven, copied := r.woven, r.Pool.Workers[0].Path(r.Pool.Snapshot().Base); !woven.Empty() {
		r.wovenBuild = r.Pool.Shared(func(control string) tree.Overlay {
			overlay := tree.Overlay{}
			for path, text := range woven.Files(control) {
				rel, _ := filepath.Rel(copied, path)
				overlay[rel] = text
			}
			return overlay
		})
	}
	return r.compile(ctx, r.wovenBuild)
}

// compile builds the suites, and the packages to mutate that none of them imports.
func (r *run) compile(ctx context.Context, b *worker.Build) error {
	var tested, untested []string
	for _, s := range r.Suites {
		tested = append(tested, s.Package)
	}
	var suites []*load.Suite
	for _, s := range r.Suites {
		suites = append(suites, s.Suite)
	}
	linked := load.Linked(suites)
	for _, pkg := range r.Packages {
		if !linked[pkg] {
			untested = append(untested, pkg)
		}
	}
	w := r.Pool.Workers[0]
	if err := w.Compile(ctx, b, tested...); err != nil || len(untested) == 0 {
		return err
	}
	return w.Check(ctx, b, false, untested...)
}
