//go:build unix

package ci

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gopkg.in/yaml.v3"
)

// The test misses the boundary of Adult, which is on the base, and that of
// Senior, which the change adds.
var module = map[string]string{
	"api/go.mod":       "module example.com/age\n\ngo 1.22\n",
	"api/mutants.toml": "operators = [\"boundary\"]\n",
	"api/age.go":       "package age\n\nfunc Adult(age int) bool { return age >= 18 }\n",
	"api/age_test.go":  "package age\n\nimport \"testing\"\n\nfunc TestAge(t *testing.T) { Adult(1); Senior(1) }\n",
}

const change = `
git init -q -b main
git add .
git -c user.name=test -c user.email=test@example.com commit -qm base
echo 'func Senior(age int) bool { return age >= 65 }' >> api/age.go`

func TestActionAndRecipesRunMutate(t *testing.T) {
	if testing.Short() {
		t.Skip("skipped building and running mutate: -short")
	}
	r := newRunner(t)
	write(t, r.workspace, module)
	out, status := r.shell(t, ".", change)
	require.Zero(t, status, out)
	for _, name := range []string{"Identify this build of mutate", "Install mutate"} {
		out, status := r.step(t, name, nil)
		require.Zero(t, status, out)
	}
	assert.Regexp(t, `^hash=[0-9a-f]{40,}\n$`, read(t, r.temp, "output"))

	t.Run("action", func(t *testing.T) {
		out, status := r.step(t, "Run mutate", map[string]string{"base": "main", "working-directory": "api", "args": "--min-score 80"})
		assert.Equal(t, 1, status, out)
		assert.Contains(t, out, "\n::warning file=api/age.go,line=4,")
		assert.NotContains(t, out, "line=3")
		assert.Contains(t, read(t, r.temp, "summary"), "age > 65")
		assert.DirExists(t, filepath.Join(r.temp, "mutate/cache"))
	})

	// runs checks the exit status of a recipe's command, and returns its output.
	runs := func(t *testing.T, want int, script string, env ...string) string {
		t.Helper()
		out, status := r.shell(t, "api", script, append(env, "GITHUB_ACTIONS=")...)
		assert.Equal(t, want, status, "%s\n%s", script, out)
		return out
	}

	t.Run("GitLab", func(t *testing.T) {
		var jobs map[string]struct{ Script []string }
		require.NoError(t, yaml.Unmarshal([]byte(recipes(t, "CI_NODE_INDEX")[0]), &jobs))
		script := func(job string) string { return strings.Join(jobs[job].Script, "\n") }
		assert.Contains(t, runs(t, 1, script("changed lines"), "CI_MERGE_REQUEST_DIFF_BASE_SHA=main"), "generated 0 of 1")
		assert.Contains(t, runs(t, 0, "cat gaps.json"), `"path": "api/`)
		for node := 1; node <= 2; node++ {
			runs(t, 0, script("shard"), "CI_NODE_TOTAL=2", fmt.Sprint("CI_NODE_INDEX=", node))
		}
		assert.Contains(t, runs(t, 1, script("merge")), "generated 0 of 2")
	})

	t.Run("Kubernetes", func(t *testing.T) {
		var job struct {
			Spec struct {
				Template struct {
					Spec struct{ Containers []struct{ Command []string } }
				}
			}
		}
		require.NoError(t, yaml.Unmarshal([]byte(recipes(t, "completionMode")[0]), &job))
		script := strings.ReplaceAll(job.Spec.Template.Spec.Containers[0].Command[2], "/reports", r.temp)
		env := []string{"SHARDS=1", "XDG_CACHE_HOME=" + r.temp, "GOCACHE=" + strings.TrimSpace(runs(t, 0, "go env GOCACHE"))}
		runs(t, 0, script, append(env, "JOB_COMPLETION_INDEX=0")...)
		assert.Contains(t, runs(t, 0, `mutate merge "$RUNNER_TEMP"/shard-*.json`), "generated 0 of 2")
		runs(t, 1, script, append(env, "JOB_COMPLETION_INDEX=1")...)
	})
}
