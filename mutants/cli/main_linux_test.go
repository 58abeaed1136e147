package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/modtest"
)

// When it is started under this name, the test binary is the program of ExampleMain.
const teamProgram = "team-mutate"

func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == teamProgram {
		ExampleMain()
	}
	m.Run()
}

// shellIn returns a function that runs a shell command in dir, with the team's program on PATH.
func shellIn(t *testing.T, dir string) func(command string) string {
	self, err := os.Executable()
	require.NoError(t, err)
	bin := t.TempDir()
	require.NoError(t, os.Symlink(self, filepath.Join(bin, teamProgram)))
	return func(command string) string {
		t.Helper()
		cmd := exec.Command("sh", "-ec", command)
		cmd.Dir = dir
		cmd.Env = append(os.Environ(), "PATH="+bin+":"+os.Getenv("PATH"), "GITHUB_ACTIONS=", "GIT_CONFIG_GLOBAL="+os.DevNull)
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s\n%s", command, out)
		return string(out)
	}
}

func TestATeamsOperatorWorksInEveryCommand(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs whole commands")
	}
	dir := modtest.New(t, `
-- price_test.go --
package m

import "testing"

func TestCurrency(t *testing.T) {
	if len(Currency()) != 3 {
		t.Fail()
	}
}
-- price.go --
package m

func Currency() string { return "GBP" }
`)
	shell := shellIn(t, dir)
	shell("git init -q; git add .; git -c user.name=a -c user.email=a@example.com commit -qm base; sed -i s/GBP/EUR/ price.go")

	listed := regexp.MustCompile(`(\w{12}) +price.go:3 +wrong-currency`).FindStringSubmatch(shell("team-mutate list"))
	require.NotNil(t, listed)
	id := listed[1]
	const change = `func Currency() string { return "USD" }`
	run := shell("team-mutate run --no-cache --operators wrong-currency")
	assert.Contains(t, run, change)
	assert.Contains(t, run, "try one: team-mutate exec "+id)
	assert.Contains(t, shell("team-mutate show "+id), change)
	assert.Contains(t, shell("team-mutate exec "+id+" -- cat price.go"), change)
	assert.Contains(t, shell("team-mutate evidence --no-cache --operators wrong-currency --base HEAD"), id)
}

func TestTheTutorialShowsWhatARunPrints(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs whole commands")
	}
	tutorial, err := os.ReadFile("../../docs/tutorial.md")
	require.NoError(t, err)
	out := shellIn(t, "../../examples/fee")("team-mutate run --no-cache 2> /dev/null")
	findings, _, found := strings.Cut(out, "%)")
	require.True(t, found, out)
	assert.Contains(t, string(tutorial), "$ mutate run\n"+findings)
}
