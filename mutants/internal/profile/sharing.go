package profile

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/judge"
	"github.com/redhanded-go/redhanded/mutants/internal/runner"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
)

// tryPrivateNetwork gives each run of a suite its own network if fixed ports are all that
// its runs share, or if its runs would use up the machine's ports. The tests must pass there, and
// reach the same mutants.
func (p *Profiler) tryPrivateNetwork(ctx context.Context, run runner.Func, s *judge.Suite) error {
	seen := s.Baseline.Accesses
	needsPorts := seen.BindsPort || p.usesUpPorts(s)
	if !needsPorts || !seen.FitsPrivateNetwork() || !p.Concurrent || s.Serial || !s.PassesWoven ||
		len(s.FailsWoven) > 0 || len(p.Sources) == 0 || !p.HasPrivateNetworks() {
		return nil
	}
	req := p.privateTrace(s)
	req.Limits.Time = secondRunLimit(s.Baseline)
	private, err := run(ctx, req)
	if err != nil {
		return err
	}
	// Whether a value differs may depend on a port that the kernel chose.
	anyReach := func(_, _ weave.Reach) bool { return true }
	if !private.Failed() && private.FitsPrivateNetwork() &&
		maps.EqualFunc(private.Recorded.Coverage, s.Trace.Coverage, anyReach) {
		s.PrivateNetwork, s.SharesOutside = true, false
	}
	return nil
}

// privateTrace returns the request for a trace of the whole suite in a network of its own.
func (p *Profiler) privateTrace(s *judge.Suite) runner.Request {
	req := p.trace(s, s.Enabled)
	req.PrivateNetwork = true
	return req
}

// A closed connection keeps its port for a minute. A few thousand of those make each new listener
// take milliseconds, and many more make it fail.
const (
	// manyListeners is the number of listeners, over all mutants, at which that begins to show.
	manyListeners = 2000
	// timePerListener is about the time that a network of its own then saves for each.
	timePerListener = 200 * time.Microsecond
)

// usesUpPorts reports whether the runs of a suite listen on so many ports that a second trace pays.
func (p *Profiler) usesUpPorts(s *judge.Suite) bool {
	listeners := s.Baseline.Listeners * p.generatedReached(s)
	return listeners > manyListeners && time.Duration(listeners)*timePerListener > s.Baseline.Wall
}

// checkConcurrent runs a suite beside itself, as it will run with mutants. The suite
// becomes serial if that fails, or if one run writes a file that the other uses. Two unmutated
// runs write the same content, so a failure is not the only sign of interference.
func (p *Profiler) checkConcurrent(ctx context.Context, s *judge.Suite) error {
	quick := s.Baseline.Wall < 50*time.Millisecond
	worthwhile := p.generatedReached(s) > 0 && (s.SharesOutside || quick)
	if !p.Concurrent || s.Serial || !worthwhile {
		return nil
	}
	req := p.request(s, s.Switchable(s.Enabled))
	req.Woven = s.PassesWoven
	// Short runs can miss each other, so they get several tries.
	tries := 1
	if s.SharesOutside && quick {
		tries = 5
	}
	for range tries {
		var results [2]*runner.Result
		err := p.Each(ctx, len(results), func(ctx context.Context, run runner.Func, i int) (err error) {
			results[i], err = run(ctx, req)
			return err
		})
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(results[:], func(r *runner.Result) bool { return r.Failed() }); i >= 0 {
			return p.checkAlone(ctx, s, req, results[i])
		}
		if s.Baseline.CPU > slowTrace && s.PassesWoven && len(s.FailsWoven) == 0 {
			s.Untraced = results[0]
		}
		if path := cmp.Or(writtenAndUsed(results[0], results[1]), writtenAndUsed(results[1], results[0])); path != "" {
			s.Serial = true
			p.Warn(fmt.Sprintf("%s: each run of the tests writes %s, so its mutants run one at a time; "+
				"t.TempDir gives a test a directory of its own", s.Package, path))
			return nil
		}
	}
	return nil
}

// writtenAndUsed returns a file that one run has written and another has used, or "". The other may only
// have looked for the file, as when a test is skipped while a lock file exists.
func writtenAndUsed(writer, other *runner.Result) string {
	used := map[string]bool{}
	for _, path := range other.Written {
		used[path] = true
	}
	for _, in := range other.Inputs {
		used[in.Name] = true
	}
	for _, path := range writer.Written {
		if used[path] && canExist(path) {
			return path
		}
	}
	return ""
}

// canExist reports whether the directory of a path exists. Tests often try to write
// to a path that cannot exist, in order to get an error.
func canExist(path string) bool {
	info, err := os.Stat(filepath.Dir(path))
	return err == nil && info.IsDir()
}

// checkAlone makes a suite serial if a run that has failed beside another passes alone.
func (p *Profiler) checkAlone(ctx context.Context, s *judge.Suite, req runner.Request, failed *runner.Result) error {
	return p.Each(ctx, 1, func(ctx context.Context, run runner.Func, _ int) error {
		alone, err := run(ctx, req)
		if err != nil {
			return err
		}
		if alone.Failed() {
			return fmt.Errorf("the tests of %s are flaky: they passed, and then failed without a mutant%s",
				s.Package, alone.Describe())
		}
		s.Serial = true
		p.Warn(judge.SerialWarning(s, failed))
		return nil
	})
}
