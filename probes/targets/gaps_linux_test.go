package targets_test

import (
	"maps"
	"os"
	"os/signal"
	"regexp"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/redhanded-go/redhanded/probes"
	"github.com/redhanded-go/redhanded/probes/targets"
)

// An expectation is what some cases must report on a target.
type expectation struct {
	target probes.Target
	cases  string
	gap    string // a part of each reason, or "" if they pass
}

const (
	second   = "second_spawned=true, want false"
	noSecond = "second_spawned=false, want true"
)

func expectations() map[string]expectation {
	lease, lastPID := named("lease"), named("last-pid")
	const controls = "(ENDED_CONTROL|ACTIVE_UNENDED|TWO_SPAWNS)/ready/.*dead"
	return map[string]expectation{
		"lease":          {lease, "(ENDED_CONTROL|ACTIVE_UNENDED|TWO_SPAWNS)/.*alive", second},
		"lease-expiry":   {lease, "(TTL_NULL_PID|LIVE_PID)/ready/alive", second},
		"lease-identity": {lease, "(ORIGINAL|LAG_8|LAG_20)/ready/timestamps/(alive|late-.*)", second},
		"lease-timeout":  {lease, "TIMEOUT/ready/alive", "two_alive=true"},
		"lease-admin":    {lease, "LEVERS/ready/.*/alive", "two_alive=true"},
		"lease-recovers": {lease, "ACTIVE_UNENDED/ready/alive", "run_open=false"},
		"lease-passes":   {lease, controls + "|(MODEL_OVERRIDE|CLAIM_RACE)/ready/.*", ""},

		"lease-own":        {lease, "OWN_(RECLAIM|TIMEOUT|CRASH)/ready/alive", "two_alive=true"},
		"lease-own-passes": {lease, "OWN_(RECLAIM|TIMEOUT|CHILD|CRASH|SUCCESS)/ready/(dead|killed|succeeded)", ""},

		"flock":         {named("flock"), "OWN_CHILD/ready/closed-files", "two_alive=true"},
		"flock-repeats": {named("flock"), "OWN_SUCCESS/ready/succeeded", second},
		"flock-passes":  {named("flock"), "OWN_CHILD/ready/(empty-env|dead)|OWN_CRASH/ready/child-alive|CLAIM_RACE/ready/eight", ""},

		"searches-titles":        {searchesTitles(), "OWN_TITLE/ready/alive", "two_alive=true"},
		"searches-titles-passes": {searchesTitles(), "OWN_TITLE/ready/dead|OWN_RECLAIM/ready/alive", ""},

		"last-pid-child":    {lastPID, "OWN_CHILD/ready/(group|own-group|setsid|empty-env)|OWN_CRASH/ready/child-alive", "two_alive=true"},
		"last-pid-own":      {lastPID, "OWN_(RECLAIM|TIMEOUT|CRASH)/ready/alive", ""},
		"last-pid":          {lastPID, "ACTIVE_UNENDED/.*/alive|TWO_SPAWNS/.*/older-alive", second},
		"last-pid-recycled": {lastPID, "RECYCLED/ready/.*/ended", noSecond},
		"last-pid-passes":   {lastPID, controls + "|ENDED_CONTROL/.*|TWO_SPAWNS/ready/newer-alive", ""},

		"exec":          {named("exec"), "SETSID_ESCAPEE/(heartbeats|silent|double-fork)", "real_eof=false"},
		"exec-child":    {named("exec"), "GROUP_CHILD/alive", "child_dead=false"},
		"exec-sink":     {named("exec"), "SLOW_SINK/fills-the-pipe", "every_byte=false"},
		"exec-passes":   {execWithLongWaitDelay(), "(SETSID_ESCAPEE|GROUP_CHILD)/dead|SLOW_SINK/quick|BYSTANDER/.*", ""},
		"killpg":        {named("killpg"), "SETSID_ESCAPEE/heartbeats", "escapee_dead=false"},
		"killpg-filter": {named("killpg"), "SLOW_FILTER/(writes|has-input|computes)", "last_line=false"},
		"killpg-passes": {named("killpg"), "SETSID_ESCAPEE/dead|GROUP_CHILD/.*", ""},

		"refuses-all":        {refusesAll(), "(ENDED_CONTROL|TIMEOUT|LEVERS/ready/block)(/ready)?/dead", noSecond},
		"refuses-to-start":   {refusesAll(), "OWN_RECLAIM/ready/alive", "first_spawned=false"},
		"refuses-the-race":   {refusesAll(), "CLAIM_RACE/ready/.*", "one_worker=false"},
		"says-refused":       {saysRefused(), "ENDED_CONTROL/ready/alive", second},
		"slow-to-report":     {slowToReport(), "ENDED_CONTROL/ready/alive", second},
		"kills-afterwards":   {killsAfterwards(), "LEVERS/ready/reclaim/alive", "two_alive=true"},
		"signals-a-stranger": {signalsFirst(), "RECYCLED/ready/exact/overdue", "signalled=true"},
		"set-requeues":       {setRequeues(), "MODEL_OVERRIDE/ready/alive", second},
		"set-is-lost":        {setIsLost(), "MODEL_OVERRIDE/ready/.*", "next_run_has_params=false"},
		"alert-never":        {alerts(func([]probes.Spawn) []int { return nil }), "DIAGNOSTICS/ready/alive", "alerted=false"},
		"alert-stale":        {alerts(func(s []probes.Spawn) []int { return []int{s[1].PID} }), "DIAGNOSTICS/ready/alive", "alert_outlives_owner=true"},
		"alert-wrong-owner":  {alerts(func(s []probes.Spawn) []int { return []int{s[2].PID} }), "DIAGNOSTICS/ready/alive", "names_owner=false"},
		"no-lock":            {noLock(), "CLAIM_RACE/ready/eight", "one_worker=false"},

		"runs-nothing":    {runsNothing(), "(GROUP_CHILD|SETSID_ESCAPEE|SLOW_FILTER|SLOW_SINK|BYSTANDER)/.*", "=false, want true"},
		"waits-for-eof":   {waitsForEOF(), "GROUP_CHILD/alive", "returned=false"},
		"waits-passes":    {waitsForEOF(), "BYSTANDER/no-escapee", ""},
		"slow-to-start":   {slowToStart(), "GROUP_CHILD/dead", ""},
		"drops-last-line": {dropsLastLine(), "SETSID_ESCAPEE/silent", "last_line=false"},
		"kills-a-reader":  {killsReaders(), "BYSTANDER/escapee", "reader_untouched=false"},
		"kills-other-job": {killsOtherJobs(), "BYSTANDER/escapee", "other_untouched=false"},
	}
}

// carelessExpectations are for testdata/careless.py, whose faults need real processes.
func carelessExpectations(python string) map[string]expectation {
	command := python + " -S testdata/careless.py"
	careless, waits := targets.External(command), targets.External(command+" --wait")
	return map[string]expectation{
		"hangup":      {careless, "OWN_HANGUP/ready/.*-success", second},
		"stop":        {careless, "OWN_STOP/ready/(supervising|waiting)", "blocked=true"},
		"stop-hangs":  {waits, "OWN_STOP/ready/waiting", "blocked=true"},
		"max-workers": {careless, "OWN_MAX_WORKERS/ready/alive", "two_alive=true"},
		"crash-loop":  {careless, "OWN_CRASH_LOOP/ready/always", "gave_up=false"},
		"passes":      {careless, "OWN_(HANGUP|STOP|MAX_WORKERS|CRASH_LOOP)/ready/(killed|running|dead|once)", ""},
	}
}

func TestGaps(t *testing.T) {
	t.Parallel()
	checkExpectations(t, expectations())
}

func TestGapsOfACarelessDispatcher(t *testing.T) {
	t.Parallel()
	// Under nohup the dispatcher would ignore HUP too, unless this process catches it.
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	t.Cleanup(func() { signal.Stop(hangups) })
	checkExpectations(t, carelessExpectations(python(t)))
}

func checkExpectations(t *testing.T, table map[string]expectation) {
	runConcurrently(t, table, func(t *testing.T, tt expectation) {
		results := runCases(t, tt.target, tt.cases)
		if tt.gap == "" {
			assertAllPass(t, results)
			return
		}
		for _, res := range results {
			assert.Equal(t, probes.Gap, res.Verdict, "%s/%s: %s %q", res.Probe, res.Case, res.Reason, res.Log)
			assert.Regexp(t, regexp.QuoteMeta(tt.gap), res.Reason, "%s/%s", res.Probe, res.Case)
		}
	})
}

func TestLockIsSkippedWhereAProbeNeedsAHistory(t *testing.T) {
	t.Parallel()
	for _, res := range runCases(t, named("flock"), "(LIVE_PID|OWN_RECLAIM|OWN_TIMEOUT)/ready/alive") {
		assert.Equal(t, probes.Skip, res.Verdict, "%s: %s", res.Probe, res.Reason)
	}
}

// A target that names a process that is not its own must not get it signaled.
func TestOnlyDescendantsAreSignaled(t *testing.T) {
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)
	res := runCases(t, launchesNothing(), "OWN_HANGUP/ready/killed")[0]
	assert.Equal(t, probes.Skip, res.Verdict)
	assert.Contains(t, res.Reason, "not a descendant")
	assert.Empty(t, hangups)
}

func TestEveryProbeHasAHazardInTestGaps(t *testing.T) {
	fails := make(map[string]bool)
	all := expectations()
	maps.Copy(all, carelessExpectations(""))
	for name, tt := range all {
		for _, p := range cases(t, tt.cases) {
			for _, c := range p.Cases {
				fails[p.Name] = fails[p.Name] || tt.gap != "" && !c.Control && name != "runs-nothing" && name != "refuses-to-start"
			}
		}
	}
	for _, p := range probes.All() {
		assert.True(t, fails[p.Name], p.Name)
	}
}
