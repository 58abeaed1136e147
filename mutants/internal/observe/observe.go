// Package observe makes a test binary log the files, environment variables, sockets
// and programs that it uses.
//
// The log that go test keeps for its own cache is not enough. It begins with
// m.Run, loses its last lines in a crash, and does not tell reading from
// writing. So this package gives the go command a copy of package syscall with
// a few calls added, which lead to the code in directory rt.
//
// The added calls leave the export data of syscall exactly as it was. The go
// command therefore compiles only the direct importers of syscall again, once
// for each build cache, and finds all other packages in the cache.
package observe

import (
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/internal/platform"
	"github.com/redhanded-go/redhanded/mutants/internal/gocache"
)

// A Toolchain describes the go command that builds the test binaries.
type Toolchain struct {
	// Env has GOROOT, GOCACHE, GOOS and GOARCH, as go env prints them.
	Env map[string]string
	// Overlay and Trimpath are set if the user passes the flag of that name.
	Overlay, Trimpath bool
}

// Hooks say how to run the go command so that the test binaries that it builds can log.
type Hooks struct {
	Go    string   // the command
	Flags []string // to follow the user's build flags
	Env   []string
	// TestEnv is to be added to the environment of the test binaries.
	TestEnv []string
}

// Install prepares hooks for a toolchain. It keeps its temporary files in the
// directory dir. The error is [errors.ErrUnsupported] if the platform has no hooks.
func Install(tc Toolchain, dir string) (*Hooks, error) {
	goroot, arch := tc.Env["GOROOT"], tc.Env["GOARCH"]
	if platform.Name != "linux" || tc.Env["GOOS"] != "linux" || arch != "amd64" && arch != "arm64" {
		return nil, errors.ErrUnsupported
	}
	files, err := hookedFiles(goroot)
	if err != nil {
		return nil, err
	}
	// The go command takes only one overlay, and none for a toolchain in the module cache.
	if tc.Overlay || strings.HasPrefix(filepath.Base(goroot), "toolchain@") {
		root := filepath.Join(dir, "goroot")
		return &Hooks{
			Go:      filepath.Join(goroot, "bin", "go"),
			Env:     []string{"GOROOT=" + root},
			TestEnv: []string{"GOROOT=" + goroot},
		}, linkTree(goroot, root, files)
	}
	flags, err := overlayFlags(tc, filepath.Join(dir, "observe.json"), files)
	return &Hooks{Go: "go", Flags: flags}, err
}

// A hook is a call that is added to package syscall. It goes at the end of an
// existing line, so that no position in the file changes. It passes a parameter
// s as s+"", so that the escape analysis of the parameter does not change either.
type hook struct{ file, line, call string }

var hooks = []hook{
	{"env_unix.go", "func Getenv(key string) (value string, found bool) {", `observeEnv("getenv", key+"")`},
	{"env_unix.go", "func Environ() []string {", `observeEnv("environ", "")`},
	{"exec_unix.go", "attr = &zeroProcAttr\n\t}", `; observeStart(attr.Dir+"", argv0+"")`},
	{"exec_unix.go", "func Exec(argv0 string, argv []string, envv []string) (err error) {",
		`observeStart("", argv0+"")`},
	{"syscall_linux.go", "r1, r2, err = RawSyscall6(trap, a1, a2, a3, 0, 0, 0)\n\truntime_exitsyscall()",
		"; observeSyscall(trap, a1, a2, a3, 0, r1, err)"},
	{"syscall_linux.go", "r1, r2, err = RawSyscall6(trap, a1, a2, a3, a4, a5, a6)\n\truntime_exitsyscall()",
		"; observeSyscall(trap, a1, a2, a3, a4, r1, err)"},
}

// declarations are appended to syscall_linux.go. A function with a body would
// change the numbers of the symbols in the export data.
const declarations = `
//go:linkname observeEnv testing/internal/testdeps.ObserveEnv
//go:noescape
func observeEnv(op, name string)

//go:linkname observeStart testing/internal/testdeps.ObserveStart
//go:noescape
func observeStart(dir, program string)

//go:linkname observeSyscall testing/internal/testdeps.ObserveSyscall
func observeSyscall(trap, a1, a2, a3, a4, result uintptr, errno Errno)
`

//go:embed rt/*.go
var rt embed.FS

// hookedFiles returns the files that are new or changed in GOROOT, by their paths in it.
func hookedFiles(goroot string) (map[string]string, error) {
	files := map[string]string{}
	for _, h := range hooks {
		name := "src/syscall/" + h.file
		if files[name] == "" {
			data, err := os.ReadFile(filepath.Join(goroot, name))
			if err != nil {
				return nil, err
			}
			files[name] = string(data)
		}
		if strings.Count(files[name], h.line+"\n") != 1 {
			return nil, fmt.Errorf("%s is not as in the versions of Go that mutate knows", filepath.Join(goroot, name))
		}
		files[name] = strings.Replace(files[name], h.line+"\n", h.line+h.call+"\n", 1)
	}
	files["src/syscall/syscall_linux.go"] += declarations

	names, _ := fs.Glob(rt, "rt/*.go") // the pattern is valid
	for _, name := range names {
		data, _ := rt.ReadFile(name) // Glob has found it
		text := strings.Replace(string(data), "package rt\n", "package testdeps\n", 1)
		files["src/testing/internal/testdeps/observe_"+path.Base(name)] = text
	}
	return files, nil
}

// overlayFlags writes an overlay file at the given path, and returns the build flags that apply it.
func overlayFlags(tc Toolchain, path string, files map[string]string) ([]string, error) {
	overlay := struct{ Replace map[string]string }{map[string]string{}}
	var renames []string
	for _, name := range slices.Sorted(maps.Keys(files)) {
		// The path becomes part of a compiler flag, and so of the build cache's key. It must be the same in each run.
		stored, err := gocache.Keep(tc.Env["GOCACHE"], []byte(files[name]))
		if err != nil {
			return nil, err
		}
		overlay.Replace[filepath.Join(tc.Env["GOROOT"], name)] = stored
		if strings.HasPrefix(name, "src/syscall/") {
			renames = append(renames, stored+"=>$GOROOT/"+name)
		}
	}
	flags := []string{"-overlay=" + path}
	if !tc.Trimpath {
		// The export data names the source files, and the compiler abbreviates
		// GOROOT in those names unless a file comes from an overlay.
		flags = append(flags, `-gcflags=syscall="-trimpath=`+strings.Join(renames, ";")+`"`)
	}
	data, _ := json.Marshal(overlay) // it holds only strings
	return flags, os.WriteFile(path, data, 0o600)
}

// linkTree creates the directory named to, and writes files into it. For
// everything else in the directory named from, it adds a symbolic link.
func linkTree(from, to string, files map[string]string) error {
	entries, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	if err := os.Mkdir(to, 0o700); err != nil {
		return err
	}
	below := map[string]map[string]string{}
	for name, text := range files {
		switch dir, rest, ok := strings.Cut(name, "/"); {
		case !ok:
			err = errors.Join(err, os.WriteFile(filepath.Join(to, name), []byte(text), 0o600))
		case below[dir] == nil:
			below[dir] = map[string]string{rest: text}
		default:
			below[dir][rest] = text
		}
	}
	for _, entry := range entries {
		name := entry.Name()
		if below[name] != nil {
			err = errors.Join(err, linkTree(filepath.Join(from, name), filepath.Join(to, name), below[name]))
		} else if files[name] == "" {
			err = errors.Join(err, os.Symlink(filepath.Join(from, name), filepath.Join(to, name)))
		}
	}
	return err
}
