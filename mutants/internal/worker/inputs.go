package worker

import (
	"path/filepath"
	"regexp"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/internal/tree"
)

// An Input is something outside the source that a test has looked at.
type Input struct {
	// Env says that Name is that of a variable. Otherwise it is a path: from
	// the base of the snapshot, or absolute if it lies outside.
	Env  bool
	Name string
	// Opened says that it is a file of the project, and was more than looked for.
	Opened bool
}

// fleeting matches the files of a process or a terminal, which the next run numbers anew.
var fleeting = regexp.MustCompile(`^/(proc|dev/pts)/\d+(/|$)`)

// inputs reads the log that go test keeps for its own cache.
func (w *Worker) inputs(log, dir string) (inputs []Input) {
	seen := map[string]bool{}
	for line := range strings.Lines(log) {
		action, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		if action != "getenv" && !filepath.IsAbs(name) {
			name = filepath.Join(dir, name)
		}
		if action == "chdir" {
			dir = name
		}
		if action == "#" || seen[action+name] {
			continue
		}
		seen[action+name] = true
		switch {
		case action == "getenv":
			inputs = append(inputs, Input{Env: true, Name: name})
		case tree.Within(w.copy.Dir, name):
			rel, _ := filepath.Rel(w.copy.Dir, name)
			inputs = append(inputs, Input{Name: rel, Opened: action == "open"})
		case action == "stat" && tree.Within(name, w.pool.scratch.Dir):
			// It is on the way to a temporary file, and others keep changing it.
		case !tree.Within(w.pool.scratch.Dir, name) && !fleeting.MatchString(name):
			inputs = append(inputs, Input{Name: name})
		}
	}
	return inputs
}
