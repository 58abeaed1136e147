package cli

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"github.com/redhanded-go/redhanded/mutants"
	"github.com/redhanded-go/redhanded/mutants/internal/history"
	"github.com/redhanded-go/redhanded/mutants/internal/modules"
	"github.com/redhanded-go/redhanded/mutants/internal/workspace"
	"github.com/redhanded-go/redhanded/mutants/mutant"
	"github.com/redhanded-go/redhanded/mutants/report"
)

func (p program) checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check ID...",
		Short: "Say whether the tests catch these mutants",
		Long: `Check exits with 0 if the tests catch each of the mutants, and with 1 if they do
not. It first tries the tests that are new or have changed since the last run,
without the others. If those miss a mutant, it tries all tests of the project.`,
		Example: "  mutate check 3f2a9c41d07e\n  mutate check 3f2a refund-twice",
		Args:    cobra.MinimumNArgs(1),
	}
	flags := p.newOptionFlags(cmd).addBuild().addRun()
	cmd.RunE = func(cmd *cobra.Command, ids []string) error {
		perModule, err := flags.modulesOf(ids)
		if err != nil {
			return err
		}
		var worst exitStatus
		for _, opts := range perModule {
			status, err := check(cmd.Context(), opts)
			if err != nil {
				return err
			}
			worst = max(worst, status)
		}
		return worst
	}
	return cmd
}

// modulesOf returns the options of each module that has one of the mutants, with IDs set.
func (f *optionFlags) modulesOf(ids []string) ([]options, error) {
	p, err := f.modules(nil)
	if err != nil {
		return nil, err
	}
	var found []options
	for _, id := range ids {
		opts, err := p.moduleOf(f.cmd.Context(), id)
		if err != nil {
			return nil, err
		}
		i := slices.IndexFunc(found, func(other options) bool { return other.Dir == opts.Dir })
		if i < 0 {
			i = len(found)
			found = append(found, opts)
		}
		found[i].IDs = append(found[i].IDs, id)
	}
	return found, nil
}

// check prints the answer for each of opts.IDs, and returns the exit status.
func check(ctx context.Context, opts options) (exitStatus, error) {
	project, err := workspace.Locate(ctx, opts.Dir)
	if err != nil {
		return 0, err
	}
	// No setting that narrows a run may hide a mutant.
	opts.Only = mutants.All
	opts.Operators = nil
	opts.Exclude = nil
	opts.Baseline = ""

	if quick, ok := changedTestsOnly(opts, project.Root); ok {
		// After an error, such as a test that fails by itself, the full run decides.
		if result, err := runWithProgress(ctx, quick); err == nil {
			opts.IDs = reportCaught(result, opts.IDs)
		}
		if len(opts.IDs) == 0 {
			return 0, nil
		}
		if ctx.Err() == nil {
			warn("the new and changed tests do not catch " + strings.Join(opts.IDs, ", ") + ": trying all tests")
		}
	}

	opts.Packages = project.Everything(project.Root)
	result, err := runWithProgress(ctx, opts)
	if err != nil {
		return 0, err
	}
	var worst exitStatus
	for _, o := range result.Outcomes {
		line, status := answer(o)
		fmt.Println(report.Printable(line))
		worst = max(worst, status)
	}
	return worst, nil
}

// runFlag matches the -run flag of go test.
var runFlag = regexp.MustCompile(`(^|\s)--?(test\.)?run\b`)

// changedTestsOnly returns options that try the generated mutants among opts.IDs with
// only the new and changed tests. It reports whether there are such mutants and tests.
func changedTestsOnly(opts options, root string) (options, bool) {
	if runFlag.MatchString(strings.Join(opts.GoFlags(), " ") + " " + os.Getenv("GOFLAGS")) {
		return opts, false // a second -run would bring back tests that the user has left out
	}
	record := history.Open(opts.Cache, opts.NoCache, root)
	absolute := func(dir string) string { return filepath.Join(root, filepath.FromSlash(dir)) }
	quick := opts
	quick.NoCache = true
	quick.AtOnce = true
	quick.IDs = nil
	quick.Packages = nil
	quick.Tests = nil
	for _, id := range opts.IDs {
		if o, ok := only(record.Last, id); ok && o.Generated() {
			quick.IDs = append(quick.IDs, o.ID)
			quick.Packages = append(quick.Packages, absolute(path.Dir(o.Edits[0].File)))
		}
	}
	if len(quick.IDs) == 0 {
		return opts, false
	}
	var names []string
	for _, test := range record.ChangedTests() {
		if dir := absolute(test.Dir); modules.Enclosing(dir) == modules.Enclosing(quick.Packages[0]) {
			names = append(names, test.Name)
			quick.Tests = append(quick.Tests, dir)
		}
	}
	quick.Tests = slices.Compact(quick.Tests)
	// The new flag comes first, because the others may end with -args.
	quick.TestFlags = slices.Concat([]string{"-run=^(" + strings.Join(names, "|") + ")$"}, opts.TestFlags)
	return quick, len(names) > 0
}

// only returns the outcome whose ID begins with prefix, if there is exactly one.
func only(r *mutant.Result, prefix string) (found mutant.Outcome, ok bool) {
	n := 0
	for _, o := range r.Outcomes {
		if strings.HasPrefix(o.ID, prefix) {
			found = o
			n++
		}
	}
	return found, n == 1
}

// reportCaught prints the mutants that a run of the changed tests has caught, and
// returns the other IDs.
func reportCaught(result *mutant.Result, ids []string) (rest []string) {
	for _, id := range ids {
		o, ok := only(result, id)
		line, status := answer(o)
		if !ok || status != 0 {
			rest = append(rest, id)
			continue
		}
		fmt.Println(report.Printable(line))
	}
	if len(rest) < len(ids) {
		fmt.Println("Only the new and changed tests ran, as under go test -run. The other tests have not been tried.")
	}
	return rest
}

// answer says whether the tests caught a mutant, and returns the matching exit status.
func answer(o mutant.Outcome) (line string, status exitStatus) {
	switch {
	case o.Status == mutant.RuntimeError || o.Status == mutant.Pending:
		return fmt.Sprintf("NO VERDICT  %s  %s", o.ID, describe(o)), noVerdict
	case !o.Status.Caught() || o.Flaky || len(o.Unmet) > 0:
		return fmt.Sprintf("NOT CAUGHT  %s  %s", o.ID, describe(o)), gateFailed
	case len(o.KilledBy) == 0:
		return fmt.Sprintf("CAUGHT  %s  %s", o.ID, describe(o)), 0
	}
	return fmt.Sprintf("CAUGHT  %s  by %s", o.ID, testNames(o.KilledBy)), 0
}

// checkFor returns the words of the command that checks a mutant with the flags of this run.
func (f *optionFlags) checkFor(opts options, id string) []string {
	args := f.execFor(opts, id).Args
	args[1] = "check"
	if f.given("short") {
		args = append(args, fmt.Sprintf("--short=%t", opts.Short))
	}
	if f.given("test-flags") {
		args = append(args, "--test-flags="+shellquote.Join(opts.TestFlags...))
	}
	if f.given("cache") {
		args = append(args, "--cache="+opts.Cache)
	}
	return args
}
