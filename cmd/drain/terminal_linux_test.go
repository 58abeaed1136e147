package main

import (
	"io"
	"os"
	"os/signal"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/fixtures"
)

// A session is a shell script on a pseudo-terminal.
type session struct {
	t      *testing.T
	tty    *os.File
	screen string // what has not been matched yet
}

func onTerminal(t *testing.T, script string, args ...string) *session {
	fixtures.VerifyNoLeaks(t)
	cmd := shell(t, script, args...)
	// A background job ignores SIGINT, and its children would too, unless it is caught.
	caught := make(chan os.Signal, 1)
	signal.Notify(caught, os.Interrupt)
	tty, err := pty.Start(cmd)
	signal.Stop(caught)
	require.NoError(t, err)
	watchdog := time.AfterFunc(20*time.Second, func() { _ = cmd.Process.Kill() })
	t.Cleanup(func() {
		tty.Close()
		_ = cmd.Wait()
		watchdog.Stop()
	})
	return &session{t: t, tty: tty}
}

// after waits for some text, then types keys.
func (s *session) after(text, keys string) {
	s.t.Helper()
	for buf := make([]byte, 1024); !strings.Contains(s.screen, text); {
		n, err := s.tty.Read(buf)
		require.NoError(s.t, err, "waiting for %q after %q", text, s.screen)
		s.screen += string(buf[:n])
	}
	_, s.screen, _ = strings.Cut(s.screen, text)
	_, err := io.WriteString(s.tty, keys)
	require.NoError(s.t, err)
}

func TestTerminal(t *testing.T) {
	const ctrlC, ctrlZ = "\x03", "\x1a"
	// The second form reaches for the terminal as ssh does, with no warning.
	for name, asks := range map[string]string{
		"stdin":   `drain $1 -- sh -c 'while echo ready && read x; do echo "got $x"; done'`,
		"dev tty": `drain $1 -- sh -c 'while echo ready && read x </dev/tty; do echo "got $x"; done' </dev/null`,
	} {
		for _, mode := range []string{"", "--all"} {
			t.Run(name+mode+"/keyboard, Ctrl-C, and the terminal comes back", func(t *testing.T) {
				s := onTerminal(t, `stty tostop; `+asks+`; echo "status $?"; read x; echo "shell got $x"; read x`, mode)
				s.after("ready", "one\n")
				s.after("got one", "")
				s.after("ready", ctrlC)
				s.after("status 130", "two\n")
				s.after("shell got two", "\n")
			})
			t.Run(name+mode+"/Ctrl-Z and fg", func(t *testing.T) {
				s := onTerminal(t, `set -m; `+asks+`; echo "status $?"; read x; echo "shell got $x"; fg; echo "status $?"; read x`, mode)
				s.after("ready", "one\n")
				s.after("got one", "")
				s.after("ready", ctrlZ)
				s.after("status 148", "two\n")
				s.after("shell got two", "three\n")
				s.after("got three", "\x04")
				s.after("status 0", "\n")
			})
			t.Run(name+mode+"/Ctrl-Z with no shell to resume it", func(t *testing.T) {
				s := onTerminal(t, asks+`; echo "status $?"; read x`, mode)
				s.after("ready", "one\n")
				s.after("got one", ctrlZ)
				s.after("^Z", "two\n")
				s.after("got two", "\x04")
				s.after("status 0", "\n")
			})
		}
	}
}

func TestKeysReachACommandThatNeverTookTheTerminal(t *testing.T) {
	s := onTerminal(t, `set -m; drain -- sh -c 'trap "echo continued" CONT; trap "kill \$!; exit 9" INT; sleep 20 & echo ready; wait; wait' </dev/null
		echo "status $?"; fg >/dev/null; echo "status $?"; read x`)
	s.after("ready", "\x1a")
	s.after("status 148", "")
	s.after("continued", "\x03")
	s.after("status 9", "\n")
}

func TestPagerKeepsTheTerminal(t *testing.T) {
	s := onTerminal(t, `set -m; drain -- yes 2>/dev/null | { read x; echo ready; read x </dev/tty; echo "pager got $x"; }; read x`)
	s.after("ready", "q\n")
	s.after("pager got q", "\n")
}

func TestTerminalComesBackAfterAFailedStart(t *testing.T) {
	s := onTerminal(t, `drain -- ./missing; drain --all -- ./missing; echo ready; read x; echo "shell got $x"; read x`)
	s.after("ready", "one\n")
	s.after("shell got one", "\n")
}
