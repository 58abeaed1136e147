package drain

import (
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// eachReader runs a test on commands that echo what is typed. The "dev tty"
// form opens /dev/tty by itself, as ssh does.
func eachReader(t *testing.T, test func(t *testing.T, asks string)) {
	const (
		stdin = ` -- sh -c 'while echo ready && read x; do echo "got $x"; done'`
		tty   = ` -- sh -c 'while echo ready && read x </dev/tty; do echo "got $x"; done' </dev/null`
	)
	forms := [][2]string{{"stdin", stdin}, {"dev tty, supervised", "all" + tty}, {"stdin, supervised", "all" + stdin}, {"dev tty", tty}}
	for _, form := range forms[:rounds(2, len(forms))] {
		t.Run(form[0], func(t *testing.T) { test(t, "drain "+form[1]) })
	}
}

func TestCtrlCAndTheTerminalComesBack(t *testing.T) {
	eachReader(t, func(t *testing.T, asks string) {
		s := onTerminal(t, `trap : INT; stty tostop; `+asks+`; echo "status $?"; read x; echo "shell got $x"; read x`)
		s.after("ready", "one\n")
		s.after("got one", "")
		s.after("ready", ctrlC)
		s.after("status 130", "two\n")
		s.after("shell got two", "\n")
	})
}

func TestCtrlZAndFg(t *testing.T) {
	eachReader(t, func(t *testing.T, asks string) {
		s := onTerminal(t, `set -m; `+asks+`; echo "status $?"; read x; echo "shell got $x"; fg; echo "status $?"; read x`)
		s.after("ready", "one\n")
		s.after("got one", "")
		s.after("ready", ctrlZ)
		s.after("status 148", "two\n")
		s.after("shell got two", "three\n")
		s.after("got three", "\x04")
		s.after("status 0", "\n")
	})
}

func TestCtrlZWithNoShellToResume(t *testing.T) {
	eachReader(t, func(t *testing.T, asks string) {
		s := onTerminal(t, asks+`; echo "status $?"; read x`)
		s.after("ready", "one\n")
		s.after("got one", ctrlZ)
		s.after("^Z", "two\n")
		s.after("got two", "\x04")
		s.after("status 0", "\n")
	})
}

func TestKeysReachACommandThatNeverTookTheTerminal(t *testing.T) {
	s := onTerminal(t, `set -m; drain -- sh -c 'trap "echo continued" CONT; trap "kill \$!; exit 9" INT; sleep 20 & echo ready; wait; wait' </dev/null
		echo "status $?"; fg >/dev/null; echo "status $?"; read x`)
	s.after("ready", ctrlZ)
	s.after("status 148", "")
	s.after("continued", ctrlC)
	s.after("status 9", "\n")
}

func TestPagerKeepsTheTerminal(t *testing.T) {
	s := onTerminal(t, `set -m; drain -- yes 2>/dev/null | { read x; echo ready; read x </dev/tty; echo "pager got $x"; }; read x`)
	s.after("ready", "q\n")
	s.after("pager got q", "\n")
}

func TestTerminalComesBackAfterAFailedStart(t *testing.T) {
	s := onTerminal(t, `drain -- ./missing; drain all -- ./missing; echo ready; read x; echo "shell got $x"; read x`)
	s.after("ready", "one\n")
	s.after("shell got one", "\n")
}

// prints checks the lines that a script prints under a shell with job control.
func prints(t *testing.T, script string, lines ...string) {
	t.Helper()
	s := onTerminal(t, `set -m; `+script+`; echo "status $?"; read x`)
	for _, line := range lines {
		s.next(line, "")
	}
	s.next("status 0", "\n")
}

func TestTerminalGoesWithStdin(t *testing.T) {
	prints(t, `for way in plainly no-stdout all; do drain $way -- sh -c "$where"; done`, "in front", "in front", "in front")
	prints(t, `drain -- sh -c 'ls -l /proc/self/fd | grep -c /dev/tty; true'`, "0")
}

func TestTerminalThatIsSharedIsNotLent(t *testing.T) {
	prints(t, `drain -- sh -c "$where" </dev/null; drain -- sh -c "$where" | cat`, "behind", "behind")
	prints(t, `drain -- sh -c "$where" & wait; eval "$where"`, "behind", "in front")
}

func TestTerminalIsNotLentToAnotherSession(t *testing.T) {
	prints(t, `for way in "" all; do drain setsid $way -- sh -c "$where"; done`, "behind", "behind")
}

func TestTerminalIsLentWhenAskedFor(t *testing.T) {
	prints(t, `drain -- sh -c "stty sane </dev/tty; $where" </dev/null`, "in front")
	prints(t, `drain -- sh -c "stty sane; $where" & until grep -q "^State:.T" /proc/$!/status; do sleep 0.005; done; fg >/dev/null`, "in front")
}

func TestStopAndFg(t *testing.T) {
	prints(t, `drain -- sh -c 'kill -STOP $$; '"$where"; echo $?; fg >/dev/null`, "148", "in front")
	prints(t, `drain all -- sh -c 'kill -TSTP $$; '"$where"; echo $?; fg >/dev/null`, "148", "in front")
}

func TestStopInAPipeline(t *testing.T) {
	prints(t, `drain -- sh -c 'kill -TSTP $$; '"$where" | cat; echo $?; fg >/dev/null`, "148", "behind")
}

func TestStopAndBg(t *testing.T) {
	for _, way := range []string{"", "all"} {
		prints(t, `drain `+way+` -- sh -c 'kill -TSTP $$; '"$where"; bg >/dev/null; wait; eval "$where"`, "behind", "in front")
	}
}

func TestStopWithoutTheTerminalDoesNotStopTheCaller(t *testing.T) {
	const sendContinue = `(until grep -q "^State:.T" /proc/$$/status; do :; done; sleep 0.02; kill -CONT $$) & `
	prints(t, `drain -- sh -c '`+sendContinue+`kill -STOP $$' </dev/null`)
	prints(t, `drain plainly -- sh -c '`+sendContinue+`kill -TSTP $$' </dev/null`)
}

func TestSupervisorLendsATerminal(t *testing.T) {
	s := onTerminal(t, `for way in "" all isolated; do drain $way -- sh -c 'read x; [ -t 1 ]; echo "$x $?"'; done; read x; echo "shell got $x"; read x`)
	s.after("", "one\n")
	s.after("one 1", "two\n")
	s.after("two 0", "three\n")
	s.after("three 0", "four\n")
	s.after("shell got four", "\n")
}

func TestCommandInOurGroupSharesTheTerminal(t *testing.T) {
	s := onTerminal(t, `set -m; for way in portably our-group; do
		drain $way -- sh -c 'read _ _ _ parent group _ </proc/$$/stat; echo $((parent-group)); '"$where"; done; read x`)
	for range 2 {
		s.next("0", "")
		s.next("in front", "")
	}
	s.after("", "\n")
}

func TestForegroundPassesSignalsOn(t *testing.T) {
	eachMode(t, func(t *testing.T, way Option) {
		for _, sig := range []syscall.Signal{unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGUSR1, unix.SIGUSR2} {
			if signal.Ignored(sig) {
				continue
			}
			cmd := sh(`trap 'exit 5' $1; echo; while :; do :; done`, fmt.Sprint(int(sig)))
			cmd.Stdout = onOutput(io.Discard, func() { assert.NoError(t, syscall.Kill(os.Getpid(), sig)) })
			_, err := Run(timeoutContext(t), cmd, way, Foreground())
			require.EqualError(t, err, "exit status 5", sig)
		}
	})
}

func TestClosedStdoutIsAnError(t *testing.T) {
	out, err := shell(t, `{ drain -- yes; echo $? >&2; } | true`).CombinedOutput()
	require.NoError(t, err)
	assert.Contains(t, string(out), "broken pipe")
}

func TestIgnoredSignalStaysIgnored(t *testing.T) {
	out, err := shell(t, `trap '' HUP; drain -- sh -c 'kill -HUP $$; echo as under nohup'`).CombinedOutput()
	require.NoError(t, err)
	assert.Equal(t, "as under nohup\n", string(out))
}
