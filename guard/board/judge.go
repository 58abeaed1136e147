package board

import (
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/redhanded-go/redhanded/guard"
	"github.com/redhanded-go/redhanded/guard/board/internal/keeper"
	"github.com/redhanded-go/redhanded/internal/proc"
)

// A judged run comes with the evidence about its processes.
type judged struct {
	Run
	// verdict has a finding for each of Spawns, or one for a claim without a spawn.
	verdict guard.Verdict
	remote  bool // the run is not proven to be this machine's

	// The remaining fields are set only for a run that has a keeper.
	file        keeper.State
	keeperAlive bool
	// strays are processes of the tree that outlived the keeper.
	strays []proc.Stat
}

// history judges the task's runs that are not settled. A run is settled once it
// has ended and all of its spawns are proven gone. It is then never read again.
func (t *tx) history(task *Task) []judged {
	var history []judged
	for _, r := range t.runs(task, unsettledRuns, task.id) {
		history = append(history, t.judge(r))
	}
	return history
}

func (t *tx) judge(r Run) judged {
	j := t.judgeLocal(r, t.now)
	if j.remote {
		j.verdict = t.judgeRemote(&r)
	}
	for i := range j.verdict {
		j.verdict[i].Machine = r.Machine
	}
	return j
}

// judgeLocal judges a run without the database. For a run of another machine it
// only sets remote.
func (b *Board) judgeLocal(r Run, now time.Time) judged {
	j := judged{Run: r}
	if r.kept {
		j.file = b.runFile(r.token).Read()
	}
	if !b.ranHere(&r, j.file) {
		return judged{Run: r, remote: true}
	}
	if len(r.Spawns) == 0 {
		j.verdict = b.judgeClaim(j, now)
		return j
	}
	run := r.Run
	if r.keeper.PID != 0 && r.spawnIDs[0] == r.workerID {
		j.verdict = guard.Verdict{b.judgeTree(&j, now)}
		run.Spawns = run.Spawns[1:]
	}
	if len(run.Spawns) > 0 {
		j.verdict = append(j.verdict, guard.Decide([]guard.Run{run}, now, b.look)...)
	}
	return j
}

// mayStartWorker reports whether a run without a spawn may yet get one. The
// worker of a SpawnFunc can finish its run before the dispatcher has recorded
// the worker's PID.
func (r *Run) mayStartWorker() bool {
	return r.Open() || r.starter == byFunction && r.Outcome != NotStarted && r.workerID == 0
}

// judgeClaim judges a run that has no spawn.
func (b *Board) judgeClaim(j judged, now time.Time) guard.Verdict {
	if !j.mayStartWorker() {
		return nil
	}
	// The claimer holds the lock until it has recorded its worker.
	if _, abandoned := b.abandoned.Load(j.token); abandoned || j.kept && !j.file.Locked {
		return guard.Verdict{{Run: j.ID, State: guard.Dead, Reason: "its claimer started nothing"}}
	}
	run := j.Run.Run
	run.Ended = time.Time{}
	return guard.Decide([]guard.Run{run}, now, b.look)
}

// judgeTree judges a worker that has a keeper, together with all of the worker's
// descendants. It also sets the fields of j that describe the keeper.
func (b *Board) judgeTree(j *judged, now time.Time) guard.Finding {
	worker := j.Spawns[0]
	judgeOne := func(s guard.Spawn) guard.Finding {
		run := j.Run.Run
		run.Spawns = []guard.Spawn{s}
		return guard.Decide([]guard.Run{run}, now, b.look)[0]
	}
	finding := func(state guard.State, reason string) guard.Finding {
		return guard.Finding{Run: j.ID, Spawn: worker, State: state, Reason: reason}
	}
	// heldBy names the worker if it is among the processes, or else the first of them.
	heldBy := func(live []proc.Stat) guard.Finding {
		if slices.ContainsFunc(live, func(s proc.Stat) bool { return s.PID == worker.PID }) {
			return finding(guard.Verified, "it is running")
		}
		f := finding(guard.Verified,
			fmt.Sprintf("it has exited, but its descendant PID %d, %q, is running", live[0].PID, live[0].Command))
		f.Descendant = live[0].PID
		return f
	}
	exited := finding(guard.Dead, "it has exited, and so have its descendants")
	if j.file.Empty {
		return exited
	}

	ofKeeper := judgeOne(j.keeper)
	switch {
	case ofKeeper.State == guard.Verified:
		j.keeperAlive = true
		if live := slices.DeleteFunc(proc.Descendants(j.keeper.PID), proc.Stat.Dead); len(live) > 0 {
			return heldBy(live)
		}
		return finding(guard.Verified, fmt.Sprintf("its keeper, PID %d, is running", j.keeper.PID))
	case worker.Boot != b.self.Boot:
		return judgeOne(worker)
	}

	// The keeper may have finished since the file was read.
	file := b.runFile(j.token)
	if j.file = file.Read(); j.file.Empty {
		return exited
	}
	sameNamespace := worker.Namespace == b.self.Namespace
	switch {
	case sameNamespace && !ofKeeper.State.Gone():
		return finding(guard.Unverified, "its keeper may be running: "+ofKeeper.Reason)
	case !sameNamespace && (j.file.Locked || !j.file.Exists):
		return finding(guard.Unverified, "it is in another PID namespace, and its lock is not known to be free")
	}

	// The keeper is gone. The token, the lock, the job and the group each hold the task.
	var complete bool
	j.strays, complete = proc.Search(j.keeper.StartTicks, func(s proc.Stat) bool {
		return proc.HasEnv(s.PID, guard.TokenVar+"="+j.token) ||
			j.file.Locked && proc.HoldsLock(s.PID, filepath.Base(string(file)))
	})
	j.strays = append(j.strays, proc.JobMembers(j.keeper.PID, j.keeper.StartTicks)...)
	ofGroup := exited
	if sameNamespace {
		ofGroup = judgeOne(worker)
	}
	switch {
	case len(j.strays) > 0:
		return heldBy(j.strays)
	case ofGroup.State == guard.Verified:
		return ofGroup
	case j.file.Locked:
		return finding(guard.Unverified, "it has exited, but a process that cannot be seen holds its lock")
	case !complete:
		return finding(guard.Unverified, "it has exited, but processes change too quickly to rule out a descendant")
	}
	return ofGroup
}

// holders returns everything that forbids a new run of the task.
func (t *tx) holders(task *Task, history []judged) (holders []guard.Finding) {
	for _, r := range history {
		holders = append(holders, r.verdict.Holders()...)
		if t.awaitsResult(task, r) {
			holders = append(holders, guard.Finding{Run: r.ID, State: guard.Unverified, Machine: r.Machine,
				Reason: fmt.Sprintf("its worker has exited, and PID %d has yet to record the result", r.Claimer.PID)})
		}
	}
	return holders
}

// awaitsResult reports whether the worker is gone but its claimer may still
// record the result. Starting the task at that moment could repeat finished work.
func (t *tx) awaitsResult(task *Task, r judged) bool {
	if r.remote || r.file.Result != nil || len(r.Spawns) == 0 || r.kept && r.Claimer.Namespace != t.self.Namespace {
		return false
	}
	return task.Run == r.ID && r.verdict.Allowed() && t.now.Before(r.Expires) && !t.claimerGone(r.Run)
}

// claimerGone reports whether the process that claimed a run of this machine is
// proven gone. It uses the rule: a gated run without a spawn is free exactly
// when its claimer is gone.
func (t *tx) claimerGone(r Run) bool {
	claim := guard.Run{Local: true, Claimed: r.Claimed, Claimer: r.Claimer, Gated: true}
	return guard.Decide([]guard.Run{claim}, t.now, t.look).Allowed()
}

func isVerified(f guard.Finding) bool { return f.State == guard.Verified }
