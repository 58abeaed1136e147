package mutants

import (
	"context"
	"os/exec"

	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// withMutant finds one mutant, in the whole project unless opts has packages.
func withMutant(ctx context.Context, opts Options, id string, use func(*session, *generate.Mutant) error) error {
	project, err := opts.locate(ctx)
	if err != nil {
		return err
	}
	if opts.located = (&located{opts.Dir, project}); len(opts.Packages) == 0 {
		opts.Packages = project.Everything(project.Root)
	}
	opts.IDs, opts.Operators, opts.Exclude, opts.Jobs = []string{id}, nil, nil, 1
	opts.SurvivorsOf, opts.Since, opts.Extra = nil, "", nil
	return with(ctx, opts, func(s *session) error {
		list, err := s.mutants(ctx)
		if err != nil {
			return err
		}
		return use(s, list[0])
	})
}

// Find returns a result with the one mutant that has the given ID, as [List] would.
func Find(ctx context.Context, opts Options, id string) (result *mutant.Result, err error) {
	err = withMutant(ctx, opts, id, func(s *session, m *generate.Mutant) error {
		result = s.result([]*generate.Mutant{m})
		return nil
	})
	return result, err
}

// Exec runs a command in a copy of the project that has the mutant with the
// given ID, and returns its exit status. Of cmd it uses Args and the standard
// streams. The command starts in the copy of opts.Dir.
func Exec(ctx context.Context, opts Options, id string, cmd *exec.Cmd) (status int, err error) {
	err = withMutant(ctx, opts, id, func(s *session, m *generate.Mutant) error {
		if m.Named != nil && m.Named.Stale != "" {
			return usagef("%s:%d: %s is stale: %s", m.Named.File, m.Named.Line, id, m.Named.Stale)
		}
		command := worker.Command{Args: cmd.Args, Dir: s.project.Dir}
		status, err = s.pool.Workers[0].Attach(ctx, s.pool.Mutated(m.Mutant, s.sources), command, cmd)
		return err
	})
	return status, err
}
