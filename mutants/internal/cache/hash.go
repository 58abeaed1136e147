package cache

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/internal/tree"
)

func hash(parts ...string) string {
	var data []byte
	for _, part := range parts {
		data = append(binary.AppendUvarint(data, uint64(len(part))), part...)
	}
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:16])
}

// A hasher hashes files, packages and environment variables as they are in
// this run. It computes each hash once.
type hasher struct {
	Config
	snapshot *tree.Snapshot
	names    []string
	// common is the hash of what every verdict depends on.
	common string
	known  map[string]string
	// changedDuringRun is set if a file was edited after the workers copied it.
	// Its hash may then differ from that of the file that was tested.
	changedDuringRun bool
}

func newHasher(c Config) (*hasher, error) {
	snapshot := c.Pool.Snapshot()
	h := &hasher{Config: c, snapshot: snapshot, names: snapshot.Names(), known: map[string]string{}}
	tool, err := toolID()
	if err != nil {
		return nil, err
	}
	project := c.Pool.Project
	parts := []string{tool, string(mustMarshal(c.Settings)), strconv.Itoa(os.Geteuid())}
	for _, name := range slices.Sorted(maps.Keys(project.Env)) {
		if name != "GOMOD" && name != "GOWORK" && name != "GOCACHE" && name != "GOROOT" {
			parts = append(parts, project.Env[name])
		}
	}
	// The run time and cgo read these themselves, where no log sees it.
	for _, name := range strings.Fields("GODEBUG GOMAXPROCS GOGC GOMEMLIMIT GOTRACEBACK GORACE TZ ZONEINFO CGO_CFLAGS CGO_CPPFLAGS CGO_CXXFLAGS CGO_LDFLAGS") {
		parts = append(parts, h.variable(name))
	}
	if project.Env["GOWORK"] != "" && project.Env["GOWORK"] != "off" {
		parts = append(parts, h.file(h.snapshot.Rel(filepath.Join(project.Root, filepath.Base(project.Env["GOWORK"])))))
	}
	h.common = hash(parts...)
	return h, nil
}

// toolID tells this program from any other build of it, without reading all of
// it: the go command puts a hash of the content into the first pages.
func toolID() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	f, err := os.Open(self)
	if err != nil {
		return "", err
	}
	defer f.Close()
	head, err := io.ReadAll(io.LimitReader(f, 64<<10))
	return hash(string(head)), err
}

func (h *hasher) once(key string, compute func() string) string {
	if _, ok := h.known[key]; !ok {
		h.known[key] = compute()
	}
	return h.known[key]
}

func (h *hasher) text(name, text string) string {
	return h.once("text "+name, func() string { return hash(name, text) })
}

// private are the variables that a worker sets for itself, and those in which
// a shell keeps what no test can mean to depend on.
var private = []string{"TMPDIR", "GOTMPDIR", "TMP", "TEMP", "PWD", "MUTATE_WORKER", "GOCACHEPROG", "OLDPWD", "SHLVL", "_"}

// variable gives only a hash, since a value may be a secret.
func (h *hasher) variable(name string) string {
	if value, set := os.LookupEnv(name); set && !slices.Contains(private, name) {
		return hash(name, value)
	}
	return ""
}

// file hashes what a test sees at a path from the snapshot's base, or at an
// absolute one. Outside the project it goes by size and time.
func (h *hasher) file(name string) string {
	return h.once("file "+name, func() string {
		path, outside := name, filepath.IsAbs(name)
		if !outside {
			path = filepath.Join(h.snapshot.Base, name)
			link, _ := os.Lstat(path)
			h.changedDuringRun = h.changedDuringRun || h.snapshot.Changed(name, link)
		}
		info, err := os.Stat(path)
		switch {
		case err != nil:
			return "none"
		case outside && (!info.Mode().IsRegular() || strings.HasPrefix(name, "/proc/") || strings.HasPrefix(name, "/sys/")) && !info.IsDir():
			return info.Mode().Type().String() // its time tells nothing
		case info.IsDir() && outside && strings.HasPrefix(name, "/proc"):
			return info.Mode().Type().String()
		case info.IsDir():
			entries, _ := os.ReadDir(path)
			var names []string
			for _, entry := range entries {
				names = append(names, entry.Name()+entry.Type().String())
			}
			return hash(names...)
		case outside || !info.Mode().IsRegular():
			return hash(strconv.FormatInt(info.Size(), 10), info.ModTime().UTC().String())
		}
		return hashFile(path, info.Mode())
	})
}

func hashFile(path string, mode fs.FileMode) string {
	f, err := os.Open(path)
	if err != nil {
		return "unreadable"
	}
	defer f.Close()
	digest := sha256.New()
	if _, err := io.Copy(digest, f); err != nil {
		return "unreadable"
	}
	return fmt.Sprintf("%x %v", digest.Sum(nil)[:16], mode.Perm())
}

// below returns the snapshot's paths that begin with name.
func (h *hasher) below(name string) []string {
	rest := h.names[sort.SearchStrings(h.names, name):]
	return rest[:sort.Search(len(rest), func(i int) bool { return !strings.HasPrefix(rest[i], name) })]
}

// folder hashes a file, or a folder and all in it, through links too.
func (h *hasher) tree(name string) string {
	return h.once("tree "+name, func() string {
		h.known["tree "+name] = "cycle"
		parts := []string{h.file(name)}
		for _, inner := range h.below(name) {
			if !tree.Within(name, inner) {
				continue
			}
			parts = append(parts, inner, h.file(inner))
			path := filepath.Join(h.snapshot.Base, inner)
			if info, err := os.Lstat(path); err == nil && info.Mode()&fs.ModeSymlink != 0 {
				if target, err := filepath.EvalSymlinks(path); err == nil && h.snapshot.Holds(target) {
					parts = append(parts, h.tree(h.snapshot.Rel(target)))
				}
			}
		}
		return hash(parts...)
	})
}

// everything is for a test that starts a program, of which no log tells what it
// reads: every file, but for git's and mutate's own, and each variable that the
// source names.
func (h *hasher) allFiles() string {
	return h.once("everything", func() string {
		parts := []string{h.variable("PATH")}
		for _, name := range h.names {
			path := filepath.Join(h.snapshot.Base, name)
			if info, err := os.Stat(path); err == nil && !info.IsDir() && !slices.Contains(strings.Split(filepath.ToSlash(name), "/"), ".git") && !h.isOutput(path) {
				parts = append(parts, name, h.file(name), h.variablesIn(path, info.Size()))
			}
		}
		return hash(parts...)
	})
}

func (h *hasher) isOutput(path string) bool {
	return slices.ContainsFunc(h.Outputs, func(output string) bool { return tree.Within(output, path) })
}

var variableName = regexp.MustCompile(`"([A-Z][A-Z0-9_]+)"|\$\{?([A-Z][A-Z0-9_]+)`)

// variablesIn hashes the variables that a program or script seems to read.
func (h *hasher) variablesIn(path string, size int64) string {
	if ext := filepath.Ext(path); size > 1<<20 || !slices.Contains([]string{".go", ".sh", ".bash", ".py", ".txtar", ".txt", ""}, ext) {
		return ""
	}
	data, _ := os.ReadFile(path)
	var parts []string
	for _, m := range variableName.FindAllSubmatch(data, -1) {
		parts = append(parts, h.variable(string(m[1])+string(m[2])))
	}
	return hash(parts...)
}
