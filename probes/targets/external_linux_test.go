package targets_test

import (
	"errors"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/fixtures"
	"github.com/redhanded-go/redhanded/probes"
	"github.com/redhanded-go/redhanded/probes/targets"
)

// python returns the quoted path of the interpreter itself. A version manager's
// shim would take longer to start than the rest of a case.
func python(t *testing.T) string {
	t.Helper()
	out, err := exec.Command("python3", "-c", "import shlex, sys; print(shlex.quote(sys.executable))").Output()
	if errors.Is(err, exec.ErrNotFound) {
		t.Skip("no python3 on PATH")
	}
	require.NoError(t, err)
	return strings.TrimSpace(string(out))
}

// Each case starts an interpreter, so this test runs only one case of each
// probe.
func TestPythonExample(t *testing.T) {
	t.Parallel()
	const some = "[A-Z_]+/ready/(alive|older-alive|block/alive|alone)|(LIVE_PID|MODEL_OVERRIDE)/review/dead|" +
		"ORIGINAL/ready/exact/alive|RECYCLED/ready/.*/overdue|LAG_.*/ready/timestamps/late-record|" +
		"OWN_CHILD/ready/closed-files|OWN_SUCCESS/ready/succeeded|OWN_HANGUP/ready/after-success|OWN_STOP/ready/supervising|" +
		"GROUP_CHILD/alive|SETSID_ESCAPEE/silent|SLOW_FILTER/has-input|SLOW_SINK/fills-the-pipe|BYSTANDER/escapee"
	assert.Len(t, cases(t, some), len(probes.All())-1, "all but OWN_CRASH_LOOP, because the example counts no failures")
	assertAllPass(t, runCases(t, targets.External(python(t)+" example/target.py"), some))
}

// answer is a shell function that replies to one request with some more fields.
const answer = `answer() { read -r request && n=$((n+1)) && printf '{"id": %d%s}\n' $n "$1"; }; `

func TestBrokenExternalTargets(t *testing.T) {
	fixtures.VerifyNoLeaks(t)
	const dispatcher, runner = "ACTIVE_UNENDED/ready/alive", "SETSID_ESCAPEE/silent"
	type broken struct{ script, cases, cause string }
	const both = dispatcher + "|" + runner
	runConcurrently(t, map[string]broken{
		"missing":         {`no-such-program`, both, "exited with status 127 before it replied; its stderr ends: .*no-such-program"},
		"exits":           {`answer; echo oops >&2; exit 7`, both, "exited with status 7.*; its stderr ends: oops"},
		"exits-quietly":   {`true`, both, "exited with status 0 before it replied"},
		"kills-its-group": {`kill -9 0`, both, "was killed before it replied"},
		"leaves-a-daemon": {`setsid sleep 600 >/dev/null 2>&1 & exit 1`, both, "exited with status 1"},
		"broken-json":     {`read -r _; echo '{"id": 1,'; sleep 600`, both, `the reply "{\\"id\\": 1," is broken JSON`},
		"wrong-type":      {`answer ', "said": 5'`, both, "is broken JSON: .*said"},
		"null":            {`read -r _; echo null`, both, `does not have its request's "id", 1`},
		"echoes":          {`cat`, both, `unknown field "op"`},
		"two-objects":     {`read -r _; echo '{"id": 1}{"id": 2}'`, both, "text follows the object"},
		"error":           {`answer ', "error": "no disk"'`, both, "the target failed: no disk"},
		"empty-error":     {`answer ', "error": ""'`, both, "the target failed"},
		"missing-field":   {`while answer; do :; done`, dispatcher, `run_open: the reply has no "open"`},
		"floods-replies":  {`yes '{"id": 1}'`, both, `"id", 2|unasked`},
		"floods-a-line":   {`cat /dev/zero`, both, "flooded its stdout"},
		"floods-blanks":   {`yes ''`, dispatcher, "flooded its stdout"},
		"floods-stderr":   {`cat /dev/zero >&2`, dispatcher, "flooded its stderr"},
		"floods-output":   {`read -r r; r=${r##*:\"}; cat /dev/zero >"${r%\"*}"`, runner, "flooded the job's output"},
	}, func(t *testing.T, tt broken) {
		for _, res := range runCases(t, targets.External(answer+tt.script), tt.cases) {
			assert.Equal(t, probes.Error, res.Verdict, res.Probe)
			assert.Regexp(t, tt.cause, res.Reason, res.Probe)
		}
	})
}

func TestHangingExternalTarget(t *testing.T) {
	fixtures.VerifyNoLeaks(t)
	battery := probes.Battery{Probes: cases(t, "LIVE_PID/ready/dead|GROUP_CHILD/alive"), Timeout: 300 * time.Millisecond}
	for _, res := range battery.Run(t.Context(), targets.External(`trap '' TERM; setsid sleep 600 & sleep 600`)).Results {
		assert.Equal(t, probes.Error, res.Verdict)
		assert.Contains(t, res.Reason, "timed out")
	}
}

func TestTargetThatIsOnlyADispatcher(t *testing.T) {
	t.Parallel()
	for _, res := range runCases(t, targets.External(answer+`answer ', "unsupported": "no runner"'`), "(GROUP_CHILD|SLOW_FILTER|BYSTANDER)/.*") {
		assert.Equal(t, probes.Skip, res.Verdict, res.Reason)
	}
}

// This target holds a task for as long as the dispatcher that started it lives.
func TestExternalDispatcherIsCrashed(t *testing.T) {
	t.Parallel()
	const script = ` -S -c '
import fcntl, json, os, sys
for line in sys.stdin:
    request = json.loads(line)
    if request["op"] == "open":
        task, started = open(request["dir"] + "/task", "a+"), False
    elif request["op"] == "seed":
        print(json.dumps(request["command"]), file=task, flush=True)
    elif request["op"] == "dispatch" and not started:
        try:
            fcntl.flock(task, fcntl.LOCK_EX | fcntl.LOCK_NB)
            task.seek(0)
            command = json.load(task)
            started = os.posix_spawn(command[0], command, os.environ)
        except BlockingIOError:
            pass
    print(json.dumps({"id": request["id"]}), flush=True)'`
	res := runCases(t, targets.External(python(t)+script), "OWN_CRASH/ready/alive")[0]
	assert.Equal(t, "two_alive=true, want false", res.Reason)
}

func TestExternalTextAsPeopleSaveIt(t *testing.T) {
	t.Parallel()
	script := `read -r _; printf '\357\273\277\r\n  {"unsupported" : "kein Tür", "id":1}\r\n'`
	res := runCases(t, targets.External(script), "LIVE_PID/ready/dead")[0]
	assert.Equal(t, probes.Skip, res.Verdict)
	assert.Equal(t, "open: unsupported: kein Tür", res.Reason)
}

// The battery ends an external target's processes, and that must not count as
// the target's own work.
func TestExternalRunnerGetsNoCreditForTheCleanup(t *testing.T) {
	t.Parallel()
	const script = ` -c '
import json, subprocess
request = json.loads(input())
with open(request["output"], "wb") as output:
    job = subprocess.Popen(request["command"], stdout=subprocess.PIPE)
    job.wait()
    output.write(job.stdout.read1())
print(json.dumps({"id": request["id"]}))'`
	res := runCases(t, targets.External(python(t)+script), "SETSID_ESCAPEE/silent")[0]
	assert.Equal(t, probes.Gap, res.Verdict, res.Reason)
	assert.Equal(t, probes.Facts{"real_eof": false, "escapee_dead": false, "sentinel": true, "last_line": true}, res.Facts)
}
