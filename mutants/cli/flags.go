package cli

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"github.com/redhanded-go/redhanded/internal/size"
	"github.com/redhanded-go/redhanded/mutants"
	"github.com/redhanded-go/redhanded/mutants/operators"
	"github.com/redhanded-go/redhanded/mutants/report"
)

// optionFlags are the flags of a command that stand for mutants.Options. Those
// that are given win over the settings of mutants.toml.
type optionFlags struct {
	cmd *cobra.Command
	set map[string]func(*mutants.Options) error
}

func newOptionFlags(cmd *cobra.Command) *optionFlags {
	cmd.Flags().SortFlags = false
	return &optionFlags{cmd: cmd, set: map[string]func(*mutants.Options) error{}}
}

// parsed defines a flag, with one of the methods of a flag set.
func parsed[T any](f *optionFlags, define func(string, T, string) *T, name, usage string, set func(*mutants.Options, T) error) {
	var zero T
	value := define(name, zero, usage)
	f.set[name] = func(o *mutants.Options) error { return set(o, *value) }
}

// option defines a flag whose value goes into a field as it is.
func option[T any](f *optionFlags, define func(string, T, string) *T, name, usage string, field func(*mutants.Options) *T) {
	parsed(f, define, name, usage, func(o *mutants.Options, value T) error {
		*field(o) = value
		return nil
	})
}

// choice defines a flag that takes one of a few words.
func choice[T ~string](f *optionFlags, name, usage string, field func(*mutants.Options) *T, words ...string) {
	parsed(f, f.cmd.Flags().String, name, fmt.Sprintf(usage, "`"+strings.Join(words, "|")+"`"), func(o *mutants.Options, word string) error {
		*field(o) = T(word)
		return nil
	})
	f.complete(name, words)
}

func (f *optionFlags) complete(name string, words []string) {
	cobra.CheckErr(f.cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)))
}

// options returns the settings, with the flags over them.
func (f *optionFlags) options(packages []string) (mutants.Options, error) {
	dir, _ := f.cmd.Flags().GetString("dir")
	opts, err := mutants.Configure(f.cmd.Context(), dir)
	if err != nil {
		return opts, err
	}
	opts.Packages = packages
	opts.Warn = func(message string) { fmt.Fprintln(os.Stderr, "mutate:", report.Printable(message)) }
	return opts, f.apply(&opts)
}

func (f *optionFlags) apply(opts *mutants.Options) error {
	for name, set := range f.set {
		if f.cmd.Flags().Changed(name) {
			if err := set(opts); err != nil {
				return usagef("--%s: %w", name, err)
			}
		}
	}
	return nil
}

// addKinds adds the flags that say which kinds of mutant to make.
func (f *optionFlags) addKinds() *optionFlags {
	flags := f.cmd.Flags()
	var names []string
	for _, op := range operators.All() {
		names = append(names, op.Name)
	}
	choice(f, "only", "which mutants to take: %s", func(o *mutants.Options) *mutants.Kind { return &o.Only }, "all", "named", "generated")
	option(f, flags.StringSlice, "operators", "use these operators or rules, as `a,b`", func(o *mutants.Options) *[]string { return &o.Operators })
	f.complete("operators", names)
	option(f, flags.StringArray, "exclude", "generate no mutant in the files that `GLOB` matches (repeatable)", func(o *mutants.Options) *[]string { return &o.Exclude })
	return f
}

// addChoice adds the flags that take a part of the mutants.
func (f *optionFlags) addChoice() *optionFlags {
	flags := f.cmd.Flags()
	option(f, flags.StringArray, "id", "take the mutant with this `ID` (repeatable)", func(o *mutants.Options) *[]string { return &o.IDs })
	parsed(f, flags.String, "survivors-of", "take the mutants that the JSON `REPORT` shows as missed", func(o *mutants.Options, file string) (err error) {
		o.SurvivorsOf, err = readReport(file)
		return err
	})
	option(f, flags.String, "since", "generate mutants only on lines changed since the merge base with `REF`", func(o *mutants.Options) *string { return &o.Since })
	parsed(f, flags.String, "shard", "take part `I/N` of the mutants, with I from 0", func(o *mutants.Options, text string) error {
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
	parsed(f, flags.StringSlice, "tags", "build tags, as `a,b`", func(o *mutants.Options, tags []string) error {
		o.Tags = strings.Fields(strings.Join(tags, " "))
		return nil
	})
	option(f, flags.Bool, "race", "build with the race detector", func(o *mutants.Options) *bool { return &o.Race })
	f.addWords("build-flags", "more `FLAGS` for go build, in one argument", func(o *mutants.Options) *[]string { return &o.BuildFlags })
	return f
}

func (f *optionFlags) addWords(name, usage string, field func(*mutants.Options) *[]string) {
	parsed(f, f.cmd.Flags().StringArray, name, usage, func(o *mutants.Options, lists []string) (err error) {
		*field(o), err = shellquote.Split(strings.Join(lists, " "))
		return err
	})
}

// addRun adds the flags that say how tests are run.
func (f *optionFlags) addRun() *optionFlags {
	flags := f.cmd.Flags()
	option(f, flags.Bool, "short", "run the tests with -short", func(o *mutants.Options) *bool { return &o.Short })
	option(f, flags.StringArray, "tests", "let the tests of `PATTERN` kill too, without mutating it (repeatable)", func(o *mutants.Options) *[]string { return &o.Tests })
	f.addWords("test-flags", "more `FLAGS` for go test, in one argument", func(o *mutants.Options) *[]string { return &o.TestFlags })
	jobs := func(name string, zero int, usage string) *int { return flags.IntP(name, "j", zero, usage) }
	parsed(f, jobs, "jobs", "run `N` tests at once (default: one for each CPU)", func(o *mutants.Options, n int) error {
		if o.Jobs = n; n < 1 {
			return fmt.Errorf("%d is fewer than one", n)
		}
		return nil
	})
	choice(f, "engine", "how to run a mutant: %s", func(o *mutants.Options) *mutants.Engine { return &o.Engine }, "auto", "switch", "compile")
	option(f, flags.Duration, "timeout", "give each run with a mutant this `TIME` (default: from the unmutated run)", func(o *mutants.Options) *time.Duration { return &o.Timeout })
	option(f, flags.Duration, "max-time", "leave the mutants Pending that are left after this `TIME`", func(o *mutants.Options) *time.Duration { return &o.MaxTime })
	parsed(f, flags.String, "memory", "give each run this `SIZE` of memory, as 2GiB or in bytes", func(o *mutants.Options, text string) (err error) {
		if o.Memory, err = size.Parse(text); err == nil && o.Memory == 0 {
			return fmt.Errorf("%q leaves no memory: give a size such as 2GiB", text)
		}
		return err
	})
	f.addIsolate()
	option(f, flags.String, "cache", "keep verdicts in `DIR` (default: under your cache folder)", func(o *mutants.Options) *string { return &o.Cache })
	option(f, flags.Bool, "no-cache", "neither use nor keep verdicts", func(o *mutants.Options) *bool { return &o.NoCache })
	return f
}

func (f *optionFlags) addIsolate() *optionFlags {
	choice(f, "isolate", "use a PID namespace: %s", func(o *mutants.Options) *mutants.Isolation { return &o.Isolate }, "auto", "require", "off")
	return f
}

// addGate adds the flags that say when a run fails.
func (f *optionFlags) addGate() *optionFlags {
	flags := f.cmd.Flags()
	parsed(f, flags.Float64, "min-score", "fail below this `PERCENT` of generated mutants caught", func(o *mutants.Options, percent float64) error {
		if o.MinScore = percent; percent >= 0 && percent <= 100 {
			return nil
		}
		return fmt.Errorf("%v is not from 0 to 100", percent)
	})
	option(f, flags.String, "baseline", "fail on a generated survivor that `FILE` does not list", func(o *mutants.Options) *string { return &o.Baseline })
	return f
}
