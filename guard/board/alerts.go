package board

import (
	"context"
	"time"

	"github.com/redhanded-go/redhanded/guard"
)

// A Remedy is the way to free a held task without waiting for its holder.
type Remedy string

// The remedies, named as the commands are.
const (
	// RemedyReclaim is [Board.Reclaim], for a holder that may be signalled.
	RemedyReclaim Remedy = "reclaim"
	// RemedyRelease is [Board.ForceRelease], once you know by other means that
	// the holder is gone.
	RemedyRelease Remedy = "release"
)

// An Alert says that a task is held by something other than a run in good order.
type Alert struct {
	Task   string        `json:"task"`
	Holder guard.Finding `json:"holder"`
	Since  time.Time     `json:"since"` // the holder's record, or its claim if it has none
	Cause  string        `json:"cause"` // for people; its wording may change
	Remedy Remedy        `json:"remedy"`
}

// Alerts returns an alert for each holder that has outlasted its run or its
// claimer, is overdue, or has turned a claim away. Nothing is stored: it asks
// the kernel each time, so an alert goes when its cause does.
func (b *Board) Alerts(ctx context.Context) (alerts []Alert, err error) {
	err = b.read(ctx, func(t *tx) error {
		for _, task := range t.tasks("WHERE id IN (SELECT task FROM runs WHERE settled = 0) ORDER BY id") {
			for _, r := range t.history(&task) {
				alerts = append(alerts, t.alerts(&task, r)...)
			}
		}
		return nil
	})
	return alerts, err
}

func (t *tx) alerts(task *Task, r judged) (alerts []Alert) {
	cause := t.trouble(task, r.Run)
	if cause == "" {
		return nil
	}
	for _, f := range r.verdict.Holders() {
		alert := Alert{Task: task.Name, Holder: f, Since: f.Spawn.Recorded, Cause: cause, Remedy: RemedyRelease}
		if alert.Since.IsZero() {
			alert.Since = r.Claimed
		}
		if isVerified(f) {
			alert.Remedy = RemedyReclaim
		}
		alerts = append(alerts, alert)
	}
	return alerts
}

// trouble says why a holder from this run needs attention, or returns "".
func (t *tx) trouble(task *Task, r Run) string {
	switch overdue := t.overdue(r); {
	case !r.Open():
		return "its run has ended"
	case task.Run != r.ID:
		return "the task was taken from its run"
	case overdue != "":
		return overdue
	case t.claimerGone(r):
		return "its claimer is gone"
	case !t.now.Before(r.Expires):
		return "its claim has expired"
	case t.row("SELECT 1 FROM events WHERE task = ? AND run = ? AND kind = ? LIMIT 1",
		[]any{task.id, r.ID, EventRefused}, new(int)):
		return "it has turned a claim away"
	}
	return ""
}

// Holders returns what would refuse a claim of the task now, in good order or not.
func (b *Board) Holders(ctx context.Context, name string) (holders []guard.Finding, err error) {
	err = b.read(ctx, onTask(name, func(t *tx, task *Task) error {
		holders = t.holders(task, t.history(task))
		return nil
	}))
	return holders, err
}
