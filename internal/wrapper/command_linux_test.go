package wrapper

import (
	"io/fs"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The tests of cmd/drain cover Main.

func TestCommand(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.Mkdir("bin", 0o700))
	require.NoError(t, os.Symlink("/bin/true", "bin/program"))
	require.NoError(t, os.WriteFile("bin/plain", nil, 0o600))
	t.Setenv("PATH", "missing:bin")
	assert.NoError(t, Command("program").Run())
	assert.ErrorIs(t, Command("plain").Run(), fs.ErrPermission)
	assert.ErrorIs(t, Command("sh").Run(), exec.ErrNotFound)

	require.NoError(t, os.Unsetenv("PATH"))
	assert.NoError(t, Command("sh", "-c", ":").Run())
}

func TestShellFallback(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("script", []byte("exit\n\x00payload"), 0o700))
	require.NoError(t, os.WriteFile("binary", []byte("\x7fELF\x00\n"), 0o700))
	args := []string{"name", "a b"}
	assert.Equal(t, []string{"/bin/sh", "--", "script", "a b"}, ShellFallback(syscall.ENOEXEC, "script", args))
	assert.Nil(t, ShellFallback(syscall.ENOEXEC, "binary", args))
	assert.Nil(t, ShellFallback(syscall.EACCES, "script", args))
	assert.Nil(t, ShellFallback(nil, "script", args))
}
