package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/redhanded-go/redhanded/mutants"
	"github.com/redhanded-go/redhanded/mutants/mutant"
	"github.com/redhanded-go/redhanded/mutants/report"
)

// stdout stands for standard output where a file is named.
const stdout = "-"

// outputs apply the gate to a result, and write its reports.
type outputs struct {
	json, html, markdown    string
	verbose, updateBaseline bool
	// baseline is the text of the baseline file, if there is one.
	baseline []byte
}

func addOutputs(cmd *cobra.Command) *outputs {
	out, flags := &outputs{}, cmd.Flags()
	flags.BoolVar(&out.updateBaseline, "update-baseline", false, "write the survivors into the baseline file")
	flags.StringVar(&out.json, "json", "", "write a mutation-testing-report to `FILE` (- is stdout)")
	flags.StringVar(&out.html, "html", "", "write a page that works offline to `FILE`")
	flags.StringVar(&out.markdown, "markdown", "", "write a comment for a pull request to `FILE`")
	flags.BoolVarP(&out.verbose, "verbose", "v", false, "show every survivor, however many")
	return out
}

func (out *outputs) files(opts mutants.Options) []string {
	return slices.DeleteFunc([]string{out.json, out.html, out.markdown, opts.Baseline}, func(file string) bool { return file == "" || file == stdout })
}

// prepare finds before the run what would go wrong after it.
func (out *outputs) prepare(opts mutants.Options) error {
	named := slices.DeleteFunc([]string{out.json, out.html, out.markdown, opts.Baseline}, func(file string) bool { return file == "" })
	if slices.Sort(named); len(slices.Compact(slices.Clone(named))) < len(named) {
		return usagef("--json, --html, --markdown and --baseline each need a file of their own")
	}
	err := cmp.Or(checkWritable("json", out.json), checkWritable("html", out.html), checkWritable("markdown", out.markdown))
	switch {
	case err != nil:
		return err
	case opts.Baseline == "" && out.updateBaseline:
		return usagef("--update-baseline needs --baseline FILE")
	case opts.Baseline == "":
		return nil
	}
	out.baseline, err = readBaseline(opts.Baseline)
	if errors.Is(err, fs.ErrNotExist) && !out.updateBaseline {
		return usagef("--baseline: there is no file %s: --update-baseline writes it", opts.Baseline)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return usagef("--baseline %s: %w", opts.Baseline, err)
	}
	if out.updateBaseline {
		return checkWritable("baseline", opts.Baseline)
	}
	return nil
}

// finish returns the exit status for a result, or why a report was not written.
// whole says that the result has every generated mutant.
func (out *outputs) finish(result *mutant.Result, opts mutants.Options, whole bool) error {
	gate := mutant.Gate{MinScore: opts.MinScore}
	if out.updateBaseline {
		var updated bytes.Buffer
		if err := report.WriteBaseline(&updated, result, bytes.NewReader(out.baseline), whole); err != nil {
			return err
		}
		if err := replaceFile(opts.Baseline, updated.Bytes()); err != nil {
			return err
		}
		out.baseline = updated.Bytes()
	}
	if opts.Baseline != "" {
		gate.Baseline, _ = report.ReadBaseline(bytes.NewReader(out.baseline)) // prepare has read it
	}
	decision := gate.Judge(result)

	// A report on stdout has it to itself.
	console := os.Stdout
	if slices.Contains([]string{out.json, out.html, out.markdown}, stdout) {
		console = os.Stderr
	}
	dir, _ := filepath.Abs(opts.Dir)
	dir, _ = filepath.EvalSymlinks(dir)
	err := errors.Join(
		writeReport(out.json, func(w io.Writer) error { return report.JSON(w, result) }),
		writeReport(out.html, func(w io.Writer) error { return report.HTML(w, result, decision) }),
		writeReport(out.markdown, func(w io.Writer) error { return report.Markdown(w, result, decision) }),
		report.Terminal(console, result, decision, report.TerminalOptions{Color: hasColor(console), Verbose: out.verbose, Dir: dir, GoFlags: opts.GoFlags()}),
		tellGitHub(console, result, func(file string) error { return report.JobSummary(file, result, decision) }),
	)
	if err != nil {
		return err
	}
	return statusOf(decision.Ruling)
}

func statusOf(ruling mutant.Ruling) error {
	switch ruling {
	case mutant.Failed:
		return gateFailed
	case mutant.NoVerdict:
		return noVerdict
	}
	return nil
}

func hasColor(f *os.File) bool {
	return term.IsTerminal(int(f.Fd())) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

// tellGitHub writes annotations and the job summary, under GitHub Actions.
func tellGitHub(console io.Writer, result *mutant.Result, summarise func(file string) error) error {
	if os.Getenv("GITHUB_ACTIONS") != "true" {
		return nil
	}
	if file := os.Getenv("GITHUB_STEP_SUMMARY"); file != "" {
		if err := summarise(file); err != nil {
			fmt.Fprintln(os.Stderr, "mutate: no job summary:", err)
		}
	}
	// Annotations name files from the top of the repository, wherever it is checked out.
	prefix := ""
	for dir := result.Root; filepath.Dir(dir) != dir; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			prefix, _ = filepath.Rel(dir, result.Root)
			break
		}
	}
	return report.Annotations(console, result, filepath.ToSlash(prefix))
}
