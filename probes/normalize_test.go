package probes

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestNormalize(t *testing.T) {
	n := normalizer{dir: "/var/scenes/probes-77", names: map[int]string{4242: "owner", 7: "stranger"}}
	for text, want := range map[string]string{
		"held by PID 4242":                              "held by PID <owner>",
		"4242 lives, 4243 does not":                     "<owner> lives, <n> does not",
		`{"worker_pid": 7} pid=8`:                       `{"worker_pid": <stranger>} pid=<pid>`,
		"run 7 has 2 spawns":                            "run 7 has 2 spawns",
		"since 2026-12-25T12:03:53.123+01:00.":          "since <time>.",
		"at 2026/12/25 12:03:53, or 9:03:53":            "at <time>, or <time>",
		"2026-12-25 12:03:53.5 +0000 UTC m=+0.01":       "<time>",
		"at 1798200233.25":                              "at <id>",
		"for 1m3.5s, 12 ms and 1 second":                "for <duration>, <duration> and <duration>",
		"job 123e4567-e89b-12d3-a456-426614174000":      "job <id>",
		"lock deadbeef01 at 0xc000012345":               "lock <id> at <id>",
		"open /var/scenes/probes-77/1234/db: denied":    "open <dir>/<n>/db: denied",
		"in " + filepath.Clean(os.TempDir()) + "/x1/db": "in <tmp>/db",
		"größe bleibt":                                  "größe bleibt",
		strings.Repeat("é", maxLine+1):                  strings.Repeat("é", maxLine/2) + "…",
	} {
		assert.Equal(t, want, n.line(text))
	}
}
