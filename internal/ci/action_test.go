//go:build unix

package ci

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNoScriptContainsAnExpression(t *testing.T) {
	steps := newRunner(t).Runs.Steps
	require.NotEmpty(t, steps)
	for _, s := range steps {
		assert.NotContains(t, s.Run, "${{", s.Name)
	}
}

func TestInputsBecomeArguments(t *testing.T) {
	r := newRunner(t)
	write(t, r.temp, map[string]string{"echo/mutate": "#!/bin/sh\nprintf '<%s>' \"$@\"\nexit 3\n", "path": r.temp + "/echo\n"})
	write(t, r.workspace, map[string]string{"a.go": ""})
	cache := "<--cache=" + r.temp + "/mutate/cache>"
	for _, c := range []struct {
		with   map[string]string
		want   string
		status int
	}{
		{nil, "<run>" + cache, 3},
		{map[string]string{"base": "origin/main", "args": "-j 2\n  ./pay/...\n"}, "<run>" + cache + "<--since=origin/main><-j><2><./pay/...>", 3},
		{map[string]string{"command": "evidence", "base": "v1"}, "<evidence>" + cache + "<--base=v1>", 3},
		{map[string]string{"args": `--test-flags '-run A|B' "a b" *.go`}, "<run>" + cache + "<--test-flags><-run A|B><a b><*.go>", 3},
		{map[string]string{"base": `$(echo) "x`, "args": "`echo`;$HOME"}, "<run>" + cache + "<--since=$(echo) \"x><`echo`;$HOME>", 3},
		{map[string]string{"command": "install"}, "", 0},
		{map[string]string{"command": "rnu"}, "::error::command must be run, evidence or install\n", 2},
	} {
		out, status := r.step(t, "Run mutate", c.with)
		assert.Equal(t, c.want, out)
		assert.Equal(t, c.status, status, c.with)
	}
	out, status := r.step(t, "Run mutate", map[string]string{"args": "--tags 'slow"})
	assert.Contains(t, out, "::error::args has a quote that is not closed")
	assert.Equal(t, 2, status)
}

func TestOnlyAGoThatCannotBuildMutateIsReplaced(t *testing.T) {
	own := "install=" + regexp.MustCompile(`(?m)^go (1\.\d+)`).FindStringSubmatch(read(t, top, "go.mod"))[1] + "\n"
	for script, want := range map[string]string{
		"echo go version go1.9.7 linux/amd64":     own,
		"echo go version go1.20.14 darwin/arm64":  own,
		"exit 127":                                own,
		"echo go version go1.21rc2 windows/amd64": "",
		"echo go version go1.100.0 linux/amd64":   "",
	} {
		r := newRunner(t)
		write(t, r.temp, map[string]string{"old/go": "#!/bin/sh\n" + script + "\n", "path": r.temp + "/old\n"})
		out, status := r.step(t, "Check the job's Go", nil)
		require.Zero(t, status, out)
		assert.Equal(t, want, read(t, r.temp, "output"), script)
	}
}

// recipes returns the YAML blocks of docs/ci.md that contain marker.
func recipes(t *testing.T, marker string) (found []string) {
	for _, match := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(read(t, top, "docs/ci.md"), -1) {
		if strings.Contains(match[1], marker) {
			found = append(found, match[1])
		}
	}
	require.NotEmpty(t, found, marker)
	return found
}

func TestWorkflowsPassActionlint(t *testing.T) {
	if _, err := exec.LookPath("actionlint"); err != nil {
		t.Skip("skipped: actionlint is not on PATH")
	}
	// Actionlint checks the inputs only of a local action, so the recipes are made to use one.
	files := map[string]string{".git/HEAD": "", "action.yml": read(t, top, "action.yml")}
	for i, recipe := range recipes(t, "runs-on:") {
		files[fmt.Sprintf(".github/workflows/recipe-%d.yml", i)] = strings.ReplaceAll(recipe, "redhanded-go/redhanded@main", "./")
	}
	own, err := filepath.Glob(top + "/.github/workflows/*")
	require.NoError(t, err)
	require.NotEmpty(t, own)
	for _, file := range own {
		files[".github/workflows/"+filepath.Base(file)] = read(t, file)
	}
	r := newRunner(t)
	write(t, r.workspace, files)
	out, status := r.shell(t, ".", "actionlint")
	assert.Zero(t, status, out)

	out, _ = r.shell(t, ".", "sed s/args:/flags:/ .github/workflows/recipe-0.yml > .github/workflows/wrong.yml; actionlint .github/workflows/wrong.yml")
	assert.Contains(t, out, `input "flags" is not defined`)
}
