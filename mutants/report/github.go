package report

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/internal/text"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// GitHub's limits.
const (
	annotationsPerLevel = 10      // in one step; GitHub silently drops the rest
	annotationBytes     = 4000    // the runner cuts a message at 4,096 characters
	annotationTitle     = 250     // the limit is 255 characters
	summaryBytes        = 1 << 20 // for one step; GitHub does not show a larger summary
)

var (
	messageEscaper  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	propertyEscaper = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// Annotations writes the commands that make GitHub Actions mark lines of a pull
// request. A named mutant that fails the gate gets an error, and so does a mutant
// with no verdict. A survivor that no baseline accepts gets a warning. GitHub
// shows ten of each level, so a notice counts the rest. Further notices count the
// gaps by file, and name the code that was not judged and the flaky tests.
//
// prefix is the slash-separated path from the top of the repository to the
// result's Root. It may be empty.
func Annotations(w io.Writer, r *mutant.Result, prefix string) error {
	parts, err := sections(r)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	written := map[string]int{}
	if r.Error != "" {
		annotateRun(out, "error", r.Error)
		written["error"]++
	}
	left := 0
	for _, s := range parts {
		for _, f := range s.findings {
			switch {
			case s.level == "":
			case written[s.level] == annotationsPerLevel:
				left++
			default:
				written[s.level]++
				annotate(out, s.level, f.brief(), prefix)
			}
		}
	}
	if left > 0 {
		annotateRun(out, "notice", "GitHub has no room for "+count(left, "more annotation")+": see the job summary.")
	}
	if table := fileTable(r, fileRows); table != nil {
		annotateRun(out, "notice", strings.Join(table, "\n"))
	}
	for _, n := range notes(r) {
		annotateRun(out, "notice", n.line(itemsShown))
	}
	return out.Flush()
}

// annotateRun writes an annotation that belongs to no line of the source.
func annotateRun(w io.Writer, level, message string) {
	message = messageEscaper.Replace(text.Clip(Printable(message), annotationBytes))
	fmt.Fprintf(w, "::%s title=mutate::%s\n", level, message)
}

// title says in a few words what a finding is, and in which function.
func (f finding) title() string {
	title := cmp.Or(f.label, "Survived") + " " + f.id
	if f.unreached {
		title = "Not reached " + f.id
	}
	return join(" in ", title, f.fn)
}

func annotate(w io.Writer, level string, f finding, prefix string) {
	title := text.Escape(f.title())
	message := strings.Join(slices.Concat(lines(f.summary), f.why, f.removed, f.added, f.notes), "\n")
	fmt.Fprintf(w, "::%s file=%s,line=%d,endLine=%d,title=%s::%s\n", level,
		propertyEscaper.Replace(text.Escape(path.Join(prefix, f.at.file))), f.at.first, f.at.last,
		propertyEscaper.Replace(text.Clip(title, annotationTitle)),
		messageEscaper.Replace(text.Clip(Printable(cmp.Or(message, title)), annotationBytes)))
}

// JobSummary adds the [Markdown] of r to the file that GitHub Actions names in
// GITHUB_STEP_SUMMARY. If that would take the file past GitHub's limit, it
// leaves the file as it was and returns an error.
func JobSummary(file string, r *mutant.Result, d mutant.Decision) error {
	var summary strings.Builder
	summary.WriteString("\n")
	if err := Markdown(&summary, r, d); err != nil {
		return err
	}
	if info, err := os.Stat(file); err == nil && info.Size()+int64(summary.Len()) > summaryBytes {
		return fmt.Errorf("%s: the job summary has no room left within GitHub's 1 MiB for a step", file)
	}
	f, err := os.OpenFile(file, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	_, err = f.WriteString(summary.String())
	return cmp.Or(err, f.Close())
}
