package mutants

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/cache"
	"github.com/redhanded-go/redhanded/mutants/internal/effects"
	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/gotool"
	"github.com/redhanded-go/redhanded/mutants/internal/judge"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// List returns the mutants that [Run] would try, without running a test. They
// are Pending, except for those that are ignored or stale.
func List(ctx context.Context, opts Options) (result *mutant.Result, err error) {
	err = with(ctx, opts, func(s *session) error {
		list, err := s.mutants(ctx)
		if err == nil {
			list, shard := s.shard(list)
			result = s.result(list)
			result.Shard = shard
		}
		return err
	})
	return result, err
}

// Run tries the mutants. A survivor is no error: a [mutant.Gate] judges the
// result. When Run fails after some mutants have got their verdicts, it returns
// those too, with the rest Pending.
func Run(ctx context.Context, opts Options) (result *mutant.Result, err error) {
	start := time.Now()
	err = with(ctx, opts, func(s *session) error {
		s.verdicts = s.openCache()
		defer s.verdicts.Close()
		list, err := s.mutants(ctx)
		if err != nil {
			return err
		}
		list, shard := s.shard(list)
		all := s.result(list)
		all.Shard = shard
		judged, err := s.judge(ctx, list, all.Outcomes)
		if withdrawn := s.withdrawOutdated(list, all.Outcomes); withdrawn && err == nil {
			_, err = s.judge(ctx, list, all.Outcomes)
		}
		if err == nil || judged > 0 {
			result = all
		}
		return err
	})
	if result != nil {
		result.Elapsed = time.Since(start)
	}
	return result, err
}

// result gives each mutant the verdict that needs no test, or Pending.
func (s *session) result(list []*generate.Mutant) *mutant.Result {
	result := &mutant.Result{Root: s.Project.Root, Sources: map[string]string{}, LeftOut: s.leftOut()}
	for _, m := range list {
		v := mutant.Verdict{Status: mutant.Pending}
		if m.Named != nil && m.Named.Stale != "" {
			v = mutant.Verdict{Status: mutant.CompileError, Reason: "stale: " + m.Named.Stale}
		} else if m.Ignored != "" {
			v = mutant.Verdict{Status: mutant.Ignored, Reason: m.Ignored}
		}
		result.Outcomes = append(result.Outcomes, mutant.Outcome{Mutant: m.Mutant, Verdict: v})
		for _, e := range m.Edits {
			result.Sources[e.File] = s.sources[e.File]
		}
	}
	return result
}

// judge fills in the outcomes that are Pending, from the cache or by running
// tests, and returns how many.
func (s *session) judge(ctx context.Context, list []*generate.Mutant, outcomes []mutant.Outcome) (judged int, err error) {
	var (
		pending []*generate.Mutant
		place   = map[*generate.Mutant]*mutant.Outcome{}
		tried   int
	)
	for i, m := range list {
		if outcomes[i].Status != mutant.Pending {
			continue
		}
		if v, ok := s.verdicts.Verdict(m); ok {
			outcomes[i].Verdict, judged = v, judged+1
		} else {
			pending, place[m] = append(pending, m), &outcomes[i]
		}
	}
	progress := func(step int) {
		s.calls.Lock()
		defer s.calls.Unlock()
		if tried += step; s.Progress != nil {
			s.Progress(tried, len(pending))
		}
	}
	job := judge.Job{
		Program: s.Program, Pool: s.Pool, Mutants: pending, Sources: s.sources,
		Suites: s.suites(list, pending), Packages: s.packages(pending), Skip: s.Skip, Tiers: s.Config.Suites,
		MustSwitch: s.Engine == SwitchEngine, MustCompile: s.Engine == CompileEngine,
		Limits: worker.Limits{Time: s.Timeout, Memory: s.Memory}, Reset: s.Config.Settings.Reset,
		Serial: s.Serial,
		Log:    s.verdicts != nil, LastKiller: s.verdicts.LastKiller,
		Passed: func(basis judge.Basis) { s.verdicts.StorePass(cache.Deps(basis)) },
		Warn:   s.warn, Tried: func() { progress(1) },
		Done: func(m *generate.Mutant, v mutant.Verdict, basis judge.Basis) {
			s.verdicts.Store(m, v, cache.Deps(basis))
			s.calls.Lock()
			defer s.calls.Unlock()
			place[m].Verdict, judged = v, judged+1
		},
	}
	if s.MaxTime > 0 {
		job.Deadline = s.start.Add(s.MaxTime)
	}
	if len(pending) == 0 && len(job.Suites) == 0 && judged > 0 {
		return judged, s.checkUntested()
	}
	progress(0)
	err = judge.Run(ctx, job)
	return judged, err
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

// suites returns those that must run: the ones that could notice a pending
// mutant, and any other that is not known to pass.
func (s *session) suites(all, pending []*generate.Mutant) []*effects.Suite {
	byTests := func(m *generate.Mutant) bool { return !judge.HasOwnJudge(m) }
	if len(all) > 0 && !slices.ContainsFunc(all, byTests) {
		return nil // their judges are there because plain go test will not do
	}
	return slices.DeleteFunc(s.Effects.Suites(), func(suite *effects.Suite) bool {
		needed := slices.ContainsFunc(pending, func(m *generate.Mutant) bool {
			return byTests(m) && (judge.Concerns(s.Program, suite, m) || s.verdicts.MayRead(suite.Suite, m))
		})
		return !needed && (!s.answersFor(suite.Dir) || s.verdicts.Passes(suite.Suite))
	})
}

// answersFor reports whether the run must fail if the package in dir is broken,
// though no mutant depends on it. A run of a few chosen mutants need not.
func (s *session) answersFor(dir string) bool {
	if s.changes != nil {
		return s.changes.TouchesFolder(dir)
	}
	return len(s.IDs) == 0 && s.SurvivorsOf == nil
}

// packages returns those that must be seen to compile.
func (s *session) packages(pending []*generate.Mutant) (paths []string) {
	mutated := map[string]bool{}
	for _, m := range pending {
		mutated[path.Dir(m.Edits[0].File)] = true
	}
	for _, pkg := range s.Program.Targets {
		if dir := s.Program.Name(pkg.Dir); len(pkg.Files) > 0 && (mutated[dir] || s.answersFor(dir)) {
			paths = append(paths, pkg.PkgPath)
		}
	}
	return paths
}

// checkUntested is for a run that has nothing to build. The cache knows which
// suites pass, and that says nothing of a package that none of them imports.
func (s *session) checkUntested() error {
	passing := slices.DeleteFunc(slices.Clone(s.Program.Suites), func(suite *load.Suite) bool { return !s.verdicts.Passes(suite) })
	linked := load.Linked(passing)
	untested := slices.DeleteFunc(slices.Clone(s.Program.Targets), func(pkg *load.Package) bool {
		return linked[pkg.PkgPath] || !s.answersFor(s.Program.Name(pkg.Dir))
	})
	if len(untested) == 0 {
		return nil
	}
	return s.Program.Check(untested)
}

// openCache returns nil, which is a cache that knows nothing, if there is to be none.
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
			return judge.Concerns(s.Program, s.Effects.Suite(suite), m)
		},
		Settings: cache.Settings{
			Flags: s.GoFlags(), Skip: s.Skip, Engine: string(s.Engine), Isolate: string(s.Isolate), Timeout: s.Timeout, Memory: s.Memory,
			Serial: s.Config.Settings.Serial, Reset: s.Config.Settings.Reset, Tiers: s.Config.Suites,
		},
	})
}
