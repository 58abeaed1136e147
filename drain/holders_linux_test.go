package drain

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/fixtures"
	"github.com/redhanded-go/redhanded/internal/proc"
)

func TestWaitForHolders(t *testing.T) {
	const ms = time.Millisecond
	running := sample{Activity: proc.Activity{Running: true}}
	always := func(s sample) func(time.Duration) sample { return func(time.Duration) sample { return s } }
	until := func(end time.Duration, before, after sample) func(time.Duration) sample {
		return func(now time.Duration) sample {
			if now <= end {
				return before
			}
			return after
		}
	}
	usesCPU := func(percent time.Duration) func(time.Duration) sample {
		return func(now time.Duration) sample { return sample{Activity: proc.Activity{CPU: now * percent / 100}} }
	}
	ended := sample{filter: true, inputEnded: true}
	for name, c := range map[string]struct {
		opts       []Option
		holders    func(now time.Duration) sample
		writeEvery time.Duration
		writes     int
		endedAt    string
		complete   bool
	}{
		"idle":                    {endedAt: "1s", complete: true},
		"writes once":             {writeEvery: 45 * ms, writes: 1, endedAt: "1.25s", complete: true},
		"writes for a while":      {writeEvery: 905 * ms, writes: 3, endedAt: "3.75s", complete: true},
		"writes forever":          {writeEvery: 905 * ms, writes: 20, endedAt: "11s"},
		"computes":                {holders: usesCPU(10), endedAt: "11s"},
		"polls":                   {holders: usesCPU(9), endedAt: "1s", complete: true},
		"waits for a processor":   {holders: always(running), endedAt: "11s"},
		"has unread input":        {holders: always(sample{unreadInput: true}), endedAt: "11s"},
		"reads its input":         {holders: until(2*time.Second, sample{unreadInput: true}, sample{}), endedAt: "3s", complete: true},
		"idle filter":             {holders: always(ended), endedAt: "1s"},
		"filter on its last line": {holders: until(2*time.Second, sample{unreadInput: true}, ended), endedAt: "11s"},
		"cannot be read":          {holders: always(sample{timedOut: true}), endedAt: "250ms"},
		"short deadline":          {opts: []Option{Deadline(time.Second)}, holders: always(running), endedAt: "2s"},
		"no grace period":         {opts: []Option{Grace(0)}, holders: always(running), endedAt: "10s"},
		"under a supervisor":      {opts: []Option{Under(new(Supervisor))}, holders: always(running), endedAt: "0s", complete: true},
		"wakes up at the last moment": {
			holders: func(now time.Duration) sample { return sample{Activity: proc.Activity{Running: now == time.Second}} },
			endedAt: "1.25s", complete: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			var fake *fakeChild
			notes, err := runFake(t, func(p *fakeChild) {
				fake = p
				p.holders = c.holders
				p.exit()
				for range c.writes {
					p.after(c.writeEvery).output.total.Add(1)
				}
				p.after(time.Minute).output.eof.Store(true)
			}, c.opts...)
			require.NoError(t, err)
			assert.Regexp(t, "^"+c.endedAt+" (TERM|KILL)", notes)
			assert.Equal(t, c.complete, fake.result.Complete)
		})
	}
}

func TestWaitIsLoggedOnce(t *testing.T) {
	for closedAfter, want := range map[time.Duration]int{200 * time.Millisecond: 0, 5 * time.Second: 1} {
		var log bytes.Buffer
		_, err := runFake(t, func(p *fakeChild) {
			p.holders = func(time.Duration) sample {
				return sample{holder: proc.Stat{PID: 7, Command: "tee"}, unreadInput: true}
			}
			p.exit()
			p.after(closedAfter).closeOutput()
		}, Logger(slog.New(slog.NewTextHandler(&log, nil))))
		require.NoError(t, err)
		assert.Equal(t, want, strings.Count(log.String(), `holds the output" pid=7 command=tee`), &log)
	}
}

// releaseOnLog returns a logger that closes f when the wait for holders is logged.
func releaseOnLog(f *os.File) Option {
	return Logger(slog.New(slog.NewTextHandler(onOutput(io.Discard, func() { f.Close() }), nil)))
}

// Each holder works until the wait is logged, which is well after the grace period.
func TestWorkingHolderFinishes(t *testing.T) {
	const (
		released = `(read _ <&3)` // The subshell keeps the holder's own stdin in place.
		spin     = `{ while :; do :; done & read _ <&3; kill $!; }`
	)
	for name, script := range map[string]string{
		"unread stdin":      `echo last | { ` + released + `; cat; } &`,
		"unread other pipe": `echo last | { exec 4<&0 </dev/null; ` + released + `; cat <&4; } &`,
		"unread file":       `echo last >file; { ` + released + `; cat; } <file &`,
		"child computes":    `{ ` + spin + ` >/dev/null 2>&1; echo last; } &`,
		"writer computes":   `{ exec 2>/dev/null; ` + spin + `; echo last; } | cat & exec >/dev/null`,
	} {
		for mode, opt := range map[string]Option{"direct": Logger(nil), "all": All()} {
			t.Run(name+"/"+mode, func(t *testing.T) {
				in, release := pipe(t)
				cmd := sh(`exec 3<&0; ` + script)
				cmd.Dir = t.TempDir()
				cmd.Stdin = in
				out, res, err := capture(timeoutContext(t), cmd, opt, Grace(0), releaseOnLog(release))
				require.NoError(t, err)
				assert.Equal(t, "last\n", out)
				assert.True(t, res.Complete)
			})
		}
	}
}

func TestKilledHolderMakesTheOutputIncomplete(t *testing.T) {
	for name, c := range map[string]struct {
		script   string
		complete bool
	}{
		"spins":                 {`while :; do :; done &`, false},
		"never reads its input": {`echo lost | sleep 60 &`, false},
		"buffers its input":     {`{ echo lost; sleep 60; } | sort &`, false},
		"sleeps":                {`sleep 60 &`, true},
		"inherited the input":   {`exec 3<&0; sleep 60 <&3 &`, true},
	} {
		t.Run(name, func(t *testing.T) {
			fixtures.VerifyNoLeaks(t)
			cmd := sh(c.script)
			cmd.Stdin = strings.NewReader("unread")
			opts := []Option{shortGrace}
			if !c.complete {
				opts = append(opts, shortWorkTime)
			}
			_, res, err := capture(timeoutContext(t), cmd, opts...)
			require.NoError(t, err)
			assert.Equal(t, c.complete, res.Complete)
			assert.NotEmpty(t, res.Killed)
		})
	}
}

func TestSupervisorDoesNotWaitForAWorkingHolder(t *testing.T) {
	eachSupervisor(t, func(t *testing.T, s *Supervisor) {
		const untilAsleep = `until grep -q '(sleep) S' /proc/$!/stat; do :; done`
		for script, complete := range map[string]bool{
			`while :; do :; done &`:                 false,
			`echo lost | sleep 60 & ` + untilAsleep: false,
			`sleep 60 & ` + untilAsleep:             true,
		} {
			ctx := timeoutContext(t)
			_, res, err := capture(ctx, sh(script), Under(s))
			require.NoError(t, errors.Join(err, ctx.Err()))
			assert.NotEmpty(t, res.Killed)
			assert.Equal(t, complete, res.Complete, script)
		}
	})
}

func TestCancellationLosesTheInputOfAFilter(t *testing.T) {
	for script, complete := range map[string]bool{`echo lost | { echo; sleep 60; }`: false, `echo; sleep 60`: true} {
		_, res, err := interrupt(t, sh(script))
		require.Equal(t, context.Canceled, err)
		assert.Equal(t, complete, res.Complete, script)
	}
}

func TestHolderOfATerminalFinishes(t *testing.T) {
	prints(t, `drain all -- sh -c 'echo last | { sleep 0.1; cat; } &'`, "last")
}
