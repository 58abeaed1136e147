package effects

import "go/token"

// A Resource is state that outlasts a test. It is a package-level variable of the project
// or of a library, or everything that any other package keeps.
type Resource struct {
	Variable token.Pos
	Package  string
}

// Process is the resource that every test uses. It stands for all state that the
// analysis cannot follow, such as goroutines that are still running.
var Process = Resource{}

// foreign stands for what other modules and the standard library may keep after a call.
var foreign = Resource{Package: "?"}

// otherModules stands for the state that other modules may share with each other. Unknown code of such a
// module may change it, and so may unknown code that a library calls. Each variable of a library is part of it.
var otherModules = Resource{Package: "other modules"}

// chance stands for all that may differ between two runs, such as the clock or the order of a map.
var chance = Resource{Package: "chance"}

// processors stands for the number of processors, which code may notice if it runs beside other code.
var processors = Resource{Package: "processors"}

// Progress stands for what changes as a test goes on, whatever the test does. That is the time, the other
// tests that have ended, and the numbers in the names of its subtests.
var Progress = Resource{Package: "progress"}

// Files stands for the file system. settings stands for what else the system keeps for
// the process, such as its environment and its working directory.
var Files, settings = Resource{Package: "os"}, Resource{Package: "syscall"}

// An access is what code does with a resource. Greater values are more likely to change it.
type access uint8

const (
	unknownAccess access = iota
	reads
	// passesData means that a map of plain values goes where the analysis cannot
	// follow. It is changed there only if some code changes maps of that type. It is also
	// used for other references that are unlikely to lead to a change.
	passesData
	// passesReference means the same of a pointer, slice, interface, function or channel.
	passesReference
	// passesAddress means that a variable's address is an argument of a function in the same package.
	passesAddress
	assigns
)

type accessSet map[Resource]access

func (set accessSet) add(r Resource, how access) { set[r] = max(set[r], how) }

// addUnknown records a use of code whose effects are unknown.
func (set accessSet) addUnknown(how access) {
	set.add(Process, how)
	set.add(foreign, passesData)
}

// addReachableFrom adds the variables in atInit if the set takes a reference from one
// of them. The code at init may have put its own functions or variables there, as
// when it fills a registry.
func (set accessSet) addReachableFrom(atInit accessSet) {
	linked := false
	for r, how := range set {
		linked = linked || r.Variable.IsValid() && how >= passesReference && atInit[r] != unknownAccess
	}
	for r, how := range atInit {
		if linked && r.Variable.IsValid() {
			set.add(r, how)
		}
	}
}
