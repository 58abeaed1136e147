package board

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/redhanded-go/redhanded/guard"
)

// A Filter selects tasks for [Board.List]. The zero value selects every task.
type Filter struct {
	// Statuses, unless it is empty, selects the tasks with one of the statuses.
	Statuses []Status
	// Prefix selects the tasks whose names start with it.
	Prefix string
	// After, unless it is empty, selects the tasks that were first added after
	// the task with this name. Pass the last name of a page to get the next page.
	After string
	// Limit is the most tasks to return, or zero for no limit.
	Limit int
}

// A Listing is a task, with everything that would refuse a claim of it.
type Listing struct {
	Task
	Holders []guard.Finding `json:"holders"`
}

// List returns the tasks that the filter selects, in the order in which they
// were first added.
func (b *Board) List(ctx context.Context, f Filter) (list []Listing, err error) {
	if f.Limit < 0 {
		return nil, errLimit
	}
	for _, status := range f.Statuses {
		if !slices.Contains([]Status{Ready, Running, Review, Blocked, Done}, status) {
			return nil, fmt.Errorf("%w: there is no status %q; want ready, running, review, blocked or done",
				ErrInvalid, status)
		}
	}
	err = b.read(ctx, func(t *tx) (err error) {
		var after Task
		if f.After != "" {
			if after, err = t.task(taskByName, f.After); err != nil {
				return err
			}
		}
		unsettled := make(map[int64]bool)
		for _, id := range column[int64](t, unsettledTaskIDs) {
			unsettled[id] = true
		}
		tasks := t.page(f, after.id)
		list = make([]Listing, len(tasks))
		for i, task := range tasks {
			list[i] = Listing{task, []guard.Finding{}}
			if unsettled[task.id] {
				list[i].Holders = append(list[i].Holders, t.holders(&task, t.history(&task))...)
			}
		}
		return nil
	})
	return list, err
}

func (t *tx) page(f Filter, afterID int64) []Task {
	statuses := " "
	for _, status := range f.Statuses {
		statuses += string(status) + " "
	}
	return t.tasks(pageOfTasks, afterID, utf8.RuneCountInString(f.Prefix), f.Prefix,
		len(f.Statuses), statuses, cmp.Or(f.Limit, math.MaxInt))
}

// Holders returns everything that would refuse a claim of the task now. Unlike
// [Board.Alerts], it includes a worker that is running normally.
func (b *Board) Holders(ctx context.Context, name string) (holders []guard.Finding, err error) {
	err = b.read(ctx, onTask(name, func(t *tx, task *Task) error {
		holders = t.holders(task, t.history(task))
		return nil
	}))
	return holders, err
}
