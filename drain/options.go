package drain

import (
	"log/slog"
	"time"

	"github.com/redhanded-go/redhanded/internal/platform"
)

// These are the defaults of [Grace] and [Deadline].
const (
	DefaultGrace    = time.Second
	DefaultDeadline = 10 * time.Second
)

// An Option changes how a command is run.
type Option func(*config)

type config struct {
	grace      time.Duration
	deadline   time.Duration
	workTime   time.Duration // how long working holders may run after the grace period
	maxMemory  int64
	logger     *slog.Logger
	supervisor *Supervisor
	all        bool
	noKill     bool
	foreground bool
	killOnExit bool
	killAtOnce bool // holders are neither waited for nor sampled

	// Tests replace these functions to use the portable code and to make a scan block.
	start    func(launch) (child, error)
	scanning func()
}

func configure(opts []Option) config {
	c := config{
		grace:    -1,
		workTime: -1,
		deadline: DefaultDeadline,
		logger:   slog.New(slog.DiscardHandler),
		start:    startDirect,
		scanning: func() {},
	}
	for _, opt := range opts {
		opt(&c)
	}
	if c.grace < 0 {
		c.grace = DefaultGrace
		if c.supervisor != nil {
			c.grace = 0
		}
	}
	if c.workTime < 0 {
		c.workTime = max(c.deadline, 0)
	}
	c.killAtOnce = c.supervisor != nil && c.grace == 0
	if platform.Name != "linux" {
		c.killAtOnce = c.all && c.grace == 0
	}
	return c
}

// Grace sets how long an idle process may hold the output after the command has
// exited. It takes at least 100 ms to see that a process is idle. A process
// that is still working gets more time; see [Deadline]. Grace also sets how
// long a canceled command has between SIGTERM and SIGKILL.
//
// The default is [DefaultGrace]. [Under] a supervisor the default is 0, and
// there a value of 0 means that no process is waited for. On systems without
// supervisors, it means the same together with [All].
func Grace(d time.Duration) Option { return func(c *config) { c.grace = max(d, 0) } }

// Deadline sets how long after the grace period a process may hold the output
// if it is still working: writing output, computing, or having input to read.
// The search for processes and their killing, which follow, are bounded by the
// same duration. The deadline never bounds a write to cmd.Stdout or cmd.Stderr,
// and time that a process spends blocked by such a write does not count.
func Deadline(d time.Duration) Option { return func(c *config) { c.deadline = d } }

// Logger sets a logger that receives a warning for each process that is killed
// or left alive. It also receives one record at the Info level if the output is
// still open 250 ms after the command has exited.
func Logger(l *slog.Logger) Option {
	return func(c *config) {
		if l != nil {
			c.logger = l
		}
	}
}

// NoKill reports the processes that the command left in [Result.Left], and does
// not kill them. If the context is done, the command's process group is still
// ended.
func NoKill() Option { return func(c *config) { c.noKill = true } }

// All ends every descendant of the command, including those that do not hold
// its output. In a program that calls [Init], it starts a [Supervisor] for this
// command. In any other program, it misses an orphan that has left the process
// group and does not hold the output.
//
// On Windows it misses none. On macOS it adds a variable to the command's
// environment, by which it finds most orphans.
func All() Option { return func(c *config) { c.all = true } }

// Under runs the command under s, as soon as s is free. Every descendant is
// killed as soon as the command has exited or the context is done, unless
// [Grace] is also given. Under(nil) is the same as [All].
//
// The exec.Cmd then only describes the command. Its Process and ProcessState
// stay nil, and the context of exec.CommandContext has no effect. Its
// SysProcAttr may set only Setsid, Setpgid and Pdeathsig. A Stdout or Stderr
// that is a terminal is passed directly to the command.
func Under(s *Supervisor) Option { return func(c *config) { c.supervisor, c.all = s, true } }

// MaxMemory kills the command and its descendants when their total resident
// memory exceeds bytes, and sets [Result.OverMemory]. Memory is measured every
// 10 to 250 ms, so the processes can exceed the limit briefly. Without a
// supervisor, orphans are not counted. Zero means no limit.
//
// Windows also refuses to commit more than bytes to the processes. OverMemory is
// set if the command fails after such a refusal.
func MaxMemory(bytes int64) Option { return func(c *config) { c.maxMemory = bytes } }

// Foreground is for a program that wraps a command, as timeout and flock do.
// While the command runs, this process forwards SIGHUP, SIGINT, SIGQUIT,
// SIGTERM, SIGUSR1 and SIGUSR2 to it, lets it use the terminal, and stops when
// Ctrl-Z stops it. On Linux, Ctrl-C and Ctrl-\ also reach the other members of
// this process's group, such as a calling script. A closed os.Stdout causes an
// error from Wait instead of a fatal SIGPIPE.
//
// A command whose Stdin is the terminal gets the terminal without this option.
func Foreground() Option { return func(c *config) { c.foreground = true } }

// KillOnExit kills the command's process group if this process dies while the
// command is running, even by SIGKILL. It needs Linux and /bin/sh, and costs one
// small process. Do not start the command from a goroutine that exits while it
// is locked to its thread, because Linux treats that as the parent's death.
//
// A [Supervisor] needs no such option: it always kills the whole process tree.
// So does Windows.
func KillOnExit() Option { return func(c *config) { c.killOnExit = true } }
