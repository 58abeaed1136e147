package wrapper

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// defaultPath is searched when PATH is not set, as execvp(3) does.
const defaultPath = "/bin:/usr/bin"

// Command is like [exec.Command], but finds the program as execvp(3) does. It
// accepts a relative entry of PATH, and has a default for PATH. If it finds
// only a file that is not executable, the command fails with a permission
// error when it is started.
func Command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	if errors.Is(cmd.Err, exec.ErrDot) {
		cmd.Err = nil
	}
	if !errors.Is(cmd.Err, exec.ErrNotFound) {
		return cmd
	}
	dirs, ok := os.LookupEnv("PATH")
	if !ok {
		dirs = defaultPath
	}
	for dir := range strings.SplitSeq(dirs, string(filepath.ListSeparator)) {
		path := filepath.Join(dir, name)
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			cmd.Path = path
			cmd.Err = nil
			break
		}
	}
	return cmd
}

// ShellFallback returns the arguments, starting with the shell's path, that run
// a script that has no #! line. The script is the file at path, and startErr is
// the error from starting it with args, whose first element is its name.
//
// ShellFallback returns nil if the start failed for another reason, or if the
// file is a binary, such as a program for another processor.
func ShellFallback(startErr error, path string, args []string) []string {
	if !errors.Is(startErr, syscall.ENOEXEC) || !isText(path) {
		return nil
	}
	return append([]string{"/bin/sh", "--", path}, args[1:]...)
}

// isText reports whether the file's first line has no NUL byte, which is how
// shells tell a script from a binary.
func isText(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	head := make([]byte, 128)
	n, _ := f.Read(head) // An empty file is a script that does nothing.
	line, _, _ := bytes.Cut(head[:n], []byte("\n"))
	return !bytes.Contains(line, []byte{0})
}
