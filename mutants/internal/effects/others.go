package effects

import (
	"go/ast"
	"go/constant"
	"go/types"
	"slices"
	"strings"
)

// closed are the packages, with those below them if the name ends in a slash,
// that keep nothing from one call to the next, but for what is listed further on.
var closed = []string{
	"bufio", "bytes", "cmp", "compress/", "container/", "context", "crypto/", "encoding/", "errors", "fmt", "go/ast", "go/constant",
	"go/format", "go/parser", "go/printer", "go/scanner", "go/token", "hash/", "html", "io", "iter", "log", "maps", "math/", "net/netip",
	"net/url", "path", "reflect", "regexp/", "slices", "sort", "strconv", "strings", "sync/", "testing/", "text/", "time", "unicode/",
	"github.com/google/go-cmp/", "github.com/stretchr/testify/assert", "github.com/stretchr/testify/require",
}

// These have, by package, how the names of such functions and variables begin.
var (
	harmless = map[string][]string{"os": {"Exit", "Stdout", "Stderr", "Err", "Is"}}
	looking  = map[string][]string{"os": {"Getenv", "LookupEnv", "Close"}, "go/parser": {"Parse"}, "io/ioutil": {"Read"}, "path/filepath": {""}}
	setting  = map[string][]string{
		"os": {"Setenv", "Unsetenv", "Clearenv", "Chdir"}, "flag": {"Set", "Parse"}, "log": {"Set"}, "log/slog": {"Set"},
		"math/rand": {"Seed"}, "net/http": {"Handle"}, "database/sql": {"Open", "Register"}, "encoding/gob": {"Register"},
	}
	lingering = map[string][]string{
		"time": {"AfterFunc"}, "context": {"AfterFunc"}, "runtime": {"SetFinalizer", "AddCleanup"}, "sync": {"Go"}, "golang.org/x/sync/errgroup": {"Go"},
	}
	writing = map[string][]string{"os": sharing["os"], "io/ioutil": {"WriteFile"}}
)

// ofOther adds what the use does with a function or variable of another module.
func (u use) ofOther(obj types.Object, to accessSet) {
	from, name := obj.Pkg().Path(), obj.Name()
	fn, _ := obj.(*types.Func)
	plain := fn != nil && fn.Signature().Recv() == nil
	if strings.Contains(name, "Temp") && (from == "testing" || from == "os" || from == "io/ioutil") {
		to.add(tempDir, reads)
	}
	switch first := u.firstString(); {
	case fn == nil && u.part().assigned():
		to.add(process, changes)
	case plain && from == "database/sql" && strings.Contains(first, "sqlite"):
		to.add(files, changes)
	case plain && begins(name, setting[from]):
		to.add(process, changes)
	case plain && begins(name, writing[from]) && !strings.Contains(name, "Temp"):
		if first == "" {
			to.add(files, changes)
		} else if !begins(first, []string{"/dev/", "/proc/"}) {
			to.add(outside, changes)
		}
	case begins(name, lingering[from]):
		to.add(process, mayChange)
	}
	switch {
	case begins(name, opening[from]) && !begins(name, writing[from]) || begins(name, looking[from]):
		to.add(outside, reads)
	case begins(name, harmless[from]) || isClosed(from):
	default:
		to.add(outside, mayChange)
	}
}

func isClosed(path string) bool {
	return slices.ContainsFunc(closed, func(pkg string) bool {
		return pkg == path || strings.HasSuffix(pkg, "/") && strings.HasPrefix(path+"/", pkg)
	})
}

// firstString returns the constant that the first argument of a call is, or
// begins with as in filepath.Join("testdata", name), or "".
func (u use) firstString() string {
	for call := u.call(); call != nil && len(call.Args) > 0; call, _ = call.Args[0].(*ast.CallExpr) {
		if value := u.info.Types[call.Args[0]].Value; value != nil && value.Kind() == constant.String {
			return constant.StringVal(value)
		}
	}
	return ""
}
