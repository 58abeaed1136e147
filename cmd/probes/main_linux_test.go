package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/drain"
	"github.com/redhanded-go/redhanded/internal/proc"
)

func TestMain(m *testing.M) {
	drain.Init()
	testscript.Main(m, map[string]func(){"probes": main})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata", Cmds: map[string]func(*testscript.TestScript, bool, []string){
		// status N ARGS... runs probes, and wants that exit status.
		"status": func(ts *testscript.TestScript, _ bool, args []string) {
			got := "exit status 0"
			if err := ts.Exec("probes", args[1:]...); err != nil {
				got = err.Error()
			}
			if got != "exit status "+args[0] {
				ts.Fatalf("%s, want %s", got, args[0])
			}
		},
	}})
}

func TestNoProcessIsLeft(t *testing.T) {
	for name, tt := range map[string]struct {
		signal syscall.Signal
		args   []string
		ready  string // in the command line of a process that must be there first
	}{
		"ctrl-c":          {syscall.SIGINT, []string{"LEVERS", "BYSTANDER", "SETSID_ESCAPEE"}, "worker.sh"},
		"ctrl-c-external": {syscall.SIGINT, []string{"LIVE_PID", "--target-cmd", "setsid sleep 611 & sleep 611"}, "sleep 611"},
		"kill":            {syscall.SIGKILL, []string{"LEVERS", "CLAIM_RACE", "GROUP_CHILD"}, "worker.sh"},
		"kill-external":   {syscall.SIGKILL, []string{"GROUP_CHILD", "--target-cmd", "setsid sleep 611 & sleep 611"}, "sleep 611"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			// Every descendant inherits this environment variable, even after it is orphaned.
			mark := "TMPDIR=" + dir
			running := func() (commands []string) {
				pids, err := proc.List()
				assert.NoError(t, err)
				for _, pid := range pids {
					if args, _ := proc.Cmdline(pid); proc.StartedWith(pid, mark) {
						commands = append(commands, strings.Join(args, " "))
					}
				}
				return commands
			}
			cmd := exec.Command("probes", append([]string{"run", "--repeat", "1000", "--json", filepath.Join(dir, "r.json")}, tt.args...)...)
			cmd.Env = append(os.Environ(), mark)
			cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
			require.NoError(t, cmd.Start())
			assert.Eventually(t, func() bool {
				return slices.ContainsFunc(running(), func(c string) bool {
					return strings.HasSuffix(c, tt.ready) && !strings.Contains(c, "&")
				})
			}, 20*time.Second, 10*time.Millisecond)

			require.NoError(t, syscall.Kill(-cmd.Process.Pid, tt.signal)) // as a terminal does
			err := cmd.Wait()
			if tt.signal == syscall.SIGKILL {
				assert.EventuallyWithT(t, func(c *assert.CollectT) { assert.Empty(c, running()) }, 20*time.Second, 10*time.Millisecond)
				return
			}
			assert.EqualError(t, err, "exit status 3")
			assert.Empty(t, running())
			left, err := os.ReadDir(dir)
			require.NoError(t, err)
			assert.Empty(t, left, "neither a report nor a scene's files")
		})
	}
}
