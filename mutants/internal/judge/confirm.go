package judge

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/worker"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// A kill is a verdict that is not final yet.
type kill struct {
	*subject
	verdict mutant.Verdict
	basis   Basis
	// serial says that its suite was, when the mutant's turn began.
	serial bool
}

func (r *run) hold(t *trial, k kill) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(t.kills) == 0 {
		t.since, r.doubted = time.Now(), append(r.doubted, t)
	}
	t.kills = append(t.kills, k)
}

// due takes a trial whose kills have waited long enough, or any if now is set.
// Confirming as it goes lets an interrupted run keep most of its work.
func (r *run) due(now bool) *trial {
	r.mu.Lock()
	defer r.mu.Unlock()
	for i, t := range r.doubted {
		if now || time.Since(t.since) > time.Second+20*t.control.Wall {
			r.doubted = slices.Delete(r.doubted, i, i+1)
			return t
		}
	}
	return nil
}

// confirmAll goes on until no kill is held, since to confirm one may hold it anew.
func (r *run) confirmAll(ctx context.Context) error {
	for {
		var due []*trial
		for t := r.due(true); t != nil; t = r.due(true) {
			due = append(due, t)
		}
		err := r.Pool.Each(ctx, len(due), func(ctx context.Context, w *worker.Worker, i int) error { return r.confirm(ctx, w, due[i]) })
		if err != nil || len(due) == 0 {
			return err
		}
	}
}

// confirm makes the kills of a trial, which may be nil, final.
func (r *run) confirm(ctx context.Context, w *worker.Worker, t *trial) error {
	if t == nil {
		return nil
	}
	r.mu.Lock()
	kills := t.kills
	t.kills = nil
	r.mu.Unlock()

	_, err := r.passes(ctx, w, t)
	flake, flaky := errors.AsType[*flakeError](err)
	if err != nil && !flaky {
		return err
	}
	for _, k := range kills {
		switch {
		case flaky:
			r.Done(k.Mutant, mutant.Verdict{Status: mutant.RuntimeError, Reason: flake.reason}, Basis{})
		case k.serial == t.serial():
			r.Done(k.Mutant, k.verdict, k.basis)
		default: // it was tried in company, which has since been seen to matter
			if err := r.judge(ctx, w, k.index); err != nil {
				return err
			}
		}
	}
	return nil
}
