package main

import (
	"io"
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
