package cli

import (
	"context"
	"fmt"
	"math/rand/v2"

	"github.com/redhanded-go/redhanded/mutants"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// audit checks n random verdicts of the runs against the reference engine,
// which builds each mutant and runs whole suites without the cache.
//
// A verdict that the reference engine does not confirm becomes a RuntimeError.
// Every report then shows it, and the gate gives no verdict.
func audit(ctx context.Context, runs []moduleRun, n int, replay action) error {
	type candidate struct {
		run     int
		outcome *mutant.Outcome
	}
	var candidates []candidate
	for i, run := range runs {
		for j := range run.result.Outcomes {
			o := &run.result.Outcomes[j]
			if run.result.Error == "" && !o.Flaky && (o.Status.Caught() || o.Status.Missed()) {
				candidates = append(candidates, candidate{i, o})
			}
		}
	}
	rand.Shuffle(len(candidates), func(i, j int) { candidates[i], candidates[j] = candidates[j], candidates[i] })
	samples := make([][]*mutant.Outcome, len(runs))
	for _, c := range candidates[:min(n, len(candidates))] {
		samples[c.run] = append(samples[c.run], c.outcome)
	}
	for i, sample := range samples {
		if len(sample) > 0 {
			auditModule(ctx, runs[i], sample, replay)
		}
	}
	return ctx.Err()
}

func auditModule(ctx context.Context, run moduleRun, sample []*mutant.Outcome, replay action) {
	opts := run.opts
	opts.Engine = mutants.CompileEngine
	opts.NoCache = true
	opts.MaxTime = 0
	opts.Matrix = false
	opts.Since = ""
	opts.SurvivorsOf = nil
	opts.Shard, opts.Shards = 0, 0
	opts.IDs = nil
	for _, o := range sample {
		opts.IDs = append(opts.IDs, o.ID)
	}
	reference, err := replay(ctx, opts)
	if err != nil {
		run.result.Error = "the audit failed: " + err.Error()
		return
	}
	verdicts := map[string]mutant.Verdict{}
	for _, o := range reference.Outcomes {
		verdicts[o.ID] = o.Verdict
	}
	for _, o := range sample {
		switch v := verdicts[o.ID]; {
		case v.Flaky:
			o.Verdict = v // either status was a matter of chance
		case o.Status.Caught() && v.Status.Caught(), o.Status.Missed() && v.Status.Missed():
			run.result.Audited++
		default:
			reason := fmt.Sprintf("audit: this run says %s, and --engine compile --no-cache says %s\n%s",
				o.Status, v.Status, v.Reason)
			o.Verdict = mutant.Verdict{Status: mutant.RuntimeError, Reason: reason}
		}
	}
}
