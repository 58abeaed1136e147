package board

import (
	"context"
	"time"

	"github.com/redhanded-go/redhanded/guard"
)

// A Remedy is the way to free a held task without waiting for its holder.
type Remedy string

// The remedies have the names of the commands.
const (
	// RemedyReclaim is [Board.Reclaim], for a holder that can be stopped.
	RemedyReclaim Remedy = "reclaim"
	// RemedyRelease is [Board.ForceRelease]. Use it once you know by other means
	// that the holder is gone.
	RemedyRelease Remedy = "release"
)

// An Alert says that a task is held by something other than a run that is going
// normally.
type Alert struct {
	Task   string        `json:"task"`
	Holder guard.Finding `json:"holder"`
	Since  time.Time     `json:"since"` // when the holder was recorded, or else when its run was claimed
	Cause  string        `json:"cause"` // for people; its wording may change
	Remedy Remedy        `json:"remedy"`
}

// Alerts returns an alert for each holder that has outlived its run or its
// claimer, is overdue, is on a silent machine, or has caused a claim to be
// refused. Alerts are not stored, so an alert disappears with its cause.
func (b *Board) Alerts(ctx context.Context) (alerts []Alert, err error) {
	err = b.read(ctx, func(t *tx) error {
		alerts = nil
		for _, task := range t.tasks(unsettledTasks) {
			for _, r := range t.history(&task) {
				alerts = append(alerts, t.alerts(&task, r)...)
			}
		}
		return nil
	})
	return alerts, err
}

func (t *tx) alerts(task *Task, r judged) (alerts []Alert) {
	cause := t.alertCause(task, r)
	if cause == "" {
		return nil
	}
	for _, f := range r.verdict.Holders() {
		alert := Alert{Task: task.Name, Holder: f, Since: f.Spawn.Recorded, Cause: cause, Remedy: RemedyRelease}
		if alert.Since.IsZero() {
			alert.Since = r.Claimed
		}
		// A keeper can be reached through the run's file, or through the board.
		if isVerified(f) || f.Spawn.PID != 0 && (r.file.Locked || r.remote && !t.isSilent(r)) {
			alert.Remedy = RemedyReclaim
		}
		alerts = append(alerts, alert)
	}
	return alerts
}

// isSilent reports whether the run is on another machine that may be lost.
func (t *tx) isSilent(r judged) bool {
	return r.remote && len(r.verdict) > 0 && t.now.Sub(r.verdict[0].Heard) >= lostAfter
}

// alertCause says why a holder from this run needs attention, or returns "".
func (t *tx) alertCause(task *Task, r judged) string {
	switch overdue := t.overdue(r); {
	case t.isSilent(r):
		return "its machine is silent"
	case !r.Open():
		return "its run has ended"
	case task.Run != r.ID:
		return "the task was taken from its run"
	case overdue != "":
		return overdue
	case !r.remote && t.claimerGone(r.Run):
		return "its claimer is gone"
	case !t.now.Before(r.Expires):
		return "its claim has expired"
	case t.exists(eventOfKind, task.id, r.ID, EventRefused):
		return "it has turned a claim away"
	}
	return ""
}
