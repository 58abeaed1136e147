package board

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"
)

// Status is where a task stands.
type Status string

// The statuses of a task.
const (
	Ready   Status = "ready"
	Running Status = "running"
	Review  Status = "review"
	Blocked Status = "blocked"
	Done    Status = "done"
)

// A Door is the queue from which a task is claimed. A task that is given back
// returns to the door that it came through, with the status of the same name.
type Door string

// The two doors. The same rule guards both.
const (
	ReadyDoor  Door = "ready"
	ReviewDoor Door = "review"
)

// A Task is a named piece of work.
type Task struct {
	// Name is any UTF-8 text of up to 1,024 bytes, without NUL.
	Name string `json:"name"`
	// Command is what the board's own dispatcher runs, in Dir. It passes over
	// a task that has none.
	Command []string `json:"command,omitempty"`
	Dir     string   `json:"dir,omitempty"`
	// Params reach the worker as GUARD_PARAM_key=value.
	Params map[string]string `json:"params,omitempty"`
	// MaxRuntime is how long a run may take, or zero for no limit.
	MaxRuntime time.Duration `json:"max_runtime_ns,omitempty"`
	// Door is where the task queues. The default is ReadyDoor.
	Door Door `json:"door"`

	// The board keeps the rest; Add ignores it.
	Status   Status    `json:"status"`
	Since    time.Time `json:"since"`          // when it got that status
	Note     string    `json:"note,omitempty"` // why
	Run      int64     `json:"run,omitempty"`  // the run that speaks for it, while it is Running
	Failures int       `json:"failures"`       // in a row

	id int64
}

const (
	maxName = 1 << 10
	// maxText is above what Linux passes to a program by default.
	maxText = 4 << 20
)

var paramKey = regexp.MustCompile(`^\w+$`)

func isText(s string) bool { return utf8.ValidString(s) && !strings.Contains(s, "\x00") }

func (task Task) validate() error {
	var problem string
	exact := strings.Join(task.Command, "") + task.Dir
	size := len(exact)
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
	case strings.Contains(exact, "\x00"):
		problem = "a command or its directory cannot hold NUL"
	case size > maxText:
		problem = "a task's command and parameters cannot exceed 4 MiB"
	case problem == "":
		return nil
	}
	return fmt.Errorf("%w: %s", ErrInvalid, problem)
}

// Add queues a task. The name of a Done task may be used again, and the task
// keeps its history; for any other the error is [ErrStatus].
func (b *Board) Add(ctx context.Context, task Task) error {
	task.Door = cmp.Or(task.Door, ReadyDoor)
	if err := task.validate(); err != nil {
		return err
	}
	return b.write(ctx, func(t *tx) error {
		old, err := t.task(task.Name)
		if err == nil && old.Status != Done {
			return fmt.Errorf("%w: task %q is on the board already, and is %s", ErrStatus, task.Name, old.Status)
		}
		task.id = old.id
		t.add(&task)
		return nil
	})
}

// Task returns the task with a name, or [ErrNotFound].
func (b *Board) Task(ctx context.Context, name string) (task Task, err error) {
	err = b.read(ctx, func(t *tx) (err error) {
		task, err = t.task(name)
		return err
	})
	return task, err
}

// Tasks returns every task, in the order in which they were first added.
func (b *Board) Tasks(ctx context.Context) (tasks []Task, err error) {
	err = b.read(ctx, func(t *tx) error {
		tasks = t.tasks("ORDER BY id")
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
		task, err := t.task(name)
		if err != nil {
			return err
		}
		return fn(t, &task)
	}
}

func (t *tx) task(name string) (Task, error) {
	if found := t.tasks("WHERE name = ?", name); len(found) > 0 {
		return found[0], nil
	}
	return Task{}, fmt.Errorf("task %q is %w", name, ErrNotFound)
}

func (t *tx) tasks(where string, args ...any) (tasks []Task) {
	var k Task
	t.rows(`SELECT id, name, status, door, command, dir, params, max_runtime, run, failures, since, note
		FROM tasks `+where, args, func() { tasks = append(tasks, k) },
		&k.id, &k.Name, &k.Status, &k.Door, (*argv)(&k.Command), (*blob)(&k.Dir), (*params)(&k.Params),
		&k.MaxRuntime, &k.Run, &k.Failures, (*stamp)(&k.Since), &k.Note)
	return tasks
}

// add queues a task afresh, in a new row unless it has one.
func (t *tx) add(task *Task) {
	if task.id == 0 {
		task.id = t.exec(`INSERT INTO tasks
			(name, status, door, command, dir, params, max_runtime, run, failures, since, note)
			VALUES (?, '', '', x'', x'', '', 0, 0, 0, 0, '')`, task.Name)
	}
	task.Failures = 0
	t.define(task)
	t.requeue(task, "")
	t.log(task, 0, EventAdded, string(task.Door))
}

// define stores what the task's next run is to do.
func (t *tx) define(task *Task) {
	t.exec("UPDATE tasks SET command = ?, dir = ?, params = ?, max_runtime = ? WHERE id = ?",
		argv(task.Command), blob(task.Dir), params(task.Params), task.MaxRuntime, task.id)
}

// move gives the task a status, and the run that speaks for it or 0. It is the
// only writer of either, and says nothing about any process.
func (t *tx) move(task *Task, status Status, run int64, note string) {
	task.Status, task.Run, task.Note, task.Since = status, run, note, t.now
	t.exec("UPDATE tasks SET status = ?, door = ?, run = ?, failures = ?, since = ?, note = ? WHERE id = ?",
		status, task.Door, run, task.Failures, stamp(t.now), note, task.id)
}

func (t *tx) requeue(task *Task, note string) { t.move(task, Status(task.Door), 0, note) }

func (task Task) wrongStatus(want string) error {
	return fmt.Errorf("%w: task %q is %s, not %s", ErrStatus, task.Name, task.Status, want)
}
