//go:build unix

package worker

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/redhanded-go/redhanded/mutants/internal/tree"
)

func TestInputsAreWhatAnotherRunCouldFindChanged(t *testing.T) {
	w := &Worker{pool: &Pool{scratch: &tree.Scratch{Dir: "/tmp/run"}}, copy: &tree.Copy{Dir: "/tmp/run/src"}}
	for log, want := range map[string][]Input{
		"# test log, getenv HOME, getenv HOME":             {{Env: true, Name: "HOME"}},
		"stat a b.txt, open a b.txt":                       {{Name: "pkg/a b.txt"}, {Name: "pkg/a b.txt", Opened: true}},
		"chdir /tmp/run/src/other, open x":                 {{Name: "other"}, {Name: "other/x", Opened: true}},
		"open /etc/hosts, stat /opt, open /proc/cpuinfo":   {{Name: "/etc/hosts"}, {Name: "/opt"}, {Name: "/proc/cpuinfo"}},
		"stat /tmp, stat /tmp/run, open /tmp/run/0/x":      nil,
		"open /tmp, stat /tmp/other":                       {{Name: "/tmp"}, {Name: "/tmp/other"}},
		"open /proc/7/stat, stat /proc/7, open /dev/pts/0": nil,
	} {
		assert.Equal(t, want, w.inputs(strings.ReplaceAll(log, ", ", "\n")+"\n", "/tmp/run/src/pkg"), log)
	}
}
