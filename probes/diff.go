package probes

import (
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// Diff describes how the behavior in two reports differs, or returns "" if it
// does not. It compares each case's verdict, facts and log. It ignores the
// order of cases, the target's name, the revision and the platform.
func Diff(before, after *Report) string {
	unmatched := make(map[string]Result)
	for _, res := range after.Results {
		unmatched[res.id()] = res
	}
	var b strings.Builder
	for _, old := range before.Results {
		now, ok := unmatched[old.id()]
		delete(unmatched, old.id())
		if ok {
			b.WriteString(diffResult(old, now))
		} else {
			fmt.Fprintf(&b, "%s: %s -> absent\n", printable(old.id()), old.Verdict)
		}
	}
	for _, now := range after.Results {
		if _, ok := unmatched[now.id()]; ok {
			fmt.Fprintf(&b, "%s: absent -> %s\n", printable(now.id()), now.Verdict)
		}
	}
	return b.String()
}

func diffResult(old, now Result) string {
	was, is := old.behavior(), now.behavior()
	if was == is && old.Verdict == now.Verdict {
		return ""
	}
	var b strings.Builder
	fmt.Fprintf(&b, "%s: %s -> %s\n", printable(old.id()), old.Verdict, now.Verdict)
	_, hunks, _ := strings.Cut(udiff.Unified("old", "new", was, is), "+++ new\n")
	for line := range strings.Lines(hunks) {
		if !strings.HasPrefix(line, "@@") {
			b.WriteString("  " + line[:1] + " " + line[1:])
		}
	}
	return b.String()
}

func (r Result) behavior() string {
	var b strings.Builder
	for _, line := range r.Log {
		b.WriteString(printable(line) + "\n")
	}
	b.WriteString(printable("seen: "+r.Facts.String()) + "\n")
	return b.String()
}
