package evidence_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/redhanded-go/redhanded/mutants"
	"github.com/redhanded-go/redhanded/mutants/evidence"
)

func ExampleGather() {
	dir, err := os.MkdirTemp("", "age")
	must(err)
	defer os.RemoveAll(dir)
	write(dir, "go.mod", "module example.com/age")
	write(dir, "age.go", "package age; func Adult(age int) bool { return age > 18 }")
	commit(dir)

	// The fix and its test need not be committed.
	write(dir, "age.go", "package age; func Adult(age int) bool { return age >= 18 }")
	write(dir, "age_test.go", `package age; import "testing"; func TestEighteen(t *testing.T) { if !Adult(18) { t.Fail() } }`)

	proof, err := evidence.Gather(context.Background(), evidence.Options{
		Run:        mutants.Options{Dir: dir, Since: "HEAD", Only: mutants.Named, NoCache: true},
		RequireRed: true, RequireReverts: true,
	})
	must(err)
	fmt.Println(proof.Decision.Ruling)
	for _, test := range proof.NewTests {
		fmt.Println(test.Name, "on the base:", test.OnBase)
	}
	for _, o := range proof.Mutants.Outcomes {
		fmt.Println(o.Operator, "to", o.After, "is", o.Status)
	}
	// Output:
	// passed
	// TestEighteen on the base: fail
	// revert to return age > 18 is Killed
}

func must(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func write(dir, name, text string) { must(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644)) }

func commit(dir string) {
	for _, args := range [][]string{{"init"}, {"add", "."}, {"-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "-m", "base"}} {
		git := exec.Command("git", args...)
		git.Dir, git.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
		must(git.Run())
	}
}
