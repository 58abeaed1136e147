package drain

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/redhanded-go/redhanded/fixtures"
	"github.com/redhanded-go/redhanded/internal/jobcontrol"
)

func pipeSize(t *testing.T, pipe *os.File) int64 {
	n, err := unix.FcntlInt(pipe.Fd(), unix.F_GETPIPE_SZ, 0)
	require.NoError(t, err)
	return int64(n)
}

func TestSlowSinkGetsEveryByte(t *testing.T) {
	for name, c := range map[string]struct {
		opt      Option
		complete bool
	}{"killed": {shortGrace, true}, "left": {NoKill(), false}} {
		t.Run(name, func(t *testing.T) {
			e := fixtures.Escapee(t, fixtures.Silent)
			var out bytes.Buffer
			in, proceed := pipe(t)
			// The sink blocks until well after the escapee has been killed or left.
			logged, markLogged := context.WithCancel(timeoutContext(t))
			cmd := sh(`echo; read _; head -c 2000 /dev/zero; "$@"`, e.Cmd.Args...)
			cmd.Stdin, cmd.Stdout = in, onOutput(&out, func() {
				proceed.Close()
				<-logged.Done()
				time.Sleep(30 * time.Millisecond)
			})
			res, err := Run(t.Context(), cmd, shortGrace, c.opt, Logger(slog.New(slog.NewTextHandler(onOutput(io.Discard, markLogged), &slog.HandlerOptions{Level: slog.LevelWarn}))))
			require.NoError(t, err)
			assert.True(t, "\n"+string(make([]byte, 2000))+bothLines == out.String(), "got %d bytes", out.Len())
			assert.Equal(t, c.complete, res.Complete)
		})
	}
}

// inRealTime marks a test that checks with real waits what TestGraceClock
// checks on a fake clock.
func inRealTime(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for real")
	}
	t.Parallel()
}

// slowly returns a sink whose first few writes each take d.
func slowly(out io.Writer, writes int, d time.Duration) io.Writer {
	return writerFunc(func(p []byte) (int, error) {
		writes--
		if writes >= 0 {
			time.Sleep(d)
		}
		return out.Write(p)
	})
}

func TestGraceClockStopsForASlowSink(t *testing.T) {
	inRealTime(t)
	var out bytes.Buffer
	cmd := sh(`head -c 300000 /dev/zero &`)
	cmd.Stdout = slowly(&out, 1, 1200*time.Millisecond)
	res, err := Run(t.Context(), cmd)
	require.NoError(t, err)
	assert.Equal(t, 300000, out.Len())
	assert.Empty(t, res.Killed)
}

func TestSlowSinkDoesNotKeepAnEscapeeAlive(t *testing.T) {
	inRealTime(t)
	for pace, cmd := range map[time.Duration]*exec.Cmd{
		100 * time.Millisecond: fixtures.Escapee(t, fixtures.Heartbeats).Cmd,
		time.Millisecond:       sh(`yes &`),
	} {
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
		defer cancel()
		cmd.Stdout = slowly(io.Discard, 1<<30, pace)
		res, err := Run(ctx, cmd, Grace(200*time.Millisecond), shortWorkTime)
		require.NoError(t, errors.Join(err, ctx.Err()))
		assert.Len(t, res.Killed, 1)
	}
}

func TestOutputIsCompleteIfItsWriterLeavesAtTheLastMoment(t *testing.T) {
	r, w := pipe(t)
	_, err := w.WriteString("last")
	require.NoError(t, errors.Join(err, w.Close(), r.SetReadDeadline(time.Now())))
	var out bytes.Buffer
	o := &output{pipe: r, sink: &out}
	o.copy()
	assert.Equal(t, "last", out.String())
	assert.True(t, o.eof.Load())
}

func TestOutputKeepsCount(t *testing.T) {
	broken := errors.New("broken")
	o := &output{failed: make(chan error, 2)}
	var writes int
	o.sink = writerFunc(func(p []byte) (int, error) {
		assert.True(t, o.writing.Load())
		writes++
		if writes > 1 {
			return 0, broken
		}
		return len(p), nil
	})
	for range 3 {
		n, err := o.Write([]byte("four"))
		require.NoError(t, err)
		assert.Equal(t, 4, n)
		assert.False(t, o.writing.Load())
	}
	assert.Equal(t, 2, writes, "a sink that failed gets no more")
	assert.EqualValues(t, 12, o.total.Load())
	assert.ErrorIs(t, o.err, broken)
}

func TestOneFailedSinkIsEnough(t *testing.T) {
	broken := errors.New("broken")
	cmd := sh("cat; echo")
	cmd.Stdin = iotest.ErrReader(io.ErrUnexpectedEOF)
	cmd.Stdout, cmd.Stderr = writerFunc(func([]byte) (int, error) { return 0, broken }), io.Discard
	s, err := connect(cmd, false)
	require.NoError(t, err)
	_, err = s.stdio[1].WriteString("out")
	require.NoError(t, err)
	s.startCopying(new(jobcontrol.Job))
	eventually(t, "the input fails too", func() bool { return len(s.inputErr) > 0 })
	complete, err := s.finish()
	assert.False(t, complete)
	assert.ErrorIs(t, err, broken)
}

func TestInputThatIsNotTakenIsNoFailure(t *testing.T) {
	r, w := pipe(t)
	r.Close()
	source := strings.NewReader(strings.Repeat("x", 1<<17))
	s := &streams{source: iotest.HalfReader(source), input: w, inputErr: make(chan error, 1)}
	s.copyInput()
	assert.Empty(t, s.inputErr)
	assert.Positive(t, source.Len(), "the rest is not read")
}

func TestWhatTheCommandIsGiven(t *testing.T) {
	path := t.TempDir() + "/file"
	open := func(path string) *os.File {
		f, err := os.Create(path)
		require.NoError(t, err)
		t.Cleanup(func() { f.Close() })
		return f
	}
	file, buffer, f := open(path), new(bytes.Buffer), writerFunc(io.Discard.Write)
	for name, c := range map[string]struct {
		stdout, stderr io.Writer
		pipes          int
	}{
		"nothing":            {nil, nil, 0},
		"stderr alone":       {nil, buffer, 1},
		"one buffer":         {buffer, buffer, 1},
		"two buffers":        {buffer, new(bytes.Buffer), 2},
		"one file, two ways": {file, open(path), 1},
		"two files":          {file, open(path + "2"), 2},
		"not to be compared": {f, f, 2},
	} {
		s, err := connect(&exec.Cmd{Stdin: file, Stdout: c.stdout, Stderr: c.stderr}, true)
		require.NoError(t, err)
		assert.Len(t, s.outputs, c.pipes, name)
		assert.Same(t, file, s.stdio[0])
		s.closeAll()
	}
}

// withFreeDescriptors calls f while this process has only the given number of
// free descriptors.
func withFreeDescriptors(t *testing.T, free int, f func()) {
	require.NoError(t, syscall.Setrlimit(unix.RLIMIT_NOFILE, &syscall.Rlimit{Cur: 64, Max: 64}))
	var taken []int
	for {
		fd, err := unix.Open(os.DevNull, unix.O_CLOEXEC, 0)
		if err != nil {
			break
		}
		taken = append(taken, fd)
	}
	for i, fd := range taken {
		if i < free {
			unix.Close(fd)
		} else {
			defer unix.Close(fd)
		}
	}
	f()
}

func TestOutOfDescriptors(t *testing.T) {
	if testing.Short() {
		t.Skip("mutate runs the short tests, and its trace needs a free descriptor")
	}
	if !inOwnProcess(t, (*exec.Cmd).Run) {
		return
	}
	verifyNoLeaks(t)
	s := supervisor(t, NewSupervisor)
	for _, c := range []struct {
		cmd  *exec.Cmd
		free int
	}{
		{&exec.Cmd{Stdin: os.Stdin, Stdout: io.Discard, Stderr: io.Discard}, 1},
		{&exec.Cmd{Stdin: os.Stdin, Stderr: io.Discard}, 2},
	} {
		withFreeDescriptors(t, c.free, func() {
			_, err := Run(t.Context(), c.cmd, Under(s))
			assert.ErrorIs(t, err, syscall.EMFILE)
		})
	}
	for _, free := range []int{1, 4} { // enough for a plain command's streams, and not for a supervisor
		withFreeDescriptors(t, free, func() {
			_, err := Run(t.Context(), &exec.Cmd{Path: "/bin/true", Stdin: os.Stdin}, All())
			assert.ErrorIs(t, err, syscall.EMFILE)
			assert.ErrorContains(t, err, "starting a supervisor")
			_, err = NewIsolatedSupervisor()
			assert.ErrorIs(t, err, syscall.EMFILE)
			assert.ErrorIs(t, err, errors.ErrUnsupported)
		})
	}
	s.server.retired.Store(true)
	withFreeDescriptors(t, 2, func() {
		_, err := Run(t.Context(), &exec.Cmd{Path: "/bin/true", Stdin: os.Stdin}, Under(s))
		assert.ErrorIs(t, err, syscall.EMFILE)
	})
	_, err := Run(timeoutContext(t), sh("true"), Under(s))
	assert.NoError(t, err, "it recovers")
}
