package report

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/internal/text"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// A qualityIssue has the fields that GitLab reads from a Code Quality report.
type qualityIssue struct {
	Description string          `json:"description"`
	CheckName   string          `json:"check_name"`
	Fingerprint string          `json:"fingerprint"`
	Severity    string          `json:"severity"`
	Location    qualityLocation `json:"location"`
}

type qualityLocation struct {
	Path  string `json:"path"`
	Lines struct {
		Begin int `json:"begin"`
	} `json:"lines"`
}

// severities maps the level of an annotation to GitLab's severity.
var severities = map[string]string{"error": "critical", "warning": "minor"}

// CodeQuality writes a Code Quality report, from which GitLab marks the lines of
// a merge request. It has an issue for each finding that [Annotations] would mark
// if GitHub had no limit. prefix is as for Annotations.
func CodeQuality(w io.Writer, r *mutant.Result, prefix string) error {
	parts, err := sections(r)
	if err != nil {
		return err
	}
	issues := []qualityIssue{}
	seen := map[string]int{}
	for _, s := range parts {
		if s.level == "" {
			continue
		}
		for _, f := range s.findings {
			issue := newQualityIssue(f.brief(), severities[s.level], prefix)
			// GitLab compares fingerprints with those of the target branch, so they must not
			// depend on line numbers. It shows only one of the issues that share a fingerprint.
			identity := fmt.Sprintf("%q %q %q", issue.Location.Path, f.fn, f.id)
			seen[identity]++
			issue.Fingerprint = fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, identity, seen[identity])))
			issues = append(issues, issue)
		}
	}
	out := json.NewEncoder(w)
	out.SetEscapeHTML(false)
	out.SetIndent("", "  ")
	return out.Encode(issues)
}

func newQualityIssue(f finding, severity, prefix string) qualityIssue {
	// GitLab shows a description as one line of plain text.
	code := func(diff []string) string {
		var words []string
		for _, line := range diff {
			words = append(words, strings.Fields(line[len("- "):])...)
		}
		return strings.Join(words, " ")
	}
	change := text.Change(code(f.removed), code(f.added))
	details := join("; ", slices.Concat([]string{f.summary, strings.Join(f.why, " "), change}, f.notes)...)
	issue := qualityIssue{
		Description: text.Clip(text.Escape(join(": ", f.title(), details)), annotationBytes),
		CheckName:   "mutate/" + strings.ReplaceAll(strings.ToLower(cmp.Or(f.label, "gap")), " ", "-"),
		Severity:    severity,
	}
	issue.Location.Path = path.Join(prefix, f.at.file)
	issue.Location.Lines.Begin = f.at.first
	return issue
}
