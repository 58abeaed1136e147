package worker

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/tools/go/packages"

	"github.com/redhanded-go/redhanded/mutants/internal/observe"
	"github.com/redhanded-go/redhanded/mutants/internal/tree"
)

// Accesses are what one run of a test binary used, from before the first
// package was initialized until the process ended.
type Accesses struct {
	Inputs []Input
	// Written has the absolute paths, outside the worker's copy and temporary
	// directory, that the run changed or tried to change. If the run started a
	// program, it also has the files that the run used and that changed meanwhile.
	Written []string
	// Spawned is set if the run started another program.
	Spawned bool
	// BindsPort is set if the run bound a socket to a fixed port or abstract name.
	BindsPort bool
	// Listeners is the number of addresses on which the run has listened.
	Listeners int
	// DialsOut is set if the run may have connected or sent to a socket that is not its
	// own, or has listened on an address that a network of its own would lack.
	// Neither a refused connection nor the lookup of a name counts.
	DialsOut bool
	// LooksUpNames is set if the run may have asked a name server.
	LooksUpNames bool
	// Unobserved is set if the run may have done more than the other fields
	// show. The binary has C code, or it could not be made to log.
	Unobserved bool
	// UsesNoFile is set if the run was seen to use no stored file, socket or other program.
	UsesNoFile bool
}

// Shares reports whether the run may have used something that other runs use too.
func (a Accesses) Shares() bool { return a.BindsPort || a.SharesMoreThanPorts() }

// SharesMoreThanPorts is like [Accesses.Shares], but ignores listening on fixed ports.
func (a Accesses) SharesMoreThanPorts() bool {
	return a.Unobserved || a.Spawned || a.DialsOut || len(a.Written) > 0
}

// FitsPrivateNetwork reports whether the run has used nothing that a network of its own
// would lack, and has shared at most ports.
func (a Accesses) FitsPrivateNetwork() bool { return !a.LooksUpNames && !a.SharesMoreThanPorts() }

// ReadsIndex reports whether the run may have read [IndexVar].
func (a Accesses) ReadsIndex() bool {
	return slices.ContainsFunc(a.Inputs, func(in Input) bool { return in.Env && (in.Any || in.Name == IndexVar) })
}

// ReadsKernel reports whether the run read a device or a setting of the kernel.
func (a Accesses) ReadsKernel() bool {
	return slices.ContainsFunc(a.Inputs, func(in Input) bool { return !in.Env && isKernelPath(in.Name) })
}

// An Input is a file or an environment variable that a test read.
type Input struct {
	// Env is set if Name is that of an environment variable. Otherwise Name is a
	// path: relative to the base of the snapshot, or absolute if it is outside.
	Env  bool
	Name string
	// Opened is set if the test opened the file, and did not only read its attributes.
	Opened bool
	// Any is set, and Name is empty, if the test may have read any file or, with Env, any variable.
	Any bool
}

// A testLog is the file in which one run of a test binary logs its accesses.
type testLog struct {
	path string
	// flags are for the test binary. Without hooks they ask for the log of go test.
	flags []string
	// start is by the file system's clock, which is coarser than the process's.
	start time.Time
}

// startLog makes the next run of a test binary write a log. The caller must remove the file.
func (w *Worker) startLog(binary string) (*testLog, error) {
	log := &testLog{path: observe.LogPath(binary)}
	if w.pool.hooks() == nil {
		log.flags = []string{"-test.testlogfile=" + log.path}
	}
	if err := os.WriteFile(log.path, nil, 0o600); err != nil {
		return nil, fmt.Errorf("creating the log of a test: %w", err)
	}
	info, err := os.Stat(log.path)
	if err != nil {
		return nil, err
	}
	log.start = info.ModTime()
	return log, nil
}

// readLog returns the accesses of a run that started in dir, and whose binary links deps.
func (w *Worker) readLog(log *testLog, dir string, deps []*packages.Package) Accesses {
	data, _ := os.ReadFile(log.path) // a process that could not write its log deletes it
	events, complete := observe.Parse(string(data), dir)
	a := w.accesses(events)
	a.Unobserved = !complete || slices.ContainsFunc(deps, w.pool.usesCgo)
	if a.Spawned || a.Unobserved {
		a.Written = append(a.Written, changedSince(log.start, a.Inputs)...)
		a.Inputs = append(a.Inputs, Input{Any: true}, Input{Env: true, Any: true})
	}
	a.UsesNoFile = !a.Shares() && !slices.ContainsFunc(events, func(e observe.Event) bool {
		isEnv := e.Op == observe.Getenv || e.Op == observe.Environ
		return !isEnv && !isKernelPath(e.Name) && !tree.Within(w.control(), e.Name)
	})
	slices.Sort(a.Written)
	a.Written = slices.Compact(a.Written)
	return a
}

// changedSince returns the files outside the project, among inputs, that were modified at or after start.
func changedSince(start time.Time, inputs []Input) (paths []string) {
	for _, in := range inputs {
		if in.Env || !filepath.IsAbs(in.Name) || isKernelPath(in.Name) {
			continue
		}
		if info, err := os.Stat(in.Name); err == nil && info.Mode().IsRegular() && !info.ModTime().Before(start) {
			paths = append(paths, in.Name)
		}
	}
	return paths
}

// perProcessPath matches the files of a process or a terminal, which have other numbers in the next run.
var perProcessPath = regexp.MustCompile(`^/(proc|dev/pts)/\d+(/|$)`)

// isKernelPath reports whether a path names a device or a setting of the kernel, and not stored data.
func isKernelPath(path string) bool {
	return tree.Within("/proc", path) || tree.Within("/sys", path) ||
		tree.Within("/dev", path) && !tree.Within("/dev/shm", path)
}

// accesses sorts events into the fields of Accesses. It omits the paths that belong to this run alone.
func (w *Worker) accesses(events []observe.Event) (a Accesses) {
	truncated, listens, refused := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, e := range events { // A client may try to connect before its server listens.
		if e.Op == observe.Listen && e.Name != "" {
			listens[e.Name] = true
		} else if e.Op == observe.Refused {
			refused[e.Name] = true
		}
	}
	a.Listeners = len(listens)
	for _, e := range events {
		inCopy := tree.Within(w.copy.Dir, e.Name)
		a.Spawned = a.Spawned || e.Op == observe.Exec
		switch {
		case e.Op == observe.Getenv:
			a.Inputs = append(a.Inputs, Input{Env: true, Name: e.Name})
		case e.Op == observe.Environ || strings.HasPrefix(e.Name, "/proc/") && filepath.Base(e.Name) == "environ":
			a.Inputs = append(a.Inputs, Input{Env: true, Any: true})
		case e.Op == observe.Bind:
			a.BindsPort = true
		case e.Op == observe.Listen:
			a.DialsOut = a.DialsOut || e.Name == ""
		case e.Op == observe.Dial:
			ownFile := filepath.IsAbs(e.Name) && (inCopy || w.isTemporary(e.Name))
			a.DialsOut = a.DialsOut || !listens[e.Name] && !ownFile
		case e.Op == observe.Attempt:
			a.DialsOut = a.DialsOut || !listens[e.Name] && !refused[e.Name]
		case e.Op == observe.Lookup:
			a.LooksUpNames = true
		case e.Op == observe.Refused:
		case e.Name == "" || !inCopy && w.isTemporary(e.Name) || perProcessPath.MatchString(e.Name):
		case e.Op == observe.Write || e.Op == observe.Truncate:
			truncated[e.Name] = truncated[e.Name] || e.Op == observe.Truncate
			if !inCopy && !isKernelPath(e.Name) {
				a.Written = append(a.Written, e.Name)
			}
		case truncated[e.Name]:
			// The run reads only what it wrote itself.
		default:
			in := Input{Name: e.Name, Opened: e.Op == observe.Open || e.Op == observe.Exec}
			if inCopy {
				in.Name, _ = filepath.Rel(w.copy.Dir, e.Name)
			}
			a.Inputs = append(a.Inputs, in)
		}
	}
	return a
}
