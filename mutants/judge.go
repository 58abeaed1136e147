package mutants

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/cache"
	"github.com/redhanded-go/redhanded/mutants/internal/effects"
	"github.com/redhanded-go/redhanded/mutants/internal/engine"
	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/gotool"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// judge gives a verdict to each Pending outcome of result, from the cache or from the
// engine. It returns the number of verdicts. The outcomes correspond to list.
//
// A mutant with killed_by first meets only those tests, which need only their own suites.
// If they miss it, it is tried again with all suites.
func (s *session) judge(ctx context.Context, list []*generate.Mutant, result *mutant.Result) (int, error) {
	judged, missed, err := s.judgeRound(ctx, list, result, true)
	if err != nil || !missed {
		return judged, err
	}
	more, _, err := s.judgeRound(ctx, list, result, false)
	return judged + more, err
}

// judgeRound is one round of judge. It also reports whether killed_by tests have missed a mutant.
func (s *session) judgeRound(
	ctx context.Context, list []*generate.Mutant, result *mutant.Result, first bool,
) (judged int, missed bool, err error) {
	var pending []*generate.Mutant
	killersOnly := map[*generate.Mutant]bool{}
	outcomes := map[*generate.Mutant]*mutant.Outcome{}
	for i, m := range list {
		o := &result.Outcomes[i]
		if o.Status != mutant.Pending {
			continue
		}
		if v, ok := s.verdicts.Verdict(m); ok {
			o.Verdict = v
			judged++
		} else {
			pending = append(pending, m)
			outcomes[m] = o
			killersOnly[m] = first && m.Named != nil && len(m.Named.KilledBy) > 0 && !engine.HasCustomJudge(m)
		}
	}
	suites := s.suites(list, pending, killersOnly, first)
	if len(pending) == 0 && len(suites) == 0 && judged > 0 {
		return judged, false, s.checkUntested()
	}

	locked := func(f func()) {
		s.calls.Lock()
		defer s.calls.Unlock()
		f()
	}
	tried := 0
	progress := func() {
		if s.Progress != nil {
			s.Progress(tried, len(pending))
		}
	}
	if result.Durations == nil {
		result.Durations = map[mutant.Test]time.Duration{}
	}
	notInBaseline := s.notInBaseline(result)
	job := engine.Job{
		Workspace: s.Workspace, Mutants: pending, Sources: s.sources,
		Suites: suites, Packages: s.packages(pending), Skip: s.Skip,
		MustSwitch: s.Engine == SwitchEngine, Reference: s.Engine == CompileEngine,
		Limits: worker.Limits{Time: s.Timeout, Memory: s.Memory}, Log: s.verdicts != nil,
		AtOnce: s.AtOnce && s.NoCache, KillersOnly: killersOnly,

		LastKiller: s.verdicts.LastKiller,
		Earlier:    s.verdicts.Earlier,
		FailsGate:  func(m *generate.Mutant) bool { return notInBaseline[m.ID] },
		Passed:     func(deps engine.Deps) { s.verdicts.StorePass(cache.Deps(deps)) },
		Measured:   func(test mutant.Test, took time.Duration) { locked(func() { result.Durations[test] = took }) },
		Tried: func(m *generate.Mutant, took time.Duration) {
			locked(func() {
				outcomes[m].Duration = took
				tried++
				progress()
			})
		},
		Done: func(m *generate.Mutant, v mutant.Verdict, deps engine.Deps) {
			s.verdicts.Store(m, v, cache.Deps(deps))
			locked(func() {
				outcomes[m].Verdict = v
				if s.Baseline == "" || notInBaseline[m.ID] {
					s.announce(m, v)
				}
			})
		},
		Flaky: func(test mutant.Test) { locked(func() { result.FlakyTests = append(result.FlakyTests, test) }) },
		Warn:  s.warn,
	}
	if s.MaxTime > 0 {
		job.Deadline = s.start.Add(s.MaxTime)
	}
	locked(progress)
	err = engine.Run(ctx, job)
	for m, o := range outcomes {
		if o.Status != mutant.Pending {
			judged++
		}
		missed = missed || killersOnly[m] && o.Status == mutant.Pending
	}
	return judged, missed && (job.Deadline.IsZero() || time.Now().Before(job.Deadline)), err
}

// announce passes a mutant to s.Missed if its verdict makes it part of a gap.
func (s *session) announce(m *generate.Mutant, v mutant.Verdict) {
	file := s.Program.Files[m.Edits[0].File]
	if s.Missed != nil && file != nil && m.Generated() && setAside(m, v).Status.Missed() && !v.Flaky {
		s.Missed(mutant.Outcome{Mutant: m.Mutant, Verdict: v}, file.Line(file.Token.Pos(m.Edits[0].Start)))
	}
}

// notInBaseline returns the IDs of the mutants that would fail the baseline if they
// survived. It is empty if there is no baseline.
func (s *session) notInBaseline(result *mutant.Result) map[string]bool {
	gate, err := s.Gate()
	if err != nil || s.Baseline == "" {
		return nil // the caller reports a bad baseline when it applies the gate
	}
	marked := *result
	marked.Outcomes = slices.Clone(result.Outcomes)
	gate.Accept(&marked)
	ids := map[string]bool{}
	for _, o := range marked.Outcomes {
		ids[o.ID] = !o.Accepted
	}
	return ids
}

// withdrawOutdated makes a cached outcome Pending again if a suite that has just
// run turned out to read the mutant's file. It reports whether there was any.
func (s *session) withdrawOutdated(list []*generate.Mutant, outcomes []mutant.Outcome) (withdrawn bool) {
	for i, m := range list {
		if s.verdicts.Outdated(m) {
			outcomes[i].Verdict = mutant.Verdict{Status: mutant.Pending}
			withdrawn = true
		}
	}
	return withdrawn
}

// suites returns the suites that must run: those that could notice a pending mutant,
// and in the first round those in the run's scope that are not known to pass.
func (s *session) suites(
	all, pending []*generate.Mutant, killersOnly map[*generate.Mutant]bool, first bool,
) []*effects.Suite {
	byTests := func(m *generate.Mutant) bool { return !engine.HasCustomJudge(m) }
	if len(all) > 0 && !slices.ContainsFunc(all, byTests) {
		return nil // these mutants have custom commands because plain go test does not suit them
	}
	anyTest := slices.ContainsFunc(pending, func(m *generate.Mutant) bool { return !killersOnly[m] })
	return slices.DeleteFunc(s.Effects.Suites(), func(suite *effects.Suite) bool {
		needed := slices.ContainsFunc(pending, func(m *generate.Mutant) bool {
			if killersOnly[m] {
				return slices.ContainsFunc(m.Named.KilledBy, suite.HasTest)
			}
			return byTests(m) && (engine.MayNotice(s.Program, suite, m) || s.verdicts.MayRead(suite.Suite, m))
		})
		// Only a run shows which source files a suite reads.
		unknown := first && s.inScope(suite.Dir) || anyTest && suite.ReadsGoSource
		return !needed && (!unknown || s.verdicts.Passes(suite.Suite))
	})
}

// inScope reports whether the run must fail if the package in dir is broken, even
// if no mutant depends on it. That is not so for a run of a few chosen mutants.
func (s *session) inScope(dir string) bool {
	if s.changes != nil {
		return s.changes.TouchesFolder(dir)
	}
	return len(s.IDs)+len(s.Funcs) == 0 && s.SurvivorsOf == nil
}

// packages returns the import paths of the packages that must compile.
func (s *session) packages(pending []*generate.Mutant) (paths []string) {
	mutated := map[string]bool{}
	for _, m := range pending {
		mutated[path.Dir(m.Edits[0].File)] = true
	}
	for _, pkg := range s.Program.Targets {
		if dir := s.Program.Name(pkg.Dir); len(pkg.Files) > 0 && (mutated[dir] || s.inScope(dir)) {
			paths = append(paths, pkg.PkgPath)
		}
	}
	return paths
}

// checkUntested type-checks the packages that no passing suite imports. A run that
// takes every verdict from the cache builds nothing, and must still fail if one of
// those packages is broken.
func (s *session) checkUntested() error {
	passing := slices.DeleteFunc(slices.Clone(s.Program.Suites), func(suite *load.Suite) bool {
		return !s.verdicts.Passes(suite)
	})
	linked := load.Linked(passing)
	untested := slices.DeleteFunc(slices.Clone(s.Program.Targets), func(pkg *load.Package) bool {
		return linked[pkg.PkgPath] || !s.inScope(s.Program.Name(pkg.Dir))
	})
	if len(untested) == 0 {
		return nil
	}
	return s.Program.Check(untested)
}

// openCache opens the verdict cache. With NoCache it returns nil, which acts as an empty cache.
func (s *session) openCache() *cache.Cache {
	if s.NoCache {
		return nil
	}
	var outputs []string
	for _, output := range s.Outputs {
		if output, err := filepath.Abs(output); err == nil {
			outputs = append(outputs, gotool.Absolute("", output))
		}
	}
	return cache.Open(cache.Config{
		Dir: s.Cache, Outputs: outputs, Program: s.Program, Pool: s.Pool, Sources: s.sources, Warn: s.warn,
		Concerns: func(suite *load.Suite, m *generate.Mutant) bool {
			return engine.MayNotice(s.Program, s.Effects.Suite(suite), m)
		},
		Settings: cache.Settings{
			Flags: s.GoFlags(), Skip: s.Skip, Engine: string(s.Engine), Isolate: string(s.Isolate),
			Timeout: s.Timeout, Memory: s.Memory,
			Serial: s.Config.Settings.Serial, Reset: s.Config.Settings.Reset, Tiers: s.Config.Suites,
			Independent: s.Config.Settings.Independent,
		},
	})
}
