package cli

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/redhanded-go/redhanded/mutants/mutant"
	"github.com/redhanded-go/redhanded/mutants/report"
)

// stdout is the file name that stands for standard output.
const stdout = "-"

// outputs are the flags that say which files a command writes.
type outputs struct {
	json, html, markdown, codeQuality string
	verbose, updateBaseline           bool
	// previous, if it is not nil, holds the verdicts from before the run.
	previous *mutant.Result
	// exec says how the commands in a report start. It is set by finish.
	exec func(mutant.Mutant) report.ExecCommand
}

func addOutputs(cmd *cobra.Command) *outputs {
	out := &outputs{}
	flags := cmd.Flags()
	flags.BoolVar(&out.updateBaseline, "update-baseline", false, "write the survivors into the baseline file")
	flags.StringVar(&out.json, "json", "", "write a mutation-testing-report to `FILE` (- is stdout)")
	flags.StringVar(&out.html, "html", "", "write a page that works offline to `FILE`")
	flags.StringVar(&out.markdown, "markdown", "", "write a comment for a pull request to `FILE`")
	flags.StringVar(&out.codeQuality, "code-quality", "", "write a Code Quality report for GitLab to `FILE`")
	flags.BoolVarP(&out.verbose, "verbose", "v", false, "show every survivor, however many")
	return out
}

// prepare checks before the run that the files can be written after it. It also
// tells each module which files those are.
func (out *outputs) prepare(p project) error {
	for i := range p.modules {
		opts := &p.modules[i]
		names := []string{out.json, out.html, out.markdown, out.codeQuality, opts.Baseline}
		names = slices.DeleteFunc(names, func(name string) bool { return name == "" })
		slices.Sort(names)
		if len(slices.Compact(slices.Clone(names))) < len(names) {
			return usagef("--json, --html, --markdown, --code-quality and --baseline each need a file of their own")
		}
		opts.Outputs = slices.DeleteFunc(names, func(name string) bool { return name == stdout })
	}
	return cmp.Or(
		checkWritable("json", out.json),
		checkWritable("html", out.html),
		checkWritable("markdown", out.markdown),
		checkWritable("code-quality", out.codeQuality),
		p.checkBaselines(out.updateBaseline),
	)
}

// finish applies the gate, writes the reports, and returns the exit status.
func (out *outputs) finish(f *optionFlags, p project, runs []moduleRun) error {
	result, decision, err := f.decide(p, runs, out.updateBaseline)
	if err != nil {
		return err
	}
	if result.Error != "" {
		warn(result.Error)
	}
	out.exec = func(m mutant.Mutant) report.ExecCommand { return f.execFor(p.optionsFor(m.Edits[0].File), m.ID) }
	toFile := func(name string) bool { return name != stdout }
	if err := out.writeReports(result, decision, toFile); err != nil {
		// The command now fails, so no report may say PASS. The reports that
		// could be written are written again.
		warn(err.Error())
		result.Error = errors.Join(errorOf(result), err).Error()
		decision.Ruling = mutant.NoVerdict
		decision.Causes = append(decision.Causes, "a report could not be written")
		_ = out.writeReports(result, decision, toFile) // the error has been reported
	}

	// If a report goes to standard output, nothing else does.
	console := os.Stdout
	if slices.Contains([]string{out.json, out.html, out.markdown, out.codeQuality}, stdout) {
		console = os.Stderr
	}
	if err := out.writeReports(result, decision, func(name string) bool { return name == stdout }); err != nil {
		return err
	}
	terminal := report.TerminalOptions{
		Color:    hasColor(console),
		Verbose:  out.verbose,
		Previous: out.previous,
		Exec:     out.exec,
	}
	err = errors.Join(
		report.Terminal(console, result, decision, terminal),
		tellGitHub(console, result, func(file string) error { return report.JobSummary(file, result, decision) }),
	)
	return cmp.Or(err, statusOf(decision.Ruling))
}

// writeReports writes the reports that were asked for, and whose file names satisfy keep.
func (out *outputs) writeReports(r *mutant.Result, d mutant.Decision, keep func(name string) bool) error {
	formats := []struct {
		name  string
		write func(io.Writer) error
	}{
		{out.json, func(w io.Writer) error { return report.JSON(w, r) }},
		{out.html, func(w io.Writer) error { return report.HTMLWith(w, r, d, report.HTMLOptions{Exec: out.exec}) }},
		{out.markdown, func(w io.Writer) error { return report.Markdown(w, r, d) }},
		{out.codeQuality, func(w io.Writer) error { return report.CodeQuality(w, r, repositoryPrefix(r.Root)) }},
	}
	var errs []error
	for _, format := range formats {
		if keep(format.name) {
			errs = append(errs, writeReport(format.name, format.write))
		}
	}
	return errors.Join(errs...)
}

// errorOf returns the error that ended a run, or nil.
func errorOf(r *mutant.Result) error {
	if r.Error == "" {
		return nil
	}
	return errors.New(r.Error)
}

func hasColor(f *os.File) bool {
	return term.IsTerminal(int(f.Fd())) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

// tellGitHub writes annotations and the job summary, if GitHub Actions is running the command.
func tellGitHub(console io.Writer, result *mutant.Result, summarize func(file string) error) error {
	if os.Getenv("GITHUB_ACTIONS") != "true" {
		return nil
	}
	if file := os.Getenv("GITHUB_STEP_SUMMARY"); file != "" {
		if err := summarize(file); err != nil {
			warn("no job summary: " + err.Error())
		}
	}
	return report.Annotations(console, result, repositoryPrefix(result.Root))
}

// repositoryPrefix returns the slash-separated path to root from the top of its git
// repository, which is where the file names of GitHub and GitLab start.
func repositoryPrefix(root string) string {
	for dir := root; filepath.Dir(dir) != dir; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			prefix, _ := filepath.Rel(dir, root) // dir is root or one of its parents
			return filepath.ToSlash(prefix)
		}
	}
	return ""
}
