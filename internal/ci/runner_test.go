//go:build unix

package ci

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"gopkg.in/yaml.v3"
)

const top = "../.."

type action struct {
	Inputs map[string]struct{ Default string }
	Runs   struct{ Steps []step }
}

type step struct {
	Name, If, Run string
	Dir           string `yaml:"working-directory"`
	Env           map[string]string
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(text)
}

func write(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o777))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o777))
	}
}

// A runner runs shell steps as a GitHub Actions job does.
type runner struct {
	action
	workspace, temp string
}

func newRunner(t *testing.T) runner {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("skipped: bash is not on PATH")
	}
	r := runner{workspace: t.TempDir(), temp: t.TempDir()}
	require.NoError(t, yaml.Unmarshal([]byte(read(t, top, "action.yml")), &r.action))
	write(t, r.temp, map[string]string{"path": "", "output": "", "summary": ""})
	return r
}

var expression = regexp.MustCompile(`\$\{\{ (.*?) \}\}`)

// step runs a step of the action, and returns its output and exit status.
func (r runner) step(t *testing.T, name string, with map[string]string) (string, int) {
	t.Helper()
	actionPath, err := filepath.Abs(top)
	require.NoError(t, err)
	values := map[string]string{"github.action_path": actionPath}
	for input, about := range r.Inputs {
		// Outside a pull request and a matrix, the defaults' expressions are empty.
		values["inputs."+input] = expression.ReplaceAllString(about.Default, "")
	}
	for input, value := range with {
		require.Contains(t, r.Inputs, input)
		values["inputs."+input] = value
	}
	expand := func(text string) string {
		return expression.ReplaceAllStringFunc(text, func(match string) string {
			key := expression.FindStringSubmatch(match)[1]
			require.Contains(t, values, key)
			return values[key]
		})
	}
	for _, s := range r.Runs.Steps {
		if s.Name == name {
			var env []string
			for variable, value := range s.Env {
				env = append(env, variable+"="+expand(value))
			}
			return r.shell(t, expand(s.Dir), expand(s.Run), env...)
		}
	}
	require.FailNow(t, "the action has no step "+name)
	return "", 0
}

func (r runner) shell(t *testing.T, dir, script string, env ...string) (string, int) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script)
	cmd.Dir = dir
	if !filepath.IsAbs(dir) {
		cmd.Dir = filepath.Join(r.workspace, dir)
	}
	cmd.Env = append(cmd.Environ(),
		"PATH="+strings.ReplaceAll(read(t, r.temp, "path"), "\n", ":")+os.Getenv("PATH"),
		"GIT_CONFIG_GLOBAL="+os.DevNull, "GITHUB_ACTIONS=true", "GITHUB_WORKSPACE="+r.workspace, "RUNNER_TEMP="+r.temp,
		"GITHUB_PATH="+filepath.Join(r.temp, "path"),
		"GITHUB_OUTPUT="+filepath.Join(r.temp, "output"),
		"GITHUB_STEP_SUMMARY="+filepath.Join(r.temp, "summary"))
	cmd.Env = append(cmd.Env, env...)
	out, err := cmd.CombinedOutput()
	require.NotNil(t, cmd.ProcessState, err)
	return string(out), cmd.ProcessState.ExitCode()
}
