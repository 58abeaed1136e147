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

	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// GitHub's limits.
const (
	annotationsPerLevel = 10      // in one step; it drops the rest without a word
	annotationBytes     = 4000    // the runner cuts a message at 4,096 characters
	annotationTitle     = 250     // the limit is 255 characters
	summaryBytes        = 1 << 20 // for one step; it shows nothing of a larger one
)

var (
	messageEscaper  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	propertyEscaper = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// Annotations writes the commands by which GitHub Actions marks lines of a pull
// request: an error for a named mutant that fails the gate and for a mutant with
// no verdict, and a warning for a survivor that no baseline accepts. GitHub shows
// ten of each, so a notice counts the rest. Prefix is the slash path from the top
// of the repository to the result's Root, and may be empty.
func Annotations(w io.Writer, r *mutant.Result, prefix string) error {
	parts, err := sections(r)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	written := map[string]int{}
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
		fmt.Fprintf(out, "::notice title=mutate::GitHub has no room for %s: see the job summary.\n", count(left, "more annotation"))
	}
	return out.Flush()
}

func annotate(w io.Writer, level string, f finding, prefix string) {
	title := "Not reached"
	if f.id != "" {
		title = cmp.Or(f.label, "Survived") + " " + f.id
	}
	title = escape(join(" in ", title, f.fn))
	message := strings.Join(slices.Concat(lines(f.gist), f.why, f.removed, f.added, f.notes), "\n")
	fmt.Fprintf(w, "::%s file=%s,line=%d,endLine=%d,title=%s::%s\n", level,
		propertyEscaper.Replace(escape(path.Join(prefix, f.at.file))), f.at.first, f.at.last,
		propertyEscaper.Replace(clip(title, annotationTitle)),
		messageEscaper.Replace(clip(Printable(cmp.Or(message, title)), annotationBytes)))
}

// JobSummary adds the [Markdown] of r to the file that GitHub Actions names in
// GITHUB_STEP_SUMMARY. If that would take the file past GitHub's limit, it
// leaves the file as it was and returns an error.
func JobSummary(file string, r *mutant.Result, d mutant.Decision) error {
	var text strings.Builder
	text.WriteString("\n")
	if err := Markdown(&text, r, d); err != nil {
		return err
	}
	if info, err := os.Stat(file); err == nil && info.Size()+int64(text.Len()) > summaryBytes {
		return fmt.Errorf("%s: the job summary has no room left within GitHub's 1 MiB for a step", file)
	}
	f, err := os.OpenFile(file, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	_, err = f.WriteString(text.String())
	return cmp.Or(err, f.Close())
}
