package cache

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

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
	start    time.Time
	// common is the hash of what every verdict depends on.
	common string
	known  map[string]string
	// changedDuringRun is set if a file was edited after the workers copied it.
	// Its hash may then differ from that of the file that was tested.
	changedDuringRun bool
}

// runtimeEnv are the environment variables that the Go runtime and cgo read without calling package syscall.
var runtimeEnv = strings.Fields(`GODEBUG GOMAXPROCS GOGC GOMEMLIMIT GOTRACEBACK GORACE
	CGO_CFLAGS CGO_CPPFLAGS CGO_CXXFLAGS CGO_LDFLAGS`)

func newHasher(c Config) (*hasher, error) {
	h := &hasher{Config: c, snapshot: c.Pool.Snapshot(), start: time.Now(), known: map[string]string{}}
	tool, err := toolID()
	if err != nil {
		return nil, err
	}
	project := c.Pool.Project
	parts := []string{tool, string(mustMarshal(c.Settings)), strconv.Itoa(os.Geteuid())}
	for _, name := range slices.Sorted(maps.Keys(project.Env)) {
		// These are paths, which differ between checkouts that can share verdicts.
		if name != "GOMOD" && name != "GOWORK" && name != "GOCACHE" && name != "GOROOT" {
			parts = append(parts, project.Env[name])
		}
	}
	for _, name := range runtimeEnv {
		parts = append(parts, h.variable(name))
	}
	if project.Env["GOWORK"] != "" && project.Env["GOWORK"] != "off" {
		parts = append(parts, h.file(h.snapshot.Rel(filepath.Join(project.Root, filepath.Base(project.Env["GOWORK"])))))
	}
	h.common = hash(parts...)
	return h, nil
}

// toolID returns a hash that differs for each build of this program. It reads only
// the start of the executable, where the go command puts the build ID.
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

// once returns the result of the first call of compute for key.
func (h *hasher) once(key string, compute func() string) string {
	if _, ok := h.known[key]; !ok {
		h.known[key] = compute()
	}
	return h.known[key]
}

// ignoredEnv are the environment variables that a worker sets for itself, and
// those that a shell changes from one command to the next.
var ignoredEnv = strings.Fields("TMPDIR GOTMPDIR TMP TEMP PWD MUTATE_WORKER GOCACHEPROG OLDPWD SHLVL _")

// variable hashes an environment variable. The value is never stored, because it may be a secret.
func (h *hasher) variable(name string) string {
	if value, set := os.LookupEnv(name); set && !slices.Contains(ignoredEnv, name) {
		return hash(name, value)
	}
	return ""
}

// allEnv hashes every environment variable.
func (h *hasher) allEnv() string {
	return h.once("all env", func() string {
		return hash(slices.DeleteFunc(slices.Sorted(slices.Values(os.Environ())), func(entry string) bool {
			name, _, _ := strings.Cut(entry, "=")
			return slices.Contains(ignoredEnv, name)
		})...)
	})
}
