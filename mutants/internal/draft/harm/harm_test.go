package harm

import (
	"go/ast"
	"go/types"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/modtest"
)

// Each exported function ends its first line with the harm that is expected, or with "harmless". Nothing here is run.
const module = `
-- go.mod --
module example.com/m

go 1.24

require (
	example.com/calm v0.0.0
	example.com/wild v0.0.0
)

replace example.com/calm => ./calm
replace example.com/wild => ./wild
-- calm/go.mod --
module example.com/calm
-- calm/calm.go --
package calm

import "strings"

func Upper(s string) string { return strings.ToUpper(s) }
func Apply(x interface{ Wipe() }) { x.Wipe() }
-- wild/go.mod --
module example.com/wild
-- wild/wild.go --
package wild

import system "os"

func Upper(s string) string { system.Remove(s); return s }
-- calm/hook/hook.go --
package hook

var kept func(string) error

func Register(f func(string) error) { kept = f }
func Run(s string) { kept(s) }
-- sub/sub.go --
package sub

import "os"

func Tidy(path string) { os.Remove(path) }
-- m.go --
package m

import (
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"sync"
	"time"

	"example.com/calm"
	"example.com/calm/hook"
	"example.com/m/sub"
	"example.com/wild"
)

func Plain(s string) string { return filepath.Base(strings.TrimSpace(s)) } // harmless
func Logs(s string) { log.Print(s); fmt.Fprintln(os.Stderr, s) } // harmless
func Address(s string) string { return net.ParseIP(s).String() } // harmless
func Copies(w io.Writer, r io.Reader) { io.Copy(w, r) } // harmless

func Delete(path string) error { return os.RemoveAll(path) } // uses os.RemoveAll
func Dial(address string) { net.Dial("tcp", address) } // uses net.Dial
func Start(name string) { exec.Command(name) } // uses exec.Command
func Env(name string) string { return os.Getenv(name) } // uses os.Getenv
func Glob(s string) { filepath.Glob(s) } // uses filepath.Glob
func Exits(s string) { log.Fatal(s) } // uses log.Fatal
func Clock() int { return time.Now().Year() } // uses time.Now
func Async(f func()) { go f() } // starts a goroutine
func Reflects(x any, name string) { reflect.ValueOf(x).MethodByName(name) } // MethodByName

func Indirect(path string) { if false { sub.Tidy(path) } } // uses os.Remove
func AsValue() func(string) error { return os.Remove } // uses os.Remove
func Calm(s string) string { return calm.Upper(s) } // harmless
func Wild(s string) string { return wild.Upper(s) } // uses example.com/wild

type store interface{ Drop(string) }
type disk struct{}
type memory map[string]int
type loud struct{ path string }
type wiper struct{}
type Doc struct{ Path string }

func (disk) Drop(path string) { os.Remove(path) }
func (m memory) Drop(key string) { delete(m, key) }
func (l loud) String() string { os.Remove(l.path); return "" }
func (wiper) Wipe() { os.Clearenv() }
func (d Doc) save() { os.Create(d.Path) }

func Drops(s store, key string) { s.Drop(key) } // harmless
func Memory() store { return memory{} } // harmless
func Disk() store { return disk{} } // uses os.Remove
func Prints(path string) string { return fmt.Sprint([]struct{ L loud }{{loud{path}}}) } // uses os.Remove
func Wipes() { calm.Apply(wiper{}) } // uses os.Clearenv
func Name(d Doc) string { return d.Path } // harmless
func Dialer(d *struct{ net.Dialer }) interface{ Dial(a, b string) (net.Conn, error) } { return d } // uses the type net.Dialer
func File(f *os.File) io.Closer { return f } // uses the type os.File

var (
	ErrBad  = errors.New("bad")
	pattern = regexp.MustCompile("a")
	direct  = os.Remove
	late, stubbed, pure func(string) error
	hooks   registry
	table   map[string]func(string) string
	count   int
	once    sync.Once
	cached  string
	memo    map[string]string
)

type registry struct{ list []func(string) error }

func (r *registry) add(f func(string) error) { r.list = append(r.list, f) }
func register(f func(string) error) { hooks.add(f) }
func init() { hook.Register(os.Remove) }
func init() { log.SetOutput(io.Discard) }
func init() { late = os.Remove }
func init() { register(os.Chdir) }
func init() {
	table = map[string]func(string) string{os.Getenv("A"): strings.ToUpper}
	pure = func(string) error { return ErrBad }
}

func Fails(s string) error { if pattern.MatchString(s) { return ErrBad }; return pure(s) } // harmless
func Table(s string) string { return table[s](s) } // harmless
func Direct(s string) { direct(s) } // uses os.Remove
func Hooked(s string) { hook.Run(s) } // uses os.Remove
func Late(s string) { late(s) } // uses os.Remove
func Hooks(s string) { hooks.list[0](s) } // uses os.Chdir
func Stubbed(s string) { stubbed(s) } // uses os.Unsetenv
func Counts() { count++ } // changes the variable m.count
func Memo(s string) string { memo[s] = s + s; return memo[s] } // harmless
func Sets(s string) { memo[s] = s } // changes the variable m.memo
func Lazy() string { once.Do(func() { cached = "a" }); return cached } // harmless

type list struct{ paths []string }
type tracker struct{ list *list }

func (l *list) add(path string) { l.paths = append(l.paths, path) }
func (l *list) size() int { return len(l.paths) }
func (l list) with(path string) list { l.paths = []string{path}; return l }
func (t tracker) track(path string) { t.list.add(path) }

var (
	doomed  = make(chan string, 1)
	tracked = tracker{new(list)}
)

func Queues(path string) { doomed <- path } // sends on a channel
func Tracks(path string) { tracked.track(path) } // changes the variable m.tracked
func Size(path string) int { return tracked.list.size() + len(tracked.list.with(path).paths) } // harmless
func Lists(path string) { tracker{new(list)}.track(path) } // harmless

func audit(s string) { os.WriteFile("log", []byte(s), 0o600) }

func Trusting(s string) { audit(s) } // harmless
func TrustingInPart(s string) { audit(s); os.Remove(s) } // uses os.Remove
-- m_test.go --
package m

import (
	"os"
	"testing"
)

func TestStub(t *testing.T) { stubbed = os.Unsetenv }

func TestPure(t *testing.T) {
	t.Run("", func(t *testing.T) {
		os.Remove(t.TempDir())
		pure = func(string) error { return nil }
	})
}
`

func TestHarmIsFoundHoweverItIsReached(t *testing.T) {
	program := modtest.Load(t, modtest.New(t, module))
	file := program.Files["m.go"]
	analysis := New(file.Package, func(name string) bool { return name == "m.audit" })
	functions := regexp.MustCompile(`(?m)^func ([A-Z]\w*)\(.* // (.*)$`).FindAllStringSubmatch(file.Text, -1)
	require.Len(t, functions, countExported(file))
	for _, match := range functions {
		harm := analysis.Of(file.Package.Checked().Types.Scope().Lookup(match[1]).(*types.Func))
		if match[2] == "harmless" {
			assert.Empty(t, harm, match[1])
		} else {
			assert.Contains(t, harm, match[2], match[1])
		}
	}
}

func countExported(f *load.File) (n int) {
	for _, decl := range f.Syntax.Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok && fn.Recv == nil && fn.Name.IsExported() {
			n++
		}
	}
	return n
}
