package mutants

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/config"
	"github.com/redhanded-go/redhanded/mutants/internal/gotool"
)

type located struct {
	dir     string
	project *gotool.Project
}

// Configure returns the options that the root mutants.toml gives, of the module
// or workspace around dir.
func Configure(ctx context.Context, dir string) (Options, error) {
	project, err := Options{Dir: dir}.locate(ctx)
	if err != nil {
		return Options{}, err
	}
	s, err := config.LoadSettings(project.Root)
	if err != nil {
		return Options{}, usageError{err}
	}
	fromRoot := func(path string) string {
		if path == "" || filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(project.Root, path)
	}
	for i, pattern := range s.Tests {
		if gotool.IsPath(pattern) {
			s.Tests[i] = fromRoot(pattern)
		}
	}
	return Options{
		Dir: dir, Tests: s.Tests, Only: Kind(s.Only), Operators: s.Operators, Exclude: s.Exclude,
		MinScore: s.MinScore, Baseline: fromRoot(s.Baseline),
		Tags: s.Tags, Race: s.Race, Short: s.Short, BuildFlags: s.BuildFlags, TestFlags: s.TestFlags,
		Jobs: s.Jobs, Engine: Engine(s.Engine), Isolate: Isolation(s.Isolate),
		Timeout: time.Duration(s.Timeout), Memory: int64(s.Memory), MaxTime: time.Duration(s.MaxTime),
		Cache: fromRoot(s.Cache), NoCache: s.NoCache,
		located: &located{dir, project},
	}, nil
}

func (o Options) locate(ctx context.Context) (*gotool.Project, error) {
	if o.located != nil && o.located.dir == o.Dir {
		return o.located.project, nil
	}
	project, err := gotool.Locate(ctx, o.Dir)
	if errors.Is(err, gotool.ErrNoModule) {
		err = usageError{err}
	}
	return project, cmp.Or(ctx.Err(), err)
}
