package probes

import (
	"cmp"
	"context"
)

// taskName is the name of the task that a case is about.
const taskName = "probe"

// passes is how many passes Queue.Dispatch makes. A dispatcher may need one
// pass to end a worker, one to queue its task again, and one to claim it.
const passes = 3

// A Queue is the target's dispatcher with its own store, and one task whose
// workers the case can observe. Its methods end the case if the target fails.
type Queue struct {
	s          *Scene
	dir        string
	dispatcher Dispatcher
	workers    *workers
}

// Queue opens the target's dispatcher on an empty store.
// The case is skipped if the target has no dispatcher.
func (s *Scene) Queue() *Queue {
	if s.target.Open == nil {
		s.Skipf("the target is not a dispatcher")
	}
	q := &Queue{s: s, dir: s.TempDir(), workers: newWorkers(s)}
	q.dispatcher = q.open()
	return q
}

func (q *Queue) open() Dispatcher {
	s := q.s
	opening := startCall(s.ctx, "open", func(ctx context.Context) (Dispatcher, error) {
		return s.target.Open(ctx, q.dir)
	})
	// Register the cleanup before waiting, because an interrupt ends the case even if
	// Open succeeds.
	s.Cleanup(func() {
		if opening.returned() && opening.err == nil {
			q.workers.stopAll()
			callTarget(s, "close", noValue(func(context.Context) error { return opening.value.Close() }))
		}
	})
	return opening.result(s)
}

// Dispatcher returns the target's dispatcher, for calls that Queue does not make.
func (q *Queue) Dispatcher() Dispatcher { return q.dispatcher }

// Seed stores the task under the name "probe", with a command that reports each
// start. The door defaults to [Ready].
func (q *Queue) Seed(task Task) { q.seedAs(taskName, task) }

func (q *Queue) seedAs(name string, task Task) {
	task.Name = name
	task.Command = q.workers.command()
	task.Door = cmp.Or(task.Door, Ready)
	callTarget(q.s, "seed", noValue(func(ctx context.Context) error { return q.dispatcher.Seed(ctx, task) }))
}

// Dispatch makes the target run a few passes.
func (q *Queue) Dispatch() {
	quiet := true
	for range passes {
		if said := callTarget(q.s, "dispatch", q.dispatcher.Dispatch); said != "" {
			q.s.logReply("dispatch", said)
			quiet = false
		}
	}
	if quiet {
		q.s.logVerbatim("dispatch")
	}
}

// Spawned reports whether a process has run the task's command. It waits a
// second before it reports false.
func (q *Queue) Spawned() bool {
	starts := q.workers.watch(1)
	switch {
	case len(starts) == 0:
		q.s.logVerbatim("no worker started")
	case starts[0].overlap:
		q.s.logVerbatim("a worker started while the owner was alive")
	default:
		q.s.logVerbatim("a worker started, with no owner alive")
	}
	return len(starts) > 0
}

// expectSpawn dispatches, and records whether a second worker started.
func (q *Queue) expectSpawn(want bool) {
	q.Dispatch()
	q.s.Expect("second_spawned", q.Spawned(), want)
}

func (q *Queue) expectRunOpen() {
	open := callTarget(q.s, "run_open", func(ctx context.Context) (bool, error) {
		return q.dispatcher.RunOpen(ctx, taskName)
	})
	q.s.Expect("run_open", open, true)
}

func (q *Queue) operator() Operator {
	op, ok := q.dispatcher.(Operator)
	if !ok {
		q.s.Skipf("the target has no admin commands")
	}
	return op
}

func (q *Queue) pull(command Lever) {
	op := q.operator()
	q.s.logReply(string(command), callTarget(q.s, string(command), func(ctx context.Context) (string, error) {
		return op.Pull(ctx, taskName, command)
	}))
}

func (q *Queue) set(key, value string) {
	op := q.operator()
	q.s.logReply("set "+key, callTarget(q.s, "set", func(ctx context.Context) (string, error) {
		return op.Set(ctx, taskName, key, value)
	}))
}

func (q *Queue) alerts() []int {
	alerter, ok := q.dispatcher.(Alerter)
	if !ok {
		q.s.Skipf("the target has no diagnostics")
	}
	return callTarget(q.s, "alerts", func(ctx context.Context) ([]int, error) { return alerter.Alerts(ctx, taskName) })
}
