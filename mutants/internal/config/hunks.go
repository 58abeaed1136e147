package config

import (
	"cmp"
	"errors"
	"regexp"
	"strconv"
	"strings"
)

var (
	// fileHeader matches the first lines of the diff for one file.
	fileHeader = regexp.MustCompile(`(?m)^(diff --git .*\n` +
		`(index|old mode|new file|deleted file|similarity|dissimilarity|rename|copy|---) |--- .*\n\+\+\+ )`)
	// nextHeader matches the start of the next part of a diff.
	nextHeader = regexp.MustCompile(fileHeader.String() + `|^@@ -|^Binary files .* differ$`)
	hunkHeader = regexp.MustCompile(`(?m)^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@.*\n`)
	// signature matches the version of git at the end of a patch from git format-patch.
	signature = regexp.MustCompile(`(?m)^-- ?\n\d.*\s*\z`)
)

// extractDiff returns the diff in text, without the prose above it, below it or between its parts.
// It returns "" if text contains no diff.
func extractDiff(text string) string {
	text = skipTo(fileHeader, signature.ReplaceAllString(text, ""))
	var out strings.Builder
	for {
		header := hunkHeader.FindStringIndex(text)
		if header == nil {
			return out.String() + text
		}
		out.WriteString(text[:header[1]])
		counts := hunkHeader.FindStringSubmatch(text[header[0]:header[1]])
		text = text[header[1]:]
		// If the counts are wrong, the hunk was edited by hand, and all its lines are kept.
		if n, ok := hunkLength(text, counts[1], counts[2]); ok {
			out.WriteString(text[:n])
			text = skipTo(nextHeader, text[n:])
		}
	}
}

// skipTo returns text from the first match of re, or "" if there is none.
func skipTo(re *regexp.Regexp, text string) string {
	if match := re.FindStringIndex(text); match != nil {
		return text[match[0]:]
	}
	return ""
}

// hunkLength returns the length in bytes of the hunk body at the start of text. As in git apply, the
// body ends after the numbers of old and new lines that its header gives. ok is false if no prefix
// of text has those numbers of lines.
func hunkLength(text, oldCount, newCount string) (n int, ok bool) {
	oldLines, _ := strconv.Atoi(cmp.Or(oldCount, "1"))
	newLines, _ := strconv.Atoi(cmp.Or(newCount, "1"))
	for line := range strings.Lines(text) {
		switch {
		case strings.HasPrefix(line, `\ `): // No newline at end of file
		case oldLines == 0 && newLines == 0:
			return n, true
		case line[0] == '-':
			oldLines--
		case line[0] == '+':
			newLines--
		case line[0] == ' ' || line[0] == '\n':
			oldLines--
			newLines--
		default:
			return 0, false
		}
		n += len(line)
	}
	return n, oldLines == 0 && newLines == 0
}

// whyNoDiff returns the error for a patch in which extractDiff finds nothing.
func whyNoDiff(text string) error {
	switch {
	case strings.Contains(text, "\x00"):
		return errors.New("it is in UTF-16, or is not text: save it as UTF-8, or write it with git diff --output=FILE")
	case strings.Contains(plain(text), "\r"):
		return errors.New("its lines end in a carriage return alone: save it with LF or CRLF line endings")
	case strings.Contains(text, "\x1b["):
		return errors.New("it contains escape codes for color: write it with git diff --no-color")
	}
	return errors.New("it holds no diff: write it with git diff")
}
