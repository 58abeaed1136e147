//go:build linux && (amd64 || arm64)

package observe

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/modtest"
)

var buildFlags = flag.String("build-flags", "", "more flags for building the observed tests, such as -race")

func toolchain(t *testing.T) (tc Toolchain) {
	out, err := exec.Command("go", "env", "-json").Output()
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(out, &tc.Env))
	return tc
}

func runGo(t *testing.T, hooks *Hooks, dir string, args []string, pkg string) string {
	cmd := exec.Command(hooks.Go, slices.Concat(args, strings.Fields(*buildFlags), hooks.Flags, []string{pkg})...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), hooks.Env...)
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
	return strings.TrimSpace(string(out))
}

// eachWay calls test with the hooks of an overlay, and with those of a private GOROOT.
func eachWay(t *testing.T, test func(*testing.T, *Hooks)) {
	tc := toolchain(t)
	for _, way := range []string{"overlay", "goroot"} {
		t.Run(way, func(t *testing.T) {
			tc.Overlay = way == "goroot"
			hooks, err := Install(tc, t.TempDir())
			require.NoError(t, err)
			test(t, hooks)
		})
	}
}

func TestTheLogShowsWhatTheProcessDid(t *testing.T) {
	archive, err := os.ReadFile("testdata/subject.txtar")
	require.NoError(t, err)
	eachWay(t, func(t *testing.T, hooks *Hooks) {
		dir := modtest.New(t, string(archive))
		require.NoError(t, os.Symlink("data/target", filepath.Join(dir, "link")))
		binary := filepath.Join(t.TempDir(), "m.test")
		runGo(t, hooks, dir, []string{"test", "-c", "-vet=off", "-o", binary}, ".")

		// run returns the output of a test, and its events with paths relative to dir.
		run := func(test string, logged bool) (output string, events []string, complete bool) {
			if logged {
				require.NoError(t, os.WriteFile(LogPath(binary), nil, 0o600))
				defer os.Remove(LogPath(binary))
			}
			cmd := exec.Command(binary, "-test.run=^"+test+"$")
			cmd.Dir = dir
			out, _ := cmd.CombinedOutput() // some of the tests crash
			log, _ := os.ReadFile(LogPath(binary))
			parsed, complete := Parse(string(log), "/nowhere")
			for _, e := range parsed {
				if !filepath.IsAbs(e.Name) || strings.HasPrefix(e.Name, dir+"/") {
					events = append(events, strings.TrimSpace(string(e.Op)+" "+strings.TrimPrefix(e.Name, dir+"/")))
				}
			}
			return string(out), events, complete
		}

		_, start, complete := run("TestNothing", true)
		assert.True(t, complete)
		assert.Subset(t, start, []string{"getenv BEFORE_OS", "getenv IN_MAIN", "getenv AFTER_TESTS"})
		assert.NotContains(t, start, "environ")

		for test, want := range map[string]string{
			"TestRead":           "open data/a b, stat data, stat missing, open missing",
			"TestLink":           "open link, open data/target",
			"TestRoot":           "open data, open data/target",
			"TestChdir":          "stat data, open data/target",
			"TestSyscall":        "open data/target",
			"TestWrite":          "truncate new, write data/log, stat lock, write lock, write data/target, open data/target",
			"TestMkdir":          "write made, write data, stat no/parent, write no/parent",
			"TestRename":         "stat from, write from, stat to, write to",
			"TestEnviron":        "environ",
			"TestStart":          "exec data/program",
			"TestAnyPort":        "",
			"TestFixedPort":      "bind",
			"TestSocket":         "write socket, listen socket",
			"TestDialLoopback":   "dial :00080, dial :54321",
			"TestDialHost":       "dial",
			"TestDialSocket":     "refused missing",
			"TestDialNameServer": "lookup",
			"TestPanic":          "getenv LAST",
			"TestKilled":         "getenv LAST",
		} {
			_, events, complete := run(test, true)
			events = slices.DeleteFunc(events, func(e string) bool { return slices.Contains(start, e) })
			assert.Equal(t, want, strings.Join(events, ", "), test)
			assert.True(t, complete, test)
		}
		for test, outcome := range map[string]string{"TestAccepted": "dial", "TestRefused": "refused"} {
			_, events, _ := run(test, true)
			events = slices.DeleteFunc(events, func(e string) bool { return !strings.Contains(e, " :") })
			require.NotEmpty(t, events, test)
			port := strings.TrimPrefix(events[0], "listen")
			assert.Equal(t, []string{"listen" + port, "attempt" + port, outcome + port}, events, test)
		}
		for _, test := range []string{"TestNewline", "TestNoDescriptors"} {
			_, _, complete := run(test, true)
			assert.False(t, complete, test)
		}

		unlogged, events, complete := run("TestSurroundings", false)
		assert.Empty(t, events)
		assert.False(t, complete)
		logged, _, _ := run("TestSurroundings", true)
		assert.Equal(t, unlogged, logged)
		runGo(t, &Hooks{Go: "go"}, dir, []string{"test", "-c", "-vet=off", "-o", binary}, ".")
		plain, _, _ := run("TestSurroundings", false)
		assert.Contains(t, plain, "PASS")
		assert.Equal(t, plain, logged, "a binary without hooks")
	})
}

// If the export data changed, the go command would compile again every package that depends on os.
func TestOnlyTheImportersOfSyscallAreCompiledAgain(t *testing.T) {
	// A build ID ends in a hash of what the compiler wrote.
	content := func(t *testing.T, hooks *Hooks, pkg string) string {
		return filepath.Base(runGo(t, hooks, t.TempDir(), []string{"list", "-export", "-f={{.BuildID}}"}, pkg))
	}
	eachWay(t, func(t *testing.T, hooks *Hooks) {
		assert.NotEqual(t, content(t, &Hooks{Go: "go"}, "syscall"), content(t, hooks, "syscall"))
		assert.Equal(t, content(t, &Hooks{Go: "go"}, "os"), content(t, hooks, "os"))
	})
}

func TestAnUnknownToolchainGetsNoHooks(t *testing.T) {
	tc := toolchain(t)
	source, err := os.ReadFile(filepath.Join(tc.Env["GOROOT"], "src/syscall/env_unix.go"))
	require.NoError(t, err)
	source = bytes.ReplaceAll(source, []byte("func Environ("), []byte("func environ("))
	tc.Env["GOROOT"] = modtest.New(t, "-- src/syscall/env_unix.go --\n"+string(source))
	_, err = Install(tc, t.TempDir())
	assert.ErrorContains(t, err, "env_unix.go is not as in")

	tc.Env["GOOS"] = "plan9"
	_, err = Install(tc, t.TempDir())
	assert.ErrorIs(t, err, errors.ErrUnsupported)
}
