package mutants

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/redhanded-go/redhanded/mutants/internal/worker"
	"github.com/redhanded-go/redhanded/mutants/internal/workspace"
	"github.com/redhanded-go/redhanded/mutants/mutant"
	"github.com/redhanded-go/redhanded/mutants/operators"
)

// Options say what to mutate, and how to test it. The zero value takes ./...
// from the working directory. [Configure] starts from mutants.toml instead.
type Options struct {
	// Dir is where the go command would be run.
	Dir string
	// Packages are the patterns to mutate and test. Tests are only tested.
	Packages, Tests []string

	Only Kind
	// Operators names those to use. If it is empty they are the default ones,
	// the rules of mutants.toml and Custom.
	Operators []string
	// Custom are operators beside the built-in ones.
	Custom []operators.Operator
	// Exclude has globs of files, from the root, that get no generated mutant.
	Exclude []string
	// IDs, if it is not empty, has the only mutants to take. Each must exist.
	IDs []string
	// SurvivorsOf, if it is not nil, leaves only the mutants that it missed.
	SurvivorsOf *mutant.Result
	// Since is a git ref. It leaves only the generated mutants on lines that
	// differ from the merge base.
	Since string
	// Shard, if Shards is not zero, takes that part of the mutants, from 0.
	Shard, Shards int
	// Extra are more mutants to try, whose edits are to the files on disk.
	Extra []mutant.Mutant

	// MinScore and Baseline, a file's path, are not used by [Run]. They carry
	// the settings of mutants.toml to whoever applies a [mutant.Gate].
	MinScore float64
	Baseline string

	Tags        []string
	Race, Short bool
	// BuildFlags and TestFlags are as on go test's command line.
	BuildFlags, TestFlags []string
	// Skip lists tests to leave out, by their Package and Name.
	Skip []mutant.Test

	// Jobs is how many tests run at once. The default is one for each CPU.
	Jobs    int
	Engine  Engine
	Isolate Isolation
	// Timeout and Memory, in bytes, limit each run with a mutant. By default
	// they are well above what the run takes without one.
	Timeout time.Duration
	Memory  int64
	// MaxTime, if it is not zero, is when the mutants that are left stay Pending.
	MaxTime time.Duration
	// Cache is the folder of the verdict cache. The default is under the user's
	// cache folder.
	Cache   string
	NoCache bool
	// Outputs are the paths of the files that the caller writes of the result.
	// The cache does not take a new report for a change to the project.
	Outputs []string

	// Progress hears how many mutants have been tried, and Warn of what the
	// user should know. Either may be nil. They are called one at a time.
	Progress func(done, total int)
	Warn     func(message string)

	// located spares a second go env after Configure.
	located *located
}

// A Kind chooses between named and generated mutants.
type Kind string

// The kinds. The default is All.
const (
	All       Kind = "all"
	Named     Kind = "named"
	Generated Kind = "generated"
)

// An Engine is a way to run a mutant. All give the same verdicts.
type Engine string

const (
	// AutoEngine is the default: SwitchEngine, and CompileEngine for tests
	// that fail on the woven source.
	AutoEngine Engine = "auto"
	// SwitchEngine builds once, with each mutant behind a switch.
	SwitchEngine Engine = "switch"
	// CompileEngine builds each mutant.
	CompileEngine Engine = "compile"
)

// An Isolation says whether tests run in a PID namespace, where a mutant can
// signal no other process.
type Isolation string

// The isolations. The default, AutoIsolation, warns where there is no namespace.
const (
	AutoIsolation    Isolation = "auto"
	RequireIsolation Isolation = "require"
	NoIsolation      Isolation = "off"
)

// ErrUsage is in every error for which the options or a mutants.toml are to
// blame. Any other error means that no verdict could be had.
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

// GoFlags returns the flags with which go test gives the run's verdicts.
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
