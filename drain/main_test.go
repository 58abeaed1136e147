package drain

import (
	"os"
	"path/filepath"
	"testing"

	"go.uber.org/goleak"
)

// programs holds the functions that the test binary runs when it is started
// under another name.
var programs = map[string]func(args []string) (status int){}

func TestMain(m *testing.M) {
	Init()
	if program, ok := programs[filepath.Base(os.Args[0])]; ok {
		os.Exit(program(os.Args[1:]))
	}
	goleak.VerifyTestMain(m)
}
