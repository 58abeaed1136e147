package drain

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/fixtures"
)

func init() { programs["drain"] = drainProgram }

// drainProgram runs the command that follows "--", with the options that are
// named before it.
func drainProgram(args []string) int {
	dashes := slices.Index(args, "--")
	cmd := exec.Command(args[dashes+1], args[dashes+2:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	opts := []Option{Foreground()}
	for _, way := range args[:dashes] {
		switch way {
		case "all":
			opts = append(opts, All())
		case "portably":
			opts = append(opts, portably)
		case "plainly":
			opts = opts[1:]
		case "setsid":
			cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		case "our-group":
			cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: syscall.Getpgrp()}
		case "no-stdout":
			cmd.Stdout = nil
		case "isolated":
			s, err := NewIsolatedSupervisor()
			if err == nil {
				defer s.Close()
			}
			opts = append(opts, Under(s))
		}
	}
	before := descriptors(os.Getpid())
	res, err := Run(context.Background(), cmd, opts...)
	if after := descriptors(os.Getpid()); !slices.Equal(before, after) {
		fmt.Fprintln(os.Stderr, "descriptors:", before, after)
		return 99
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	return res.ExitCode
}

// shell returns a script that has drainProgram on its PATH as drain. The
// environment variable $where holds a script that prints whether its process
// group has the terminal.
func shell(t *testing.T, script string) *exec.Cmd {
	self, err := os.Executable()
	require.NoError(t, err)
	bin := t.TempDir()
	require.NoError(t, os.Symlink(self, filepath.Join(bin, "drain")))
	cmd := sh(script)
	cmd.Env = append(cmd.Environ(), "PATH="+bin+":"+os.Getenv("PATH"), quickExit,
		`where=read _ _ _ _ group _ _ front _ </proc/$$/stat; if [ $group = $front ]; then echo "in front" >&2; else echo "behind" >&2; fi`)
	return cmd
}

// A session is a shell script on a pseudo-terminal.
type session struct {
	t      *testing.T
	tty    *os.File
	screen string // what has not been matched yet
}

func onTerminal(t *testing.T, script string) *session {
	fixtures.VerifyNoLeaks(t)
	cmd := shell(t, script)
	// A background job ignores SIGINT, and its children would too, unless it is caught.
	caught := make(chan os.Signal, 1)
	signal.Notify(caught, os.Interrupt)
	tty, err := pty.Start(cmd)
	signal.Stop(caught)
	require.NoError(t, err)
	watchdog := time.AfterFunc(defaultTimeout, func() {
		// Reading the terminal ends only when every process that holds it is gone.
		for _, s := range family(cmd.Process.Pid) {
			_ = syscall.Kill(s.PID, syscall.SIGKILL)
		}
	})
	t.Cleanup(func() {
		tty.Close()
		_ = cmd.Wait()
		watchdog.Stop()
	})
	return &session{t: t, tty: tty}
}

func (s *session) until(text string) {
	s.t.Helper()
	for buf := make([]byte, 1024); !strings.Contains(s.screen, text); {
		n, err := s.tty.Read(buf)
		require.NoError(s.t, err, "waiting for %q after %q", text, s.screen)
		s.screen += string(buf[:n])
	}
}

// after waits for some text, then types keys.
func (s *session) after(text, keys string) {
	s.t.Helper()
	s.until(text)
	_, s.screen, _ = strings.Cut(s.screen, text)
	_, err := io.WriteString(s.tty, keys)
	require.NoError(s.t, err)
}

// next checks the next line, then types keys.
func (s *session) next(want, keys string) {
	s.t.Helper()
	s.until("\n")
	line, rest, _ := strings.Cut(s.screen, "\r\n")
	s.screen = rest
	require.Equal(s.t, want, strings.TrimPrefix(line, "^Z"))
	s.after("", keys)
}

const ctrlC, ctrlZ = "\x03", "\x1a"
