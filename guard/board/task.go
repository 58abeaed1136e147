package board

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"
)

// Status is the stage that a task is in.
type Status string

// The statuses of a task.
const (
	Ready   Status = "ready"
	Running Status = "running"
	Review  Status = "review"
	Blocked Status = "blocked"
	Done    Status = "done"
)

// A Door is the queue from which a task is claimed. A task that is queued again
// returns to the same door, and gets the status that has the door's name.
type Door string

// The two doors. The same rule applies to both.
const (
	ReadyDoor  Door = "ready"
	ReviewDoor Door = "review"
)

// A Task is a named piece of work.
type Task struct {
	// Name is any UTF-8 text of up to 1,024 bytes, without NUL.
	Name string `json:"name"`
	// Command is what the board's own dispatcher runs, in Dir. That dispatcher
	// skips a task that has no command.
	Command []string `json:"command,omitempty"`
	Dir     string   `json:"dir,omitempty"`
	// Params reach the worker as GUARD_PARAM_key=value.
	Params map[string]string `json:"params,omitempty"`
	// MaxRuntime is how long a run may take, or zero for no limit.
	MaxRuntime time.Duration `json:"max_runtime_ns,omitempty"`
	// Door is where the task queues. The default is ReadyDoor.
	Door Door `json:"door"`
	// Priority orders the queue. Dispatchers start tasks with a higher priority
	// first. It may be negative.
	Priority int `json:"priority,omitempty"`
	// MaxFailures is how many failures in a row block the task. The default is
	// [Options].MaxFailures.
	MaxFailures int `json:"max_failures,omitempty"`
	// RetryDelay is how long dispatchers wait after the task's first failure.
	// The wait doubles with each further failure, up to an hour. The default is
	// 2 seconds for the board's own workers, and no wait for other workers.
	RetryDelay time.Duration `json:"retry_delay_ns,omitempty"`
	// Lease, unless it is zero, lets another machine take the task over from a
	// machine that has gone silent. The keeper kills the worker if it cannot
	// reach the board for this long, and other machines wait twice as long plus
	// 5 seconds. A machine that is paused cannot kill its worker, so a task with
	// a lease can get two workers. A lease is at least a second, and applies
	// only to the board's own workers on PostgreSQL.
	Lease time.Duration `json:"lease_ns,omitempty"`

	// The board maintains the remaining fields, and Add ignores them.
	Status    Status    `json:"status"`
	Since     time.Time `json:"since"`               // when the task got its status
	Note      string    `json:"note,omitempty"`      // why it got that status
	Run       int64     `json:"run,omitempty"`       // the current run, while the task is Running
	Failures  int       `json:"failures"`            // in a row
	NotBefore time.Time `json:"not_before,omitzero"` // when dispatchers may retry the task

	id int64
}

const (
	maxName = 1 << 10
	// maxText is more than Linux passes to a program by default.
	maxText = 4 << 20
	// maxWait keeps sums of times and durations within 64 bits.
	maxWait = 365 * 24 * time.Hour
)

var paramKey = regexp.MustCompile(`^\w+$`)

func isText(s string) bool { return utf8.ValidString(s) && !strings.Contains(s, "\x00") }

func (task Task) validate() error {
	var problem string
	commandAndDir := strings.Join(task.Command, "") + task.Dir
	size := len(commandAndDir)
	for key, value := range task.Params {
		size += len(key) + len(value)
		if !paramKey.MatchString(key) {
			problem = fmt.Sprintf("parameter name %.40q may hold only letters, digits and _", key)
		} else if !isText(value) {
			problem = fmt.Sprintf("parameter %.40q must be UTF-8 text without NUL", key)
		}
	}
	switch {
	case task.Name == "" || len(task.Name) > maxName || !isText(task.Name):
		problem = "a task's name must be 1 to 1024 bytes of UTF-8 text without NUL"
	case task.Door != ReadyDoor && task.Door != ReviewDoor:
		problem = fmt.Sprintf("there is no door %q", task.Door)
	case task.MaxRuntime < 0:
		problem = "a maximum runtime cannot be negative"
	case task.MaxFailures < 0:
		problem = "a number of failures cannot be negative"
	case task.RetryDelay < 0 || task.RetryDelay > maxWait:
		problem = "a retry delay must be between 0 and a year"
	case task.Lease != 0 && (task.Lease < time.Second || task.Lease > maxWait):
		problem = "a lease must be between a second and a year"
	case task.Priority < -math.MaxInt32 || int64(task.Priority) > math.MaxInt32:
		problem = "a priority must be between -2147483647 and 2147483647"
	case strings.Contains(commandAndDir, "\x00"):
		problem = "a command or its directory cannot hold NUL"
	case size > maxText:
		problem = "a task's command and parameters cannot exceed 4 MiB"
	case problem == "":
		return nil
	}
	return fmt.Errorf("%w: %s", ErrInvalid, problem)
}

// Add queues a task. The name of a Done task may be used again, and the task
// keeps its history. If the name belongs to any other task, the error is
// [ErrStatus].
func (b *Board) Add(ctx context.Context, task Task) error {
	task.Door = cmp.Or(task.Door, ReadyDoor)
	if err := task.validate(); err != nil {
		return err
	}
	return b.write(ctx, func(t *tx) error {
		old := t.taskOrNew(taskByName, task.Name)
		if old.Status != "" && old.Status != Done {
			return fmt.Errorf("%w: task %q is on the board already, and is %s", ErrStatus, task.Name, old.Status)
		}
		task.id = old.id
		t.add(&task)
		return nil
	})
}

// Task returns the task with the given name, or [ErrNotFound].
func (b *Board) Task(ctx context.Context, name string) (task Task, err error) {
	err = b.read(ctx, func(t *tx) (err error) {
		task, err = t.task(taskByName, name)
		return err
	})
	return task, err
}

// Tasks returns every task, in the order in which they were first added.
func (b *Board) Tasks(ctx context.Context) (tasks []Task, err error) {
	err = b.read(ctx, func(t *tx) error {
		tasks = t.page(Filter{}, 0)
		return nil
	})
	return tasks, err
}

// change runs fn on the named task in a write transaction.
func (b *Board) change(ctx context.Context, name string, fn func(*tx, *Task) error) error {
	return b.write(ctx, onTask(name, fn))
}

func onTask(name string, fn func(*tx, *Task) error) func(*tx) error {
	return func(t *tx) error {
		task, err := t.task(taskByName, name)
		if err != nil {
			return err
		}
		return fn(t, &task)
	}
}

// task reads the named task with one of the queries that select a task by name.
func (t *tx) task(query, name string) (Task, error) {
	if found := t.tasks(query, name); len(found) > 0 {
		return found[0], nil
	}
	return Task{}, fmt.Errorf("task %q is %w", name, ErrNotFound)
}

// taskOrNew is like task, but inserts a row if there is none. The caller must
// call add if the task's status is empty.
func (t *tx) taskOrNew(query, name string) Task {
	for {
		task, err := t.task(query, name)
		if err == nil || t.err != nil {
			return task
		}
		t.exec(insertTask, name, argv(nil), blob(""))
	}
}

func (t *tx) tasks(query string, args ...any) (tasks []Task) {
	var k Task
	t.rows(query, append([]any{t.clockArg()}, args...), func() { tasks = append(tasks, k) },
		&k.id, &k.Name, &k.Status, &k.Door, (*argv)(&k.Command), (*blob)(&k.Dir), (*params)(&k.Params),
		&k.MaxRuntime, &k.Run, &k.Failures, (*stamp)(&k.Since), &k.Note,
		&k.Priority, &k.MaxFailures, &k.RetryDelay, (*stamp)(&k.NotBefore), &k.Lease,
		(*stamp)(&t.now), &t.nextRun)
	return tasks
}

// add stores and queues a task that has a row.
func (t *tx) add(task *Task) {
	task.forgetFailures()
	t.define(task)
	t.requeue(task, "")
	t.log(task, 0, EventAdded, string(task.Door))
}

// define stores the settings for the task's later runs.
func (t *tx) define(task *Task) {
	t.exec(defineTask, argv(task.Command), blob(task.Dir), params(task.Params), task.MaxRuntime,
		-task.Priority, task.MaxFailures, task.RetryDelay, task.Lease, task.id)
}

// move sets the task's status, and leaves it without a current run. It proves
// nothing about any process.
func (t *tx) move(task *Task, status Status, note string) {
	t.execTogether(t.moveStatement(task, status, 0, note))
}

func (t *tx) moveStatement(task *Task, status Status, run int64, note string) statement {
	task.Status = status
	task.Run = run
	task.Note = note
	task.Since = t.now
	if !task.NotBefore.After(t.now) {
		task.NotBefore = time.Time{}
	}
	t.wake = task.queued() && task.NotBefore.IsZero()
	return statement{moveTask, []any{
		status, task.Door, run, task.Failures, stamp(t.now), note, stamp(task.NotBefore), task.id,
	}}
}

func (t *tx) requeue(task *Task, note string) { t.move(task, Status(task.Door), note) }

func (task *Task) forgetFailures() {
	task.Failures = 0
	task.NotBefore = time.Time{}
}

func (task Task) queued() bool { return task.Status == Ready || task.Status == Review }

func (task Task) wrongStatus(want string) error {
	return fmt.Errorf("%w: task %q is %s, not %s", ErrStatus, task.Name, task.Status, want)
}
