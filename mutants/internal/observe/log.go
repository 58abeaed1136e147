package observe

import (
	"path/filepath"
	"slices"
	"strings"
)

// LogPath returns the path of a test binary's log. A binary that was built with
// [Hooks] appends to that file if it exists when the process starts.
func LogPath(binary string) string { return binary + ".log" }

// An Op is a kind of [Event].
type Op string

// The first four are also in the log of go test.
const (
	Getenv   Op = "getenv"   // read an environment variable
	Stat     Op = "stat"     // read the attributes of a file, or found it missing
	Open     Op = "open"     // opened a file or directory for reading, or tried to
	Chdir    Op = "chdir"    // changed the working directory
	Write    Op = "write"    // created, changed or removed a file, or tried to
	Truncate Op = "truncate" // opened a file and discarded what it held
	Exec     Op = "exec"     // started a program, or tried to
	Environ  Op = "environ"  // listed the environment
	Bind     Op = "bind"     // bound a socket to a fixed port or abstract name, or tried to
	Listen   Op = "listen"   // gave a socket an address
	Dial     Op = "dial"     // connected or sent to an address, or may have
	Attempt  Op = "attempt"  // began to connect to a loopback port; Dial or Refused usually follows
	Refused  Op = "refused"  // tried to connect to an address, and found no socket there
	Lookup   Op = "lookup"   // connected to the port of a name server
	Unknown  Op = "unknown"  // used a name that the log cannot hold
)

// An Event is something that a test binary did.
type Event struct {
	Op Op
	// Name is the name of an environment variable, a clean absolute path, or a port
	// of the loopback interface, such as ":08080". It is empty for Environ, Bind,
	// Lookup and Unknown, and for any other address.
	Name string
}

// Parse returns the distinct events of a log in the order in which they first
// happened, and whether the log covers the process from start to end. It also
// reads the log of go test, which never does. The process started in dir.
func Parse(log, dir string) (events []Event, complete bool) {
	complete = strings.HasPrefix(log, "# observed\n")
	seen := map[Event]bool{}
	for line := range strings.Lines(log) {
		op, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		e := Event{Op(op), name}
		switch {
		case op == "#":
			continue
		case e.Op == Unknown:
			complete = false
		case slices.Contains([]Op{Listen, Dial, Attempt, Refused}, e.Op) && strings.HasPrefix(name, ":"):
		case e.Op != Getenv && filepath.IsAbs(name):
			e.Name = filepath.Clean(name)
		case e.Op != Getenv && name != "":
			e.Name = filepath.Join(dir, name)
		}
		if e.Op == Chdir {
			dir = e.Name
		}
		if !seen[e] {
			seen[e] = true
			events = append(events, e)
		}
	}
	return events, complete
}
