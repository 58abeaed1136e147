package mutants

import (
	"context"
	"os/exec"

	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// withMutant calls use with the mutant that has the given ID. It searches
// opts.Packages, or the whole project if that is empty.
func withMutant(ctx context.Context, opts Options, id string, use func(*session, *generate.Mutant) error) error {
	project, err := opts.locate(ctx)
	if err != nil {
		return err
	}
	opts.located = &located{opts.Dir, project}
	if len(opts.Packages) == 0 {
		opts.Packages = project.Everything(project.Root)
	}
	opts.IDs = []string{id}
	opts.Funcs = nil
	opts.Lines = nil
	opts.Jobs = 1
	// No option that narrows a run may hide the mutant.
	opts.Operators, opts.Exclude, opts.SurvivorsOf, opts.Since, opts.Extra = nil, nil, nil, "", nil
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
// given ID, and returns the command's exit status. It uses only the Args and
// the standard streams of cmd. The command starts in the copy of opts.Dir.
func Exec(ctx context.Context, opts Options, id string, cmd *exec.Cmd) (status int, err error) {
	err = withMutant(ctx, opts, id, func(s *session, m *generate.Mutant) error {
		if m.Named != nil && m.Named.Stale != "" {
			return usagef("%s:%d: %s is stale: %s", m.Named.File, m.Named.Line, id, m.Named.Stale)
		}
		command := worker.Command{Args: cmd.Args, Dir: s.Project.Dir}
		status, err = s.Pool.Workers[0].Attach(ctx, s.Pool.Mutated(m.Mutant, s.sources), command, cmd)
		return err
	})
	return status, err
}
