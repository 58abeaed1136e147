package board

import (
	"context"
	"time"
)

// An EventKind says what happened to a task.
type EventKind string

// The kinds of event. Later versions may add more.
const (
	EventAdded     EventKind = "added"
	EventClaimed   EventKind = "claimed"
	EventSpawned   EventKind = "spawned"
	EventEnded     EventKind = "ended"
	EventRefused   EventKind = "refused"  // a claim met a holder
	EventExtended  EventKind = "extended" // a claim expired under a live worker
	EventHeld      EventKind = "held"     // a claim is overdue and cannot be freed
	EventStopping  EventKind = "stopping" // a worker is about to be signalled
	EventReclaimed EventKind = "reclaimed"
	EventChanged   EventKind = "changed"
	EventBlocked   EventKind = "blocked"
	EventUnblocked EventKind = "unblocked"
	EventCompleted EventKind = "completed"
	EventReleased  EventKind = "released"
)

// An Event is an entry of the log, which is only ever added to.
type Event struct {
	At     time.Time `json:"at"`
	Task   string    `json:"task"`
	Run    int64     `json:"run,omitempty"`
	Kind   EventKind `json:"kind"`
	Detail string    `json:"detail,omitempty"` // for people; its wording may change
}

// Events returns a task's log, oldest first.
func (b *Board) Events(ctx context.Context, name string) (events []Event, err error) {
	err = b.read(ctx, onTask(name, func(t *tx, task *Task) error {
		e := Event{Task: name}
		t.rows("SELECT at, run, kind, detail FROM events WHERE task = ? ORDER BY id", []any{task.id},
			func() { events = append(events, e) }, (*stamp)(&e.At), &e.Run, &e.Kind, &e.Detail)
		return nil
	}))
	return events, err
}

func (t *tx) log(task *Task, run int64, kind EventKind, detail string) {
	t.exec("INSERT INTO events (task, run, at, kind, detail) VALUES (?, ?, ?, ?, ?)",
		task.id, run, stamp(t.now), kind, detail)
	t.events = append(t.events, Event{At: t.now, Task: task.Name, Run: run, Kind: kind, Detail: detail})
}

// logOnce is for what every pass of a dispatcher would find again.
func (t *tx) logOnce(task *Task, run int64, kind EventKind, detail string) {
	if !t.row("SELECT 1 FROM events WHERE task = ? AND run = ? AND kind = ? AND detail = ? LIMIT 1",
		[]any{task.id, run, kind, detail}, new(int)) {
		t.log(task, run, kind, detail)
	}
}
