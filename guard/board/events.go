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
	EventRefused   EventKind = "refused"  // a claim was refused because of a holder
	EventExtended  EventKind = "extended" // a claim expired while its worker was alive
	EventHeld      EventKind = "held"     // a claim is overdue and cannot be freed
	EventStopping  EventKind = "stopping" // a worker is about to be signaled
	EventReclaimed EventKind = "reclaimed"
	EventChanged   EventKind = "changed"
	EventBlocked   EventKind = "blocked"
	EventUnblocked EventKind = "unblocked"
	EventCompleted EventKind = "completed"
	EventReleased  EventKind = "released"
	EventLetGo     EventKind = "let_go" // a daemon of a successful worker no longer holds the task
)

// An Event is an entry of the log. Entries never change, and only [Board.Prune]
// removes them.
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
		events = nil
		e := Event{Task: name}
		t.rows(eventsOfTask, []any{task.id}, func() { events = append(events, e) },
			(*stamp)(&e.At), &e.Run, &e.Kind, &e.Detail)
		return nil
	}))
	return events, err
}

func (t *tx) log(task *Task, run int64, kind EventKind, detail string) {
	t.execTogether(t.logStatement(task, run, kind, detail))
}

func (t *tx) logStatement(task *Task, run int64, kind EventKind, detail string) statement {
	t.events = append(t.events, Event{At: t.now, Task: task.Name, Run: run, Kind: kind, Detail: detail})
	return statement{insertEvent, []any{task.id, run, stamp(t.now), kind, detail}}
}

// logOnce logs an event unless the run already has the same event. It is for
// conditions that every pass of a dispatcher finds again.
func (t *tx) logOnce(task *Task, run int64, kind EventKind, detail string) {
	if !t.exists(sameEvent, task.id, run, kind, detail) {
		t.log(task, run, kind, detail)
	}
}
