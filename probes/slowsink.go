package probes

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"
)

func slowSink() Probe {
	run := func(size int, slow bool) func(*Scene) {
		return func(s *Scene) {
			e := newExecution(s)
			exited := newPIDFile(s)
			var text []byte
			for len(text) < size {
				text = fmt.Appendf(text, "%09d\n", len(text))
			}
			path := filepath.Join(s.TempDir(), "text")
			s.Check(os.WriteFile(path, text, 0o600))

			s.logVerbatim(fmt.Sprintf("the command prints %d bytes and exits", size))
			var stdout io.Writer = &e.output
			if slow {
				s.logVerbatim("the sink then blocks for 3 s")
				stdout = &slowWriter{ctx: s.ctx, exited: exited, w: stdout}
			}
			e.start(exited.script(`cat "$1"; echo $$ >"$0"`, path), stdout)
			e.finish()
			s.Expect("every_byte", bytes.Equal(e.output.bytes(), text), true)
		}
	}
	return Probe{
		Name: "SLOW_SINK",
		Doc:  "the reader of the output is slower than the grace period: every byte arrives",
		Cases: []Case{
			{Name: "fits-the-pipe", Run: run(60_000, true)},
			{Name: "fills-the-pipe", Run: run(160_000, true)},
			{Name: "quick", Control: true, Run: run(160_000, false)},
		},
	}
}

// A slowWriter is slow until the command has exited, so that every buffer
// before it is full by then. It then blocks once, for longer than any grace
// period with which a runner could pass SETSID_ESCAPEE.
type slowWriter struct {
	ctx     context.Context
	exited  pidFile
	w       io.Writer
	blocked atomic.Bool
}

func (l *slowWriter) Write(b []byte) (int, error) {
	const timePerByte = time.Second / (64 << 10)
	deadline := time.Now().Add(time.Duration(len(b)) * timePerByte)
	for !l.blocked.Load() && time.Now().Before(deadline) {
		wait := pollInterval
		if l.exited.written() {
			l.blocked.Store(true)
			wait = returnTime
		}
		select {
		case <-time.After(wait):
		case <-l.ctx.Done():
			return 0, context.Cause(l.ctx)
		}
	}
	return l.w.Write(b)
}
