package judge

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/worker"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// byNamedTests judges a mutant that has killed_by.
func (r *run) byNamedTests(ctx context.Context, w *worker.Worker, m *subject, suites []*suite) (mutant.Verdict, *trial, error) {
	// Only the suites of those tests are sure to be built.
	holders := slices.DeleteFunc(slices.Clone(suites), func(s *suite) bool { return find(s.Suite, m.Named.KilledBy[0]) < 0 })
	if err := r.build(ctx, w, m, holders); err != nil {
		return mutant.Verdict{}, nil, err
	}
	named, by, err := r.askKillers(ctx, w, m, func(name string) (trials []*trial) {
		for _, s := range suites {
			if test := find(s.Suite, name); slices.Contains(s.tests, test) {
				trials = append(trials, r.singleOut(s, test, name)...)
			}
		}
		return trials
	})
	if err != nil {
		return named, nil, err
	}
	// The status is what go test says, which need not be what a test says by itself.
	var v mutant.Verdict
	if by != nil && by.suite.slow() && !r.Pool.Flags.Has("run") {
		v, by, err = r.inCompany(ctx, w, m, named, by)
	} else if by != nil {
		v, by, err = r.climb(ctx, w, m, []*suite{by.suite}, false)
	}
	if by == nil && err == nil {
		v, by, err = r.byTests(ctx, w, m, suites)
	}
	if v.Unmet = named.Unmet; v.Status == mutant.Killed && len(named.KilledBy) > 0 {
		v.KilledBy = named.KilledBy
	}
	return v, by, err
}

// companyBudget is the longest suite in which a killed_by test is run again
// after others. To name a killer is the way to spare a slow suite.
const companyBudget = 3 * time.Second

// inCompany runs the last test of named, which has failed in the trial alone, as
// go test would: quietly, and after the tests that may leave something for it.
// It returns alone if the mutant is still caught.
func (r *run) inCompany(ctx context.Context, w *worker.Worker, m *subject, named mutant.Verdict, alone *trial) (mutant.Verdict, *trial, error) {
	s := alone.suite
	killer := find(s.Suite, named.KilledBy[len(named.KilledBy)-1].Name)
	tests := slices.DeleteFunc(slices.Clone(s.tests), func(test int) bool {
		return test > killer || test < killer && (s.whole.Wall > companyBudget || !s.Dependencies().Writes[test])
	})
	if len(tests) == 1 && s.whole.Wall > companyBudget && !s.ReadsVerbose {
		return named, alone, nil
	}
	// The kill has its controls in alone. This run can only take it away.
	t := &trial{suite: s, test: r.testOf(s, tests), control: s.whole}
	t.test.FailFast = true
	result, err := r.execute(ctx, w, t, m, false)
	if err != nil || !result.Failed() {
		return named, nil, err
	}
	return named, alone, nil
}

// singleOut returns the trials of one test: by itself and, should it need
// them, after the tests before it.
func (r *run) singleOut(s *suite, test int, name string) []*trial {
	alone := worker.Test{Suite: s.Suite, Run: exactly(name), Verbose: true, Log: r.Log}
	after := r.testOf(s, s.tests[:slices.Index(s.tests, test)+1])
	after.Verbose = true
	return []*trial{r.intern(&trial{suite: s, test: alone}), r.intern(&trial{suite: s, test: after})}
}

// exactly returns the pattern for one test or subtest.
func exactly(name string) string {
	levels := strings.Split(name, "/")
	for i, level := range levels {
		levels[i] = "^" + regexp.QuoteMeta(level) + "$"
	}
	return strings.Join(levels, "/")
}

// askKillers runs each test of killed_by in a process of its own, so that no
// other's panic speaks for it. It returns a trial in which one failed, if any.
func (r *run) askKillers(ctx context.Context, w *worker.Worker, m *subject, trialsOf func(name string) []*trial) (v mutant.Verdict, by *trial, err error) {
	var killers []mutant.Test
	var unmet []string
	for _, written := range m.Named.KilledBy {
		name := strings.ReplaceAll(written, " ", "_") // as package testing does
		problem := "does not exist in the packages that were tested"
		asked := map[*suite]bool{}
		for _, t := range trialsOf(name) {
			if t.suite != nil && asked[t.suite] {
				continue
			}
			usable, err := r.controlled(ctx, w, t)
			if err != nil {
				return v, nil, err
			}
			if !usable {
				problem = "fails without the mutant too"
				continue
			}
			if asked[t.suite] = true; t.control.Ends[name] == "" {
				if top, _, _ := strings.Cut(name, "/"); t.control.Ends[top] == worker.Skipped {
					problem = "is skipped"
				}
				continue
			}
			result, err := r.try(ctx, w, t, m)
			if err != nil {
				return v, nil, err
			}
			if result != nil && result.Unbuilt && t.command != nil {
				return v, nil, &worker.BuildError{Output: result.Text}
			}
			if problem = whyNotFailed(name, t.control, result); problem != "" {
				continue
			}
			test := r.locate(strings.Split(name, "/")[0])
			if t.suite != nil {
				test = t.suite.Tests[find(t.suite.Suite, name)]
			}
			test.Name = name
			killers, by = append(killers, test), t
			if v, err = r.caught(ctx, w, t, m, result); err != nil {
				return v, nil, err
			}
			break
		}
		if problem != "" {
			unmet = append(unmet, written+" "+problem)
		}
	}
	v.KilledBy, v.Unmet = killers, unmet
	return v, by, nil
}

// whyNotFailed returns "" if a test failed in result, which is nil for a pass.
func whyNotFailed(name string, control, result *worker.Result) string {
	switch {
	case result != nil && (result.Ends[name] == worker.Failed || result.Ends[name] == worker.Running):
		return ""
	case result != nil && len(result.Ends) == 0 && !strings.Contains(name, "/"):
		return "" // the process died as it started, which fails every test
	case control.Ends[name] == worker.Skipped || result != nil && result.Ends[name] == worker.Skipped:
		return "is skipped"
	case result != nil && result.Ends[name] == "":
		return "does not get to run with the mutant"
	}
	return "passes with the mutant"
}

// byOwnJudge judges a mutant by its command, or by its tiers in turn.
func (r *run) byOwnJudge(ctx context.Context, w *worker.Worker, m *subject, _ []*suite) (v mutant.Verdict, by *trial, err error) {
	var trials []*trial
	if command := m.Named.Command; len(command) > 0 {
		dir := filepath.Join(r.Pool.Project.Root, filepath.FromSlash(path.Dir(m.Named.File)))
		trials = append(trials, r.intern(&trial{command: &worker.Command{Args: command, Dir: dir}}))
	}
	for _, tier := range m.Named.Suites {
		trials = append(trials, r.tier(tier, "-failfast"))
	}
	if err := r.build(ctx, w, m, nil); err != nil {
		return v, nil, err
	}
	for _, t := range trials {
		usable, err := r.controlled(ctx, w, t)
		if err != nil {
			return v, nil, fmt.Errorf("the judge of %s: %w", m.ID, err)
		}
		if !usable {
			return v, nil, fmt.Errorf("the judge of %s, %q, fails without a mutant%s", m.ID, strings.Join(t.command.Args, " "), r.describe(t.control))
		}
		if v, by, err = r.attempt(ctx, w, m, t, true); err != nil {
			return v, nil, err
		} else if by != nil {
			break
		}
	}
	if by == nil {
		v = mutant.Verdict{Status: mutant.Survived, Reason: "the tests pass with it"}
	}
	named, _, err := r.askKillers(ctx, w, m, func(name string) (trials []*trial) {
		for _, tier := range m.Named.Suites {
			trials = append(trials, r.tier(tier, "-v", "-run="+exactly(name)))
		}
		return trials
	})
	v.Unmet = named.Unmet
	return v, by, err
}

// tier returns the trial of a suite from mutants.toml.
func (r *run) tier(name string, flags ...string) *trial {
	tier := r.Tiers[name]
	args := slices.Concat([]string{"go", "test", "-vet=off", "-count=1"}, r.Pool.Flags.Build)
	if len(tier.Packages) == 0 {
		tier.Packages = []string{"./..."}
	}
	args = slices.Concat(args, tier.Packages, r.Pool.Flags.Test, tier.Flags)
	if tier.Run != "" {
		args = append(args, "-run="+tier.Run)
	}
	command := &worker.Command{Args: append(args, flags...), Dir: r.Pool.Project.Root, Env: tier.Env}
	return r.intern(&trial{command: command, timeout: time.Duration(tier.Timeout)})
}
