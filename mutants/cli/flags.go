package cli

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"github.com/redhanded-go/redhanded/internal/size"
	"github.com/redhanded-go/redhanded/mutants"
	"github.com/redhanded-go/redhanded/mutants/operators"
)

type options = mutants.Options

// optionFlags are the flags of a command that set fields of [mutants.Options].
// A flag that is given overrides the setting in mutants.toml.
type optionFlags struct {
	program
	cmd *cobra.Command
	// set maps the name of each flag to the function that applies its value.
	set map[string]func(*options) error
}

func (p program) newOptionFlags(cmd *cobra.Command) *optionFlags {
	cmd.Flags().SortFlags = false
	return &optionFlags{program: p, cmd: cmd, set: map[string]func(*options) error{}}
}

// A definer is a method of a flag set that defines a flag, such as String.
type definer[T any] func(name string, value T, usage string) *T

// parsed defines a flag whose value set checks or converts.
func parsed[T any](f *optionFlags, define definer[T], name, usage string, set func(*options, T) error) {
	var zero T
	value := define(name, zero, usage)
	f.set[name] = func(o *options) error { return set(o, *value) }
}

// option defines a flag whose value is stored in a field unchanged.
func option[T any](f *optionFlags, define definer[T], name, usage string, field func(*options) *T) {
	parsed(f, define, name, usage, func(o *options, value T) error {
		*field(o) = value
		return nil
	})
}

// choice defines a flag that takes one of a few words. They replace the %s in usage.
func choice[T ~string](f *optionFlags, name, usage string, field func(*options) *T, words ...string) {
	usage = fmt.Sprintf(usage, "`"+strings.Join(words, "|")+"`")
	parsed(f, f.cmd.Flags().String, name, usage, func(o *options, word string) error {
		*field(o) = T(word)
		return nil
	})
	f.complete(name, words)
}

// shellWords defines a flag whose value is split into words as a shell would split it.
func (f *optionFlags) shellWords(name, usage string, field func(*options) *[]string) {
	parsed(f, f.cmd.Flags().StringArray, name, usage, func(o *options, lists []string) (err error) {
		*field(o), err = shellquote.Split(strings.Join(lists, " "))
		return err
	})
}

func (f *optionFlags) complete(name string, words []string) {
	completions := cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)
	cobra.CheckErr(f.cmd.RegisterFlagCompletionFunc(name, completions))
}

// given reports whether the command line has the named flag.
func (f *optionFlags) given(name string) bool { return f.cmd.Flags().Changed(name) }

// dir returns the value of -C.
func (f *optionFlags) dir() string { return f.cmd.Flag("dir").Value.String() }

// configure returns the settings of the module around dir, with the flags applied.
func (f *optionFlags) configure(dir string, packages []string) (options, error) {
	opts, err := mutants.Configure(f.cmd.Context(), dir)
	if err != nil {
		return opts, err
	}
	opts.Packages = packages
	return f.apply(opts)
}

// apply returns opts with the program's operators and the given flags.
func (f *optionFlags) apply(opts options) (options, error) {
	opts.Custom = f.operators
	opts.Warn = warn
	for name, set := range f.set {
		if !f.given(name) {
			continue
		}
		if err := set(&opts); err != nil {
			return opts, usagef("--%s: %w", name, err)
		}
	}
	return opts, nil
}

// addKinds adds the flags that say which kinds of mutant to make, and where.
func (f *optionFlags) addKinds() *optionFlags {
	flags := f.cmd.Flags()
	choice(f, "only", "which mutants to take: %s",
		func(o *options) *mutants.Kind { return &o.Only }, "all", "named", "generated")
	option(f, flags.StringSlice, "operators", "use these operators or rules, as `a,b`",
		func(o *options) *[]string { return &o.Operators })
	var names []string
	for _, op := range slices.Concat(operators.All(), f.operators) {
		names = append(names, op.Name)
	}
	f.complete("operators", names)
	option(f, flags.StringArray, "exclude", "generate no mutant in the files that `GLOB` matches (repeatable)",
		func(o *options) *[]string { return &o.Exclude })
	flags.Bool("all-modules", false, "also take the modules that are nested in this one")
	return f
}

// addChoice adds the flags that select some of the mutants.
func (f *optionFlags) addChoice() *optionFlags {
	flags := f.cmd.Flags()
	option(f, flags.StringArray, "func", "take the mutants in the functions that `GLOB` matches (repeatable)",
		func(o *options) *[]string { return &o.Funcs })
	option(f, flags.StringArray, "id", "take the mutant with this `ID` (repeatable)",
		func(o *options) *[]string { return &o.IDs })
	parsed(f, flags.String, "survivors-of", "take the mutants that the JSON `REPORT` shows as missed",
		func(o *options, file string) (err error) {
			o.SurvivorsOf, err = readReport(file)
			return err
		})
	option(f, flags.String, "since", "take the generated mutants that changes since the merge base with `REF` affect",
		func(o *options) *string { return &o.Since })
	parsed(f, flags.String, "shard", "take part `I/N` of the mutants, with I from 0",
		func(o *options, text string) error {
			if _, err := fmt.Sscanf(text+"\n", "%d/%d\n", &o.Shard, &o.Shards); err != nil || o.Shards == 0 {
				return fmt.Errorf("%q is not like 0/4", text)
			}
			return nil
		})
	return f
}

// addBuild adds the flags that decide which files are in the build.
func (f *optionFlags) addBuild() *optionFlags {
	flags := f.cmd.Flags()
	parsed(f, flags.StringSlice, "tags", "build tags, as `a,b`", func(o *options, tags []string) error {
		o.Tags = strings.Fields(strings.Join(tags, " "))
		return nil
	})
	option(f, flags.Bool, "race", "build with the race detector", func(o *options) *bool { return &o.Race })
	f.shellWords("build-flags", "more `FLAGS` for go build, in one argument",
		func(o *options) *[]string { return &o.BuildFlags })
	return f
}

// addRun adds the flags that say how tests are run.
func (f *optionFlags) addRun() *optionFlags {
	flags := f.cmd.Flags()
	option(f, flags.Bool, "short", "run the tests with -short", func(o *options) *bool { return &o.Short })
	option(f, flags.StringArray, "tests", "let the tests of `PATTERN` kill too, without mutating it (repeatable)",
		func(o *options) *[]string { return &o.Tests })
	f.shellWords("test-flags", "more `FLAGS` for go test, in one argument",
		func(o *options) *[]string { return &o.TestFlags })
	jobs := func(name string, zero int, usage string) *int { return flags.IntP(name, "j", zero, usage) }
	const jobsUsage = "run `N` tests at once (default: one for each CPU, and more while tests wait)"
	parsed(f, jobs, "jobs", jobsUsage, func(o *options, n int) error {
		if n < 1 {
			return fmt.Errorf("%d is fewer than one", n)
		}
		o.Jobs = n
		return nil
	})
	choice(f, "engine", "how to run a mutant: %s",
		func(o *options) *mutants.Engine { return &o.Engine }, "auto", "switch", "compile")
	option(f, flags.Duration, "timeout", "give each run with a mutant this `TIME` (default: from the unmutated run)",
		func(o *options) *time.Duration { return &o.Timeout })
	option(f, flags.Duration, "max-time", "stop after this `TIME`, and leave the remaining mutants Pending",
		func(o *options) *time.Duration { return &o.MaxTime })
	parsed(f, flags.String, "memory", "give each run this `SIZE` of memory, as 2GiB or in bytes",
		func(o *options, text string) (err error) {
			o.Memory, err = size.Parse(text)
			if err == nil && o.Memory == 0 {
				return fmt.Errorf("%q leaves no memory: give a size such as 2GiB", text)
			}
			return err
		})
	return f.addIsolate().addCache()
}

func (f *optionFlags) addCache() *optionFlags {
	flags := f.cmd.Flags()
	option(f, flags.String, "cache", "keep verdicts in `DIR` (default: under your cache directory)",
		func(o *options) *string { return &o.Cache })
	option(f, flags.Bool, "no-cache", "neither use nor keep verdicts", func(o *options) *bool { return &o.NoCache })
	return f
}

func (f *optionFlags) addIsolate() *optionFlags {
	choice(f, "isolate", "use a PID namespace: %s",
		func(o *options) *mutants.Isolation { return &o.Isolate }, "auto", "require", "off")
	return f
}

// addGate adds the flags that say when a run fails.
func (f *optionFlags) addGate() *optionFlags {
	flags := f.cmd.Flags()
	parsed(f, flags.Float64, "min-score", "fail below this `PERCENT` of generated mutants caught",
		func(o *options, percent float64) error {
			o.MinScore = percent
			if percent >= 0 && percent <= 100 {
				return nil
			}
			return fmt.Errorf("%v is not from 0 to 100", percent)
		})
	option(f, flags.String, "baseline", "fail on a generated survivor that `FILE` does not list",
		func(o *options) *string { return &o.Baseline })
	return f
}
