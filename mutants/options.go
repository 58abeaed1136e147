package mutants

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/redhanded-go/redhanded/mutants/internal/baseline"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
	"github.com/redhanded-go/redhanded/mutants/internal/workspace"
	"github.com/redhanded-go/redhanded/mutants/mutant"
	"github.com/redhanded-go/redhanded/mutants/operators"
)

// Options say what to mutate, and how to test it. The zero value selects ./...
// in the working directory. [Configure] returns the options that mutants.toml sets.
type Options struct {
	// Dir is the directory in which the go command would be run.
	Dir string
	// Packages are the patterns of the packages to mutate and test. The packages
	// in Tests are tested, but not mutated.
	Packages, Tests []string

	// Only chooses between named and generated mutants.
	Only Kind
	// Operators names the operators to apply. If it is empty, they are the
	// default operators, the rules of mutants.toml, and Custom.
	Operators []string
	// Custom are operators in addition to the built-in ones.
	Custom []operators.Operator
	// Exclude has globs, relative to the root, of files that get no generated mutant.
	Exclude []string
	// Funcs, if it is not empty, selects only the mutants in the functions that match
	// one of these globs, such as "Fee", "Ledger.*" or "pay.Ledger.Refund".
	Funcs []string
	// Lines narrows some of the Packages. In a directory that has one of these files,
	// only the mutants on these lines are selected.
	Lines []LineRange
	// IDs, if it is not empty, selects only these mutants. Each of them must exist. The
	// start of an ID is enough if no other ID begins with it.
	IDs []string
	// SurvivorsOf, if it is not nil, selects only the mutants that were missed in that result.
	SurvivorsOf *mutant.Result
	// Since is a git ref. It limits the generated mutants to the lines that
	// differ from the merge base. If MinScore, Baseline or Shards is set, [Run]
	// adds the mutants that were killed on the merge base by tests that have
	// changed since.
	Since string
	// If Shards is not zero, the mutants are divided into that many parts, and
	// Shard selects one part. The first part is 0.
	Shard, Shards int
	// Extra are more mutants to test. Their edits refer to the files on disk.
	Extra []mutant.Mutant
	// Added holds the text of files that the run sees although they are not on disk, such
	// as a test that has not been saved. Its keys name files as an Edit does. A run with
	// such files uses no cache.
	Added map[string]string

	// MinScore and Baseline, the path of a file, are the settings of the gate.
	// [Run] does not apply them: see [Options.Gate].
	MinScore float64
	Baseline string

	// Tags, Race and Short are the flags of go test with those names.
	Tags        []string
	Race, Short bool
	// BuildFlags and TestFlags are written as on the command line of go test.
	BuildFlags, TestFlags []string
	// Skip lists tests to leave out. Only their Package and Name are used.
	Skip []mutant.Test

	// Matrix asks [Run] for a [mutant.Matrix], which shows every test that kills
	// each mutant. It takes more time, and changes no status.
	Matrix bool

	// Jobs is how many tests run at once. The default is one for each CPU, and
	// more while tests that share nothing wait.
	Jobs    int
	Engine  Engine
	Isolate Isolation
	// AtOnce is for trying one mutant with a few slow tests, without the cache. The runs
	// that a kill needs then start together. If that kills the mutant, its CoveredBy has
	// only the killer.
	AtOnce bool
	// Timeout and Memory, in bytes, limit each run with a mutant. The defaults
	// are well above what the same run takes without a mutant.
	Timeout time.Duration
	Memory  int64
	// MaxTime, if it is not zero, limits the whole run. The mutants that have
	// not been tested by then stay Pending.
	MaxTime time.Duration
	// Cache is the directory of the verdict cache. The default is inside the
	// user's cache directory. NoCache turns the cache off.
	Cache   string
	NoCache bool
	// Outputs are the paths of the reports that the caller will write. The cache
	// does not treat a change to these files as a change to the project.
	Outputs []string

	// Progress receives the number of mutants that have been tested. Warn
	// receives messages for the user. Either may be nil. They are never called
	// concurrently.
	Progress func(done, total int)
	Warn     func(message string)
	// Missed, if it is not nil, receives each generated mutant that the tests have just
	// missed, with its line, unless it is cached, set aside or in the baseline. Only
	// the result of the run is final. Missed is never called concurrently with
	// Progress or Warn.
	Missed func(o mutant.Outcome, line int)

	// located saves running go env again after Configure.
	located *located
}

// Gate returns the gate that MinScore and Baseline describe. It reads the
// baseline file. If that does not exist, the error wraps [fs.ErrNotExist].
func (o Options) Gate() (mutant.Gate, error) {
	gate := mutant.Gate{MinScore: o.MinScore}
	if o.Baseline == "" {
		return gate, nil
	}
	file, err := baseline.Load(o.Baseline)
	if errors.Is(err, fs.ErrNotExist) {
		return mutant.Gate{}, usagef("--baseline: %w: --update-baseline writes it", err)
	} else if err != nil {
		return mutant.Gate{}, usagef("--baseline %s: %w", o.Baseline, err)
	}
	gate.Baseline = file.IDs()
	gate.Renamed = file.Renamed
	return gate, nil
}

// A Kind chooses between named and generated mutants.
type Kind string

// The kinds. The default is All.
const (
	All       Kind = "all"
	Named     Kind = "named"
	Generated Kind = "generated"
)

// An Engine is a way to run a mutant. All engines give the same verdicts.
type Engine string

const (
	// AutoEngine is the default. It uses SwitchEngine, except for tests that
	// fail on the woven build, where it uses CompileEngine.
	AutoEngine Engine = "auto"
	// SwitchEngine builds once, with each mutant behind a switch.
	SwitchEngine Engine = "switch"
	// CompileEngine builds each mutant and runs whole suites. It is the slow
	// reference against which the other engines are checked.
	CompileEngine Engine = "compile"
)

// An Isolation says whether tests run in a PID namespace, where a mutant can
// signal no other process.
type Isolation string

// The isolations. The default, AutoIsolation, warns if no namespace can be made.
const (
	AutoIsolation    Isolation = "auto"
	RequireIsolation Isolation = "require"
	NoIsolation      Isolation = "off"
)

// ErrUsage is wrapped by every error that the options or a mutants.toml cause.
// Any other error means that the mutants could not be judged.
var ErrUsage = workspace.ErrUsage

func usagef(format string, args ...any) error { return workspace.Usage(fmt.Errorf(format, args...)) }

func oneOf[T ~string](flag string, value T, allowed ...T) error {
	if value == "" || slices.Contains(allowed, value) {
		return nil
	}
	return usagef("--%s is %q, and must be one of %v", flag, value, allowed)
}

func (o Options) check() error {
	for _, glob := range o.Exclude {
		if !doublestar.ValidatePattern(glob) {
			return usagef("--exclude %q is not a glob", glob)
		}
	}
	for _, glob := range o.Funcs {
		if !doublestar.ValidatePattern(glob) {
			return usagef("--func %q is not a glob", glob)
		}
	}
	switch {
	case o.Jobs < 0 || o.Jobs > worker.MaxWorkers:
		return usagef("--jobs is %d, and must be from 1 to %d", o.Jobs, worker.MaxWorkers)
	case o.Shard < 0 || o.Shard >= max(o.Shards, 1) || o.Shards < 0:
		return usagef("--shard is %d/%d, and I/N must have I from 0 to N-1", o.Shard, o.Shards)
	case o.Timeout < 0 || o.MaxTime < 0 || o.Memory < 0:
		return usagef("--timeout, --max-time and --memory cannot be negative")
	}
	return cmp.Or(
		oneOf("only", o.Only, All, Named, Generated),
		oneOf("engine", o.Engine, AutoEngine, SwitchEngine, CompileEngine),
		oneOf("isolate", o.Isolate, AutoIsolation, RequireIsolation, NoIsolation),
	)
}

// GoFlags returns the flags that go test needs to reproduce the run's verdicts.
func (o Options) GoFlags() []string {
	var flags []string
	if len(o.Tags) > 0 {
		flags = append(flags, "-tags="+strings.Join(o.Tags, ","))
	}
	if o.Race {
		flags = append(flags, "-race")
	}
	if o.Short {
		flags = append(flags, "-short")
	}
	return slices.Concat(flags, o.BuildFlags, o.TestFlags)
}
