package mutants

import (
	"context"
	"path/filepath"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/config"
	"github.com/redhanded-go/redhanded/mutants/internal/gotool"
	"github.com/redhanded-go/redhanded/mutants/internal/workspace"
)

// located is the project that was found for a directory.
type located struct {
	dir     string
	project *gotool.Project
}

// Configure finds the module or workspace that contains dir, and returns the
// options that the mutants.toml in its root directory sets.
func Configure(ctx context.Context, dir string) (Options, error) {
	project, err := Options{Dir: dir}.locate(ctx)
	if err != nil {
		return Options{}, err
	}
	s, err := config.LoadSettings(project.Root)
	if err != nil {
		return Options{}, workspace.Usage(err)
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

// locate returns the project that contains o.Dir.
func (o Options) locate(ctx context.Context) (*gotool.Project, error) {
	if o.located != nil && o.located.dir == o.Dir {
		return o.located.project, nil
	}
	return workspace.Locate(ctx, o.Dir)
}
