package mutants

import (
	"cmp"
	"context"
	"errors"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/cache"
	"github.com/redhanded-go/redhanded/mutants/internal/config"
	"github.com/redhanded-go/redhanded/mutants/internal/effects"
	"github.com/redhanded-go/redhanded/mutants/internal/git"
	"github.com/redhanded-go/redhanded/mutants/internal/gotool"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/rule"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
	"github.com/redhanded-go/redhanded/mutants/mutant"
	"github.com/redhanded-go/redhanded/mutants/operators"
)

// A session is a project that has been copied and loaded.
type session struct {
	Options
	start   time.Time
	project *gotool.Project
	config  *config.Config
	// operators are those chosen, and known the names of all.
	operators []operators.Operator
	known     []string
	rules     []*rule.Rule
	changes   *git.Changes
	pool      *worker.Pool
	program   *load.Program
	effects   *effects.Analysis
	// verdicts is nil, and so knows nothing, unless mutants are to be run.
	verdicts *cache.Cache
	// sources has the text of each file that a mutant edits.
	sources map[string]string

	// calls makes the calls of Progress and Warn one at a time.
	calls sync.Mutex
}

// with opens a session, and closes it after use.
func with(ctx context.Context, opts Options, use func(*session) error) (err error) {
	s := &session{Options: opts, start: time.Now(), sources: map[string]string{}}
	if err := s.configure(ctx); err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	flags, err := gotool.ParseFlags(s.project.Env["GOFLAGS"], s.GoFlags())
	if err != nil {
		return usageError{err}
	}
	s.pool, err = worker.NewPool(worker.Config{
		Project: s.project, Flags: flags, Workers: s.workers(),
		Isolate: s.Isolate != NoIsolation, Require: s.Isolate == RequireIsolation, Warn: s.warn,
	})
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(ctx.Err(), err, s.pool.Close()) }()
	if err = s.load(ctx); err == nil {
		err = use(s)
	}
	return s.reword(err)
}

// configure finds all that can be wrong before anything is copied.
func (s *session) configure(ctx context.Context) (err error) {
	if err := s.check(); err != nil {
		return err
	}
	if s.project, err = s.locate(ctx); err != nil {
		return err
	}
	if s.config, err = config.Load(s.project.Root, s.project.Modules); err != nil {
		return usageError{err}
	}
	if err := s.chooseOperators(); err != nil {
		return err
	}
	if s.Since != "" {
		if s.changes, err = git.Since(ctx, s.project.Root, s.Since); err != nil {
			return usageError{err}
		}
	}
	return nil
}

func (s *session) load(ctx context.Context) (err error) {
	if len(s.Packages) == 0 {
		s.Packages = s.project.Everything(s.project.Dir)
	}
	first := s.pool.Workers[0]
	s.program, err = load.Load(ctx, load.Request{
		Dir: first.Path(s.project.Dir), Root: first.Path(s.project.Root),
		Env: first.Env(), Flags: s.pool.Flags.Build, Arch: s.project.Env["GOARCH"],
		Patterns: s.project.InCopy(s.Packages), TestPatterns: s.project.InCopy(s.Tests),
	})
	if errors.Is(err, load.ErrPattern) {
		return usageError{err}
	} else if err != nil {
		return err
	}
	s.effects = effects.New(s.program)
	return nil
}

// matches reports whether one of the patterns, which start at from, stands for
// the package that has the given path and is in dir, a name from the root.
func (s *session) matches(patterns []string, from, importPath, dir string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		name := importPath
		if gotool.IsPath(pattern) {
			pattern, name = filepath.ToSlash(gotool.Absolute(from, pattern)), path.Join(filepath.ToSlash(s.project.Root), dir)
		}
		expr := strings.NewReplacer(`/\.\.\.`, `(/.*)?`, `\.\.\.`, `.*`).Replace(regexp.QuoteMeta(pattern))
		matched, _ := regexp.MatchString("^"+expr+"$", name)
		return matched
	})
}

// reword makes the paths in an error lead to the user's files.
func (s *session) reword(err error) error {
	if err == nil {
		return nil
	}
	return rewordedError{err, s.pool.Workers[0].Scrub(err.Error())}
}

type rewordedError struct {
	cause error
	text  string
}

func (e rewordedError) Error() string { return e.text }
func (e rewordedError) Unwrap() error { return e.cause }

func (s *session) warn(message string) {
	s.calls.Lock()
	defer s.calls.Unlock()
	if s.Warn != nil {
		s.Warn(message)
	}
}

// chooseOperators keeps them in one order whatever the user's, since of two
// mutants that are the same program the earlier operator's is kept.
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
		s.operators = slices.DeleteFunc(all, func(op operators.Operator) bool { return !slices.Contains(s.Operators, op.Name) })
	case len(s.IDs) > 0 || s.SurvivorsOf != nil:
		s.operators = all
	default:
		s.operators = slices.Concat(operators.Default(), own)
	}
	return nil
}
