package mutants

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/cache"
	"github.com/redhanded-go/redhanded/mutants/internal/git"
	"github.com/redhanded-go/redhanded/mutants/internal/rule"
	"github.com/redhanded-go/redhanded/mutants/internal/workspace"
	"github.com/redhanded-go/redhanded/mutants/mutant"
	"github.com/redhanded-go/redhanded/mutants/operators"
)

// A session holds the state of one call of [Run], [List] or a similar function.
type session struct {
	Options
	*workspace.Workspace
	start time.Time
	// operators are the operators to apply.
	operators []operators.Operator
	// known has the name of every operator, whether it is applied or not.
	known   []string
	rules   []*rule.Rule
	changes *git.Changes
	// unjudgedTests has the directories whose changed tests were not run on the merge base.
	unjudgedTests []mutant.LeftOut
	// verdicts is nil unless mutants are to be run. A nil cache is always empty.
	verdicts *cache.Cache
	// sources has the text of each file that a mutant edits.
	sources map[string]string

	// calls serializes the calls of Progress and Warn.
	calls sync.Mutex
}

// with opens a session, calls use, and closes the session.
func with(ctx context.Context, opts Options, use func(*session) error) error {
	s := &session{Options: opts, start: time.Now(), sources: map[string]string{}}
	if err := s.configure(ctx); err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	return s.Use(ctx, func() error { return use(s) })
}

// configure reports the errors that can be found before anything is copied.
func (s *session) configure(ctx context.Context) error {
	if err := s.check(); err != nil {
		return err
	}
	project, err := s.locate(ctx)
	if err != nil {
		return err
	}
	if len(s.Added) > 0 {
		s.NoCache = true
		if project, err = project.With(s.Added); err != nil {
			return workspace.Usage(err)
		}
	}
	s.Workspace, err = workspace.New(project, workspace.Options{
		Packages:         s.Packages,
		Tests:            s.Tests,
		GoFlags:          s.GoFlags(),
		Jobs:             s.Jobs,
		Isolate:          s.Isolate != NoIsolation,
		RequireIsolation: s.Isolate == RequireIsolation,
		Warn:             s.warn,
	})
	if err != nil {
		return err
	}
	if err := s.chooseOperators(); err != nil {
		return err
	}
	if s.Since != "" {
		if s.changes, err = git.Since(ctx, project.Root, s.Since); err != nil {
			return workspace.Usage(err)
		}
	}
	return nil
}

func (s *session) warn(message string) {
	s.calls.Lock()
	defer s.calls.Unlock()
	if s.Warn != nil {
		s.Warn(message)
	}
}

// chooseOperators sets s.operators and s.known. The order of the operators does
// not depend on the order that the user gave, because it decides which of two
// identical mutants is kept.
func (s *session) chooseOperators() error {
	own, err := s.ownOperators()
	if err != nil {
		return err
	}
	all := slices.Concat(operators.All(), own)
	s.known = []string{mutant.RevertOperator, mutant.NamedOperator}
	for _, op := range all {
		if op.Name == "" || op.Run == nil || slices.Contains(s.known, op.Name) {
			return usagef("the operator %q needs a Run function, and a name that no other has", op.Name)
		}
		s.known = append(s.known, op.Name)
	}
	for _, name := range s.Operators {
		if !slices.Contains(s.known[2:], name) {
			return usagef("--operators: there is no operator %q; there are %s", name, strings.Join(s.known[2:], ", "))
		}
	}
	switch {
	case len(s.Operators) > 0:
		unwanted := func(op operators.Operator) bool { return !slices.Contains(s.Operators, op.Name) }
		s.operators = slices.DeleteFunc(all, unwanted)
	case len(s.IDs) > 0 || s.SurvivorsOf != nil:
		s.operators = all
	default:
		s.operators = slices.Concat(operators.Default(), own)
	}
	return nil
}
