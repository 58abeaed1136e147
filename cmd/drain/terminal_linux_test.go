package main

import (
	"bufio"
	"io"
	"os"
	"os/signal"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/fixtures"
)

// Package drain tests job control in full.
func TestTerminalIsLentAndTakenBack(t *testing.T) {
	fixtures.VerifyNoLeaks(t)
	cmd := shell(t, `drain --timeout 20s -- sh -c 'read x </dev/tty; echo "got $x"' </dev/null; read x; echo "shell got $x"`)
	tty, err := pty.Start(cmd)
	require.NoError(t, err)
	defer tty.Close()
	_, err = io.WriteString(tty, "one\ntwo\n")
	require.NoError(t, err)
	screen, _ := io.ReadAll(tty)
	require.NoError(t, cmd.Wait(), "%s", screen)
	assert.Contains(t, string(screen), "got one\r\nshell got two")
}

func TestOnlyTheKeyboardInterruptsTheCaller(t *testing.T) {
	// A background job ignores SIGINT, and so would the script, unless this process catches it.
	caught := make(chan os.Signal, 1)
	signal.Notify(caught, os.Interrupt)
	defer signal.Stop(caught)
	for _, c := range []struct {
		name, shell, job, keys string
		loopEnds               bool
	}{
		{"bash", "bash", `echo ready; read x`, "\x03", true},
		{"sh", "sh", `echo ready; read x`, "\x03", true},
		{"command handles the signal", "sh", `trap "exit 1" INT; echo ready; read x`, "\x03", true},
		{"quit key", "sh", `echo ready; read x`, "\x1c", true},
		{"command signals itself", "bash", `echo ready; read x; kill -INT $$`, "\n", false},
		{"only drain is signaled", "bash", `echo ready; read x; kill -INT $PPID; read x`, "\n", false},
	} {
		t.Run(c.name, func(t *testing.T) {
			fixtures.VerifyNoLeaks(t)
			const loop = `for job in "$0" "echo second round"; do drain --timeout 20s -- sh -c "$job"; done`
			cmd := shell(t, `ulimit -c 0; trap : INT QUIT; "$@"; exit 0`, c.shell, "-c", loop, c.job)
			tty, err := pty.Start(cmd)
			require.NoError(t, err)
			defer tty.Close()
			screen := bufio.NewReader(tty)
			_, err = screen.ReadString('\n')
			require.NoError(t, err)
			_, err = io.WriteString(tty, c.keys)
			require.NoError(t, err)
			rest, _ := io.ReadAll(screen)
			require.NoError(t, cmd.Wait())
			assert.Equal(t, c.loopEnds, !strings.Contains(string(rest), "second round"), "%s", rest)
		})
	}
}
