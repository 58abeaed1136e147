package drain

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/internal/jobcontrol"
	"github.com/redhanded-go/redhanded/internal/proc"
)

// A fakeChild is a command on synctest's clock. It records each call and its
// time. Its output is a real pipe that nothing reads.
type fakeChild struct {
	childEvents
	*Execution
	output   *output
	writer   *os.File
	cancel   context.CancelFunc
	resident atomic.Int64
	holders  func(now time.Duration) sample // nil for idle holders
	orphans  bool
	failure  error // what reap returns

	begin    func()
	began    time.Time
	notes    []string
	contexts []context.Context
}

func (p *fakeChild) note(format string, args ...any) {
	p.notes = append(p.notes, time.Since(p.began).String()+" "+fmt.Sprintf(format, args...))
}

func (p *fakeChild) noteStep(ctx context.Context, step string, scope killScope) {
	if scope.interrupted {
		step += " running"
	}
	if scope.tree {
		step += " tree"
	}
	deadline, _ := ctx.Deadline()
	p.note("%s within %v", step, time.Until(deadline))
	p.contexts = append(p.contexts, ctx)
}

func (p *fakeChild) signal(sig syscall.Signal) { p.note("signal %d", sig) }
func (p *fakeChild) resume(bool)               { p.note("resume") }
func (p *fakeChild) treeEmpty() bool           { return !p.orphans }
func (p *fakeChild) reap() (Result, error)     { p.note("reap"); return Result{}, p.failure }

func (p *fakeChild) tree() []proc.Stat {
	p.note("measure")
	return []proc.Stat{{Resident: p.resident.Load()}}
}

func (p *fakeChild) sample(*streams) sample {
	if p.holders == nil {
		return sample{}
	}
	return p.holders(time.Since(p.began))
}

func (p *fakeChild) terminate(ctx context.Context, _ *killLog, scope killScope) {
	p.noteStep(ctx, "TERM", scope)
}
func (p *fakeChild) kill(ctx context.Context, _ *killLog, scope killScope) {
	p.noteStep(ctx, "KILL", scope)
}
func (p *fakeChild) killHolders(ctx context.Context, _ *killLog, _ []*os.File) {
	p.noteStep(ctx, "holders", killScope{})
}

func (p *fakeChild) exit()        { close(p.exited) }
func (p *fakeChild) closeOutput() { p.writer.Close() }

// after advances the clock, and waits until the execution is blocked.
func (p *fakeChild) after(d time.Duration) *fakeChild {
	p.begin()
	time.Sleep(d)
	synctest.Wait()
	return p
}

// runFake runs an execution while script drives its fakeChild, and returns the
// recorded calls. The execution starts at the script's first call of after.
func runFake(t *testing.T, script func(*fakeChild), opts ...Option) (notes string, err error) {
	r, w := pipe(t)
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		p := &fakeChild{childEvents: newChildEvents(0), output: &output{pipe: r}, writer: w, cancel: cancel, began: time.Now()}
		s := &streams{outputs: []*output{p.output}, ended: make(chan struct{}), failed: make(chan error, 1)}
		j := &jobcontrol.Job{Signals: make(chan os.Signal, 1)}
		j.Attach(jobcontrol.Command{Signal: p.signal})
		p.Execution = &Execution{config: configure(opts), child: p, streams: s, job: j, done: make(chan struct{})}
		p.begin = sync.OnceFunc(func() { go p.finish(ctx) })
		script(p)
		p.after(time.Minute)
		if !isClosed(s.ended) {
			close(s.ended)
		}
		_, err = p.Wait()
		notes = strings.Join(p.notes, ", ")
		for _, ctx := range p.contexts {
			assert.Equal(t, context.Canceled, ctx.Err())
		}
	})
	return notes, err
}

func TestTimeline(t *testing.T) {
	const ms = time.Millisecond
	const leak = "TERM within 200ms, 1s KILL within 10s, 1s holders within 10s, 1s reap"
	lost, failed := errors.New("lost"), &ExitError{ExitCode: 137}
	for name, c := range map[string]struct {
		opts   []Option
		script func(*fakeChild)
		want   string
		errs   []error
	}{
		"clean":           {script: func(p *fakeChild) { p.closeOutput(); p.orphans = true; p.after(ms).exit() }, want: "1ms reap"},
		"clean, with All": {opts: []Option{All()}, script: func(p *fakeChild) { p.closeOutput(); p.exit() }, want: "0s reap"},
		"an orphan, with All": {
			opts:   []Option{All()},
			script: func(p *fakeChild) { p.closeOutput(); p.orphans = true; p.exit() },
			want:   "0s TERM tree within 200ms, 0s KILL tree within 10s, 0s reap",
		},
		"output held": {script: (*fakeChild).exit, want: "1s " + leak},
		"a short grace period": {
			opts:   []Option{Grace(15 * ms), Deadline(time.Second)},
			script: (*fakeChild).exit,
			want:   "100ms TERM within 15ms, 100ms KILL within 1s, 100ms holders within 1s, 100ms reap",
		},
		"the shortest grace period": {
			opts:   []Option{Grace(1)},
			script: (*fakeChild).exit,
			want:   "100ms TERM within 1ns, 100ms KILL within 10s, 100ms holders within 10s, 100ms reap",
		},
		"no grace period": {opts: []Option{Grace(-1)}, script: (*fakeChild).exit, want: "100ms KILL within 10s, 100ms holders within 10s, 100ms reap"},
		"none under a supervisor": {
			opts:   []Option{Under(new(Supervisor))},
			script: (*fakeChild).exit,
			want:   "0s KILL tree within 10s, 0s holders within 10s, 0s reap",
		},
		"NoKill": {opts: []Option{NoKill()}, script: (*fakeChild).exit, want: "1s KILL within 10s, 1s holders within 10s, 1s reap"},
		"output ends in time": {
			script: func(p *fakeChild) { p.exit(); p.after(25 * ms).closeOutput(); close(p.streams.ended) },
			want:   "25ms reap",
		},
		"let go while the sink is busy": {script: func(p *fakeChild) { p.exit(); p.after(25 * ms).closeOutput() }, want: "30ms reap"},
		"cancelled in the grace period": {
			script: func(p *fakeChild) { p.exit(); p.after(5 * ms).cancel() },
			want:   "5ms " + strings.ReplaceAll(leak, "1s", "5ms"),
		},
		"signalled in the grace period": {
			script: func(p *fakeChild) { p.exit(); p.after(5 * ms).job.Signals <- syscall.SIGINT },
			want:   "5ms " + strings.ReplaceAll(leak, "1s", "5ms"),
		},
		"signalled and stopped": {
			script: func(p *fakeChild) {
				p.closeOutput()
				p.after(ms).job.Signals <- syscall.SIGINT
				p.stop(syscall.SIGTSTP) // Without a terminal, a stop needs no response.
				p.after(ms).exit()
			},
			want: "1ms signal 2, 2ms reap",
		},
		"cancelled": {
			script: func(p *fakeChild) { p.closeOutput(); p.failure = failed; p.cancel() },
			want:   "0s TERM running within 1s, 0s KILL running within 10s, 0s reap",
			errs:   []error{context.Canceled},
		},
		"cancelled with no grace period": {
			opts:   []Option{Grace(0), All()},
			script: func(p *fakeChild) { p.failure = lost; p.cancel() },
			want:   "0s KILL running tree within 10s, 0s holders within 10s, 0s reap",
			errs:   []error{context.Canceled, lost},
		},
		"a sink fails": {
			opts:   []Option{All()},
			script: func(p *fakeChild) { p.closeOutput(); p.streams.failed <- io.ErrShortWrite },
			want:   "0s TERM running tree within 1s, 0s KILL running tree within 10s, 0s reap",
			errs:   []error{io.ErrShortWrite},
		},
		"memory": {
			opts: []Option{MaxMemory(1 << 40)},
			script: func(p *fakeChild) {
				p.closeOutput()
				p.failure = failed
				p.after(200 * ms).resident.Store(1 << 40)
				p.after(65 * ms).resident.Store(1<<40 + 1)
			},
			want: "10ms measure, 260ms measure, 270ms measure, 270ms KILL running tree within 10s, 270ms reap",
			errs: []error{failed},
		},
		"one byte of memory": {
			opts:   []Option{MaxMemory(1)},
			script: func(p *fakeChild) { p.closeOutput(); p.after(15 * ms).exit() },
			want:   "10ms measure, 15ms reap",
		},
		"no limit on memory": {script: func(p *fakeChild) { p.closeOutput(); p.after(time.Second).exit() }, want: "1s reap"},
	} {
		t.Run(name, func(t *testing.T) {
			notes, err := runFake(t, c.script, c.opts...)
			assert.Equal(t, c.want, notes)
			assert.Equal(t, len(c.errs) == 0, err == nil, err)
			for _, want := range c.errs {
				assert.ErrorIs(t, err, want)
			}
		})
	}
}

func TestExitTakesPrecedenceOverCancellation(t *testing.T) {
	for range 20 { // A select picks a ready case at random.
		_, err := runFake(t, func(p *fakeChild) { p.closeOutput(); p.exit(); p.cancel() })
		require.NoError(t, err)
	}
}

func TestGraceClock(t *testing.T) {
	for name, c := range map[string]struct {
		sinkBusy       bool
		short, written int64 // bytes short of half a pipe, and bytes written since the exit
		want           string
	}{
		"a writer waits for the sink":    {true, 0, 4 << 20, "21.25s"},
		"a slow sink holds up no writer": {true, 1, 0, "1s"},
		"the sink is not to blame":       {false, 0, 0, "1s"},
		"a writer never stops":           {true, 0, 4<<20 + 1, "11s"},
	} {
		t.Run(name, func(t *testing.T) {
			notes, err := runFake(t, func(p *fakeChild) {
				_, err := p.writer.Write(make([]byte, pipeSize(t, p.writer)/2-c.short))
				assert.NoError(t, err)
				p.output.writing.Store(c.sinkBusy)
				p.output.total.Store(5 << 20)
				p.exit()
				p.after(0).output.total.Add(c.written)
				p.after(20*time.Second + time.Millisecond).output.writing.Store(false)
			})
			require.NoError(t, err)
			assert.Regexp(t, "^"+c.want+" TERM", notes)
		})
	}
}

func TestAwaitPrefersDoneToTheDeadline(t *testing.T) {
	done := make(chan struct{})
	assert.False(t, await(cancelled(), done))
	close(done)
	for range 20 { // A select picks a ready case at random.
		require.True(t, await(cancelled(), done))
	}
}
