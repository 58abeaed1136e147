package drain

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/fixtures"
)

func TestCmdFieldsAreUsed(t *testing.T) {
	eachMode(t, func(t *testing.T, way Option) {
		dir, err := filepath.EvalSymlinks(t.TempDir())
		require.NoError(t, err)
		require.NoError(t, os.Mkdir(dir+"/é b", 0o700))
		t.Chdir(dir)
		extra, err := os.Create("extra")
		require.NoError(t, err)
		defer extra.Close()
		var stdout, stderr bytes.Buffer
		big := strings.Repeat("x", 100_000)
		cmd := sh(`cat; pwd -P; printf '%s|' "$V" "$1" "$2" ${#3} ${#4} ${#5}; echo err >&2; echo extra >&4`, "", "\xff\n", big, big, big)
		cmd.Dir, cmd.Env = "é b", append(os.Environ(), "V=1", "V=2")
		cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader("in\r\n"), &stdout, &stderr
		cmd.ExtraFiles = []*os.File{nil, extra}
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		res, err := Run(t.Context(), cmd, way)
		require.NoError(t, err)
		assert.True(t, res.Complete)
		assert.Equal(t, "in\r\n"+dir+"/é b\n2||\xff\n|100000|100000|100000|", stdout.String())
		assert.Equal(t, "err\n", stderr.String())
		written, _ := os.ReadFile("extra")
		assert.Equal(t, "extra\n", string(written))
		assert.Same(t, &stdout, cmd.Stdout)
	})
}

func TestCommandStartsAsFromOSExec(t *testing.T) {
	const script = `grep -E '^(Sig(Blk|Ign)|Uid)' /proc/self/status; ls /proc/self/fd; ulimit -n; env | sort`
	want, err := sh(script).Output()
	require.NoError(t, err)
	eachMode(t, func(t *testing.T, way Option) {
		got, _, err := capture(t.Context(), sh(script), way)
		require.NoError(t, err)
		assert.Equal(t, string(want), got)
	})
}

func TestExitStatus(t *testing.T) {
	eachMode(t, func(t *testing.T, way Option) {
		for script, want := range map[string]struct {
			code   int
			signal syscall.Signal
			text   string
		}{"exit 3": {3, 0, "exit status 3"}, "exit 137": {137, 0, "exit status 137"}, "kill -9 $$": {137, 9, "signal: killed"}} {
			res, err := Run(t.Context(), sh(script), way)
			exit, ok := errors.AsType[*ExitError](err)
			require.True(t, ok, err)
			assert.EqualError(t, err, want.text)
			assert.Equal(t, [2]int{want.code, want.code}, [2]int{res.ExitCode, exit.ExitCode})
			assert.Equal(t, want.signal, res.Signal)
			assert.Positive(t, res.CPU)
		}
	})
	_, err := Run(t.Context(), sh("exit 3"))
	assert.ErrorAs(t, err, new(*exec.ExitError))
}

func TestCancel(t *testing.T) {
	eachMode(t, func(t *testing.T, way Option) {
		for _, c := range []struct {
			script, out string
			code        int
			grace       time.Duration
		}{
			{`trap 'echo bye; exit 4' TERM; echo hi; while :; do :; done`, "hi\nbye\n", 4, defaultTimeout},
			{`trap '' TERM; sleep 60 & echo hi; wait`, "hi\n", 137, 20 * time.Millisecond},
			{`trap 'echo bye; exit 4' TERM; (until grep -q '^State:.T' /proc/$$/status; do :; done; echo hi) & kill -STOP $$; sleep 60`, "hi\nbye\n", 4, defaultTimeout},
			{`trap 'echo bye' TERM; echo hi; while :; do :; done`, "hi\n", 137, 0},
		} {
			ctx, cancel := context.WithCancel(t.Context())
			var out bytes.Buffer
			cmd := sh(c.script)
			cmd.Stdout = onOutput(&out, cancel)
			res, err := Run(ctx, cmd, way, Grace(c.grace))
			require.Equal(t, context.Canceled, err)
			require.Equal(t, c.code, res.ExitCode)
			assert.Equal(t, c.out, out.String())
		}
	})
}

func TestBadInput(t *testing.T) {
	eachMode(t, func(t *testing.T, way Option) {
		ran := t.TempDir() + "/ran"
		_, err := Run(cancelled(), exec.Command("touch", ran), way)
		assert.ErrorIs(t, err, context.Canceled)
		assert.NoFileExists(t, ran)

		for program, want := range map[string]error{"no-such-program": exec.ErrNotFound, "/no/such": fs.ErrNotExist, "/dev/null": fs.ErrPermission, "/bin/\x00": syscall.EINVAL} {
			_, res, err := capture(t.Context(), exec.Command(program), way)
			assert.ErrorIs(t, err, want)
			assert.Equal(t, -1, res.ExitCode)
		}
		cmd := sh("true")
		cmd.Dir = "/no/such"
		_, err = Run(t.Context(), cmd, way)
		assert.ErrorContains(t, err, "working directory: stat /no/such")
		assert.ErrorIs(t, err, fs.ErrNotExist)
		e, err := Start(t.Context(), exec.Command("/no/such"), way)
		assert.ErrorIs(t, err, fs.ErrNotExist)
		assert.Nil(t, e)

		_, err = Run(t.Context(), sh("true"), way)
		assert.NoError(t, err, "none of that has done harm")
	})
}

func TestBadStreams(t *testing.T) {
	eachMode(t, func(t *testing.T, way Option) {
		broken := errors.New("broken")
		closed, err := os.Create(t.TempDir() + "/closed")
		require.NoError(t, err)
		closed.Close()
		scripts := []string{"echo", "echo; exec sleep 60", "trap '' PIPE; exec yes"}
		for i, c := range []struct {
			want error
			sink io.Writer
		}{
			{broken, writerFunc(func([]byte) (int, error) { return 0, broken })},
			{io.ErrShortWrite, writerFunc(func([]byte) (int, error) { return 0, nil })},
			{os.ErrClosed, closed},
		} {
			for j := range rounds(1, len(scripts)) {
				cmd := sh(scripts[(i+j)%len(scripts)])
				cmd.Stdout = c.sink
				res, err := Run(timeoutContext(t), cmd, way)
				require.ErrorIs(t, err, c.want)
				assert.False(t, res.Complete)
			}
		}

		cmd := exec.Command("cat")
		cmd.Stdin = iotest.ErrReader(broken)
		_, err = Run(t.Context(), cmd, way)
		assert.ErrorIs(t, err, broken)

		out, res, err := capture(t.Context(), sh(`exec >&- 2>&-; exit 0`), way)
		require.NoError(t, err, "none of that has done harm")
		assert.Empty(t, out)
		assert.True(t, res.Complete)
	})
}

func TestInputNeedNotBeRead(t *testing.T) {
	silent, w := io.Pipe()
	defer w.Close()
	for _, in := range []io.Reader{silent, rand.NewChaCha8([32]byte{})} {
		cmd := sh("true")
		cmd.Stdin = in
		_, err := Run(t.Context(), cmd)
		assert.NoError(t, err)
	}
}

func TestBulkOutput(t *testing.T) {
	e := fixtures.Escapee(t, fixtures.Silent)
	want, got := sha256.New(), sha256.New()
	cmd := sh(`cat; "$@"`, e.Cmd.Args...)
	cmd.Stdin, cmd.Stdout = io.TeeReader(io.LimitReader(rand.NewChaCha8([32]byte{1}), int64(rounds(1, 50))<<20), want), got
	res, err := Run(t.Context(), cmd, shortGrace)
	require.NoError(t, err)
	want.Write([]byte(bothLines))
	assert.Equal(t, want.Sum(nil), got.Sum(nil))
	assert.True(t, res.Complete)
	assert.False(t, e.Alive())
}
