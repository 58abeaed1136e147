package platform_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"

	"github.com/redhanded-go/redhanded/internal/proc"
	"github.com/redhanded-go/redhanded/mutants"
)

// Each run of this module's test leaves a child, which has the output, a file of the
// copy and the test binary open. The test also changes that file, so it has to be restored.
const module = `
-- go.mod --
module example.com/m

go 1.20
-- data.txt --
data
-- a.go --
package a

import "time"

func Caught(n int) bool { return n > 1 }
func Missed(n int) bool { return n > 2 }

func Spins(n uint) {
	for n > 0 {
		n /= 2
	}
}

func Sleeps(n int) {
	if n > 3 {
		time.Sleep(time.Hour)
	}
}
-- a_test.go --
package a

import (
	"os"
	"os/exec"
	"strconv"
	"testing"
	"time"
)

func TestMain(m *testing.M) {
	if len(os.Args) == 1 {
		time.Sleep(10 * time.Minute)
	}
	m.Run()
}

func TestAll(t *testing.T) {
	if text, _ := os.ReadFile("data.txt"); string(text) != "data\r\n" {
		t.Fatalf("data.txt has %q", text)
	}
	data, _ := os.Create("data.txt")
	child := exec.Command(os.Args[0])
	child.Stdout, child.Stderr = os.Stdout, data
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	os.Mkdir(os.Getenv("CHILDREN")+"/"+strconv.Itoa(child.Process.Pid), 0o700)

	if Caught(1) {
		t.Error("caught")
	}
	Missed(2)
	Spins(4)
	Sleeps(3)
}
`

func TestMutateEndsEndlessMutantsAndChildren(t *testing.T) {
	if testing.Short() {
		t.Skip("skipped running mutate: -short")
	}
	dir, children := filepath.Join(t.TempDir(), "my module é"), t.TempDir()
	require.NoError(t, os.Mkdir(dir, 0o700))
	for _, f := range txtar.Parse([]byte(module)).Files {
		text := strings.ReplaceAll(string(f.Data), "\n", "\r\n")
		require.NoError(t, os.WriteFile(filepath.Join(dir, f.Name), []byte(text), 0o600))
	}
	t.Setenv("CHILDREN", children)
	other := bystander(t)

	result, err := mutants.Run(t.Context(), mutants.Options{Dir: dir, Operators: []string{"boundary"}, Jobs: 2, NoCache: true})
	require.NoError(t, err)
	var verdicts []string
	for _, o := range result.Outcomes {
		verdicts = append(verdicts, fmt.Sprint(o.Func, " ", o.Status))
	}
	assert.Equal(t, []string{"Caught Killed", "Missed Survived", "Spins Timeout", "Sleeps Timeout"}, verdicts)

	started, err := os.ReadDir(children)
	require.NoError(t, err)
	assert.Greater(t, len(started), len(verdicts))
	for _, entry := range started {
		pid, _ := strconv.Atoi(entry.Name())
		s, err := proc.ReadStat(pid)
		assert.False(t, err == nil && !s.Dead() && strings.HasPrefix(s.Command, "m.test"), "child %d is alive", pid)
	}
	assert.True(t, alive(other))
}
