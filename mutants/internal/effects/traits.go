package effects

// Traits are what a suite's source shows that it may do.
type Traits struct {
	// Spawns says that it may start a program, which may be built from packages
	// that it does not import.
	Spawns bool
	// Shares says that it may use a port, a database or a file that another run
	// of it uses too.
	Shares bool
	// ReadsDeadline says that it may ask when go test's time runs out.
	ReadsDeadline bool
	// ReadsVerbose says that it may behave otherwise under -v.
	ReadsVerbose bool
}

func (t *Traits) add(other Traits) {
	t.Spawns = t.Spawns || other.Spawns
	t.Shares = t.Shares || other.Shares
	t.ReadsDeadline = t.ReadsDeadline || other.ReadsDeadline
	t.ReadsVerbose = t.ReadsVerbose || other.ReadsVerbose
}

// sharing has, by package, how the names begin that reach outside a process.
var sharing = map[string][]string{
	"os":                    {"Create", "OpenFile", "OpenRoot", "WriteFile", "Mkdir", "Remove", "Rename", "Symlink", "Link"},
	"io/ioutil":             {"WriteFile"},
	"net":                   {"Listen", "Dial"},
	"crypto/tls":            {"Listen", "Dial"},
	"net/http":              {"Listen", "Server", "Get", "Post", "Head", "Client", "DefaultClient"},
	"database/sql":          {"Open"},
	"syscall":               {""},
	"golang.org/x/sys/unix": {""},
}

var spawning = map[string][]string{
	"os":                    {"StartProcess"},
	"os/exec":               {"Command", "Cmd"},
	"syscall":               {"Exec", "ForkExec", "StartProcess"},
	"golang.org/x/sys/unix": {"Exec"},
}

func (f *file) readTraits() (t Traits) {
	for path, name := range f.imports().selected(f.Syntax) {
		t.add(Traits{
			Spawns:        begins(name, spawning[path]),
			Shares:        begins(name, sharing[path]),
			ReadsDeadline: name == "Deadline" && f.IsTest(),
			ReadsVerbose:  path == "testing" && name == "Verbose",
		})
	}
	return t
}
