package probes

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/redhanded-go/redhanded/internal/text"
)

// maxLine is the most bytes that are kept of a log line or a reason.
const maxLine = 400

var (
	timePattern = regexp.MustCompile(`\b(\d{4}[-/]\d\d[-/]\d\d[T ])?\d\d?:\d\d:\d\d([.,]\d+)?` +
		`(Z|[+-]\d\d:?\d\d| [+-]\d{4} [A-Z]+( m=[+-][\d.]+)?)?|\b\d{4}-\d\d-\d\d\b`)
	durationPattern = regexp.MustCompile(`\b(\d+(\.\d+)? ?(ns|µs|us|ms|seconds?|minutes?|hours?|s|m|h))+\b`)
	idPattern       = regexp.MustCompile(`\b([[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}|` +
		`0x[[:xdigit:]]+|[[:xdigit:]]{8,}(\.\d+)?|[A-Z2-7]{26})\b`)
	// A small number counts as a PID only after a word such as "PID". In a PID
	// namespace, PIDs are as small as counts and run numbers.
	pidPattern    = regexp.MustCompile(`(?i)((?:\b|_)(?:pid|pgid|process|group)["']?[ =:#]*)(\d+)\b`)
	numberPattern = regexp.MustCompile(`\b\d{3,}(\.\d+)?\b`)
	tempPattern   = regexp.MustCompile(`(^|[^\w./>-])` + regexp.QuoteMeta(filepath.Clean(os.TempDir())) + `/[^\s/"':]+`)
)

// A normalizer replaces the parts of a line that differ between runs with
// stable names.
type normalizer struct {
	dir   string
	names map[int]string // by PID
}

func (n normalizer) line(s string) string {
	s = tempPattern.ReplaceAllString(n.paths(s), "$1<tmp>")
	s = timePattern.ReplaceAllString(s, "<time>")
	s = pidPattern.ReplaceAllStringFunc(s, func(match string) string {
		parts := pidPattern.FindStringSubmatch(match)
		return parts[1] + n.name(parts[2], "<pid>")
	})
	s = durationPattern.ReplaceAllString(s, "<duration>")
	s = idPattern.ReplaceAllString(s, "<id>")
	s = numberPattern.ReplaceAllStringFunc(s, func(number string) string { return n.name(number, "<n>") })
	return clip(s)
}

func (n normalizer) paths(s string) string {
	if n.dir == "" {
		return s
	}
	return strings.ReplaceAll(s, n.dir, "<dir>")
}

func (n normalizer) name(number, otherwise string) string {
	if pid, err := strconv.Atoi(number); err == nil && n.names[pid] != "" {
		return "<" + n.names[pid] + ">"
	}
	return otherwise
}

func clip(s string) string { return text.Clip(s, maxLine) }
