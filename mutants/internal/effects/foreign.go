package effects

import (
	"cmp"
	"go/types"
	"slices"
	"strings"
)

// The source of the standard library is not analyzed, and some packages of other modules are
// not either. The code in this file lists what is known to be harmless there. Anything that is not
// listed makes a test opaque, so an omission costs time and never gives a false survivor.

// statelessPackages keep nothing from one call to the next, and leave nothing running.
// A name that ends in a slash includes the packages below it.
var statelessPackages = []string{
	"bufio", "bytes", "cmp", "compress/", "container/", "errors", "fmt", "hash/", "html", "io", "io/fs", "maps",
	"crypto/md5", "crypto/sha1", "crypto/sha256", "crypto/sha512", "crypto/hmac", "crypto/subtle", "crypto/rand",
	"encoding", "encoding/base32", "encoding/base64", "encoding/binary", "encoding/csv", "encoding/hex",
	"encoding/json", "encoding/pem", "encoding/xml", "go/ast", "go/constant", "go/format", "go/printer",
	"go/scanner", "go/token", "math", "math/big", "math/bits", "math/cmplx", "net/netip", "net/url", "path",
	"reflect", "regexp/", "slices", "sort", "strconv", "strings", "sync/atomic", "testing/fstest",
	"testing/iotest", "testing/quick", "text/scanner", "text/tabwriter", "unicode/", "github.com/google/go-cmp/",
	"archive/tar", "encoding/ascii85", "encoding/asn1", "go/build/constraint", "go/doc/", "go/version", "image/color/",
	"image/draw", "image/gif", "image/jpeg", "image/png", "index/suffixarray", "mime/quotedprintable",
	"text/template/parse", "crypto/aes", "crypto/cipher", "crypto/des", "crypto/rc4", "crypto/sha3",
	"embed",
}

// statelessMembers are the harmless parts of other packages.
var statelessMembers = names{
	"os":           {"Exit", "Stdout", "Stderr", "Err", "Is", "Getpid", "Hostname", "SameFile"},
	"runtime":      {"GOROOT", "Version"},
	"io/ioutil":    {"Discard", "NopCloser"},
	"log":          {"New"},
	"sync":         {"Lock", "Unlock", "RLock", "RUnlock", "Do", "Once", "Get", "Put", "Load", "Store"},
	"math/rand":    {"New"},
	"math/rand/v2": {""},
	"testing": {
		"Log", "Error", "Fatal", "Fail", "Skip", "Helper", "Name", "Run", "Cleanup", "Parallel", "Short", "Verbose",
		"AllocsPerRun", "TempDir", "Add", "Fuzz",
	},
	"time": {"Now", "Since", "Until", "Sleep", "Date", "Unix", "Parse", "FixedZone", "UTC", "Local"},

	"github.com/stretchr/testify/assert":  assertions,
	"github.com/stretchr/testify/require": assertions,
}

var assertions = []string{
	"Equal", "No", "Error", "True", "False", "Nil", "Len", "Empty", "Contains", "Zero", "Is", "In", "Less", "Greater",
	"Elements", "Same", "Panics", "Regexp", "Subset", "JSONEq", "Fail", "New",
}

// registries lists the only members of some packages that keep state or use files. Their other members are harmless.
var registries = names{"image": {"Register", "Decode"}, "archive/zip": {"Register", "OpenReader"}}

// leavesNoState lists what keeps nothing in its own package, although it may start a
// goroutine or reveal what other tests have left.
var leavesNoState = names{
	"context":       {"Background", "TODO", "With", "Cause", "Done", "Err", "Value", "Deadline", "Canceled"},
	"log":           {"Print", "Fatal", "Panic"},
	"crypto/x509":   {"Parse", "Marshal"},
	"mime":          {"BEncoding", "QEncoding", "Encode", "Decode", "ParseMediaType", "FormatMediaType"},
	"net":           {"ParseIP", "ParseCIDR", "ParseMAC", "SplitHostPort", "JoinHostPort", "IPv4", "String"},
	"net/textproto": {"Canonical", "NewReader", "Read", "Get", "Set", "Add", "Values", "Trim"},
	"runtime/debug": {"Stack"},
	"sync":          {""},
	"testing":       {"Context", "ResetTimer", "ReportAllocs", "SetBytes"},
	"text/template": {""},
	"html/template": {""},
	"time":          {"After", "NewTimer", "NewTicker", "Tick"},

	"runtime": {"GC", "Gosched", "Goexit", "KeepAlive", "NumCPU", "Caller", "FuncForPC", "FileLine", "Name", "Next"},
}

// usesNoFiles lists what is not harmless, but reads neither the files nor the environment.
var usesNoFiles = names{"context": {""}, "sync": {""}, "log": leavesNoState["log"], "runtime": leavesNoState["runtime"]}

// unpredictable lists the harmless functions whose results may differ between two runs.
var unpredictable = names{
	"crypto/rand": {""}, "hash/maphash": {""}, "testing/quick": {""}, "unsafe": {""},
	"math/rand/v2":  {"Exp", "Float", "Int", "N", "Perm", "Shuffle", "Uint"},
	"maps":          {"All", "Keys", "Values", "DeleteFunc", "EqualFunc"},
	"reflect":       {"MapKeys", "MapRange", "Seq", "Select", "Pointer", "Unsafe"},
	"os":            {"Getpid"},
	"crypto/cipher": {"NewGCMWithRandomNonce"},
	"sync":          {"Get"},
	"testing":       {"AllocsPerRun", "Parallel", "TempDir"},
	"time":          {"Now", "Since", "Until", "Sleep"},
}

// concurrent lists the functions in statelessMembers and leavesNoState that may run other
// goroutines, or that show how many processors there are.
var concurrent = names{
	"context": {"With"}, "runtime": {"Gosched", "NumCPU"}, "sync": {"Go"}, "testing": {"Parallel"},
}

// followsProgress lists the functions in statelessMembers and leavesNoState that depend on [Progress].
var followsProgress = names{
	"context": {"WithDeadline", "WithTimeout"}, "testing": {"Name", "Parallel"},
	"time": {"Sleep", "After", "NewTimer", "NewTicker", "Tick"},
}

// beforeTests lists what is harmless if it is called before the tests.
var beforeTests = names{
	"flag": {"Bool", "Duration", "Float64", "Int", "Parse", "String", "Uint"},
	"os":   {"Setenv", "Unsetenv"},
}

// readers only read the files or the environment.
var readers = names{
	"time":          {"LoadLocation"},
	"io/ioutil":     {"Read"},
	"path/filepath": {""},
	"go/parser":     {"Parse"},

	"os": {
		"Getenv", "LookupEnv", "Environ", "Expand", "Getwd", "User", "Args", "Read", "Stat", "Lstat", "DirFS", "Close",
	},
}

// changesOnlyFiles lists functions that leave the settings of the process alone.
var changesOnlyFiles = names{
	"os": {
		"Chmod", "Chown", "Chtimes", "Create", "Get", "Link", "Mkdir", "OpenFile", "Remove", "Rename", "Symlink",
		"Temp", "Truncate", "Write",
	},
}

// statefulPackages are the packages whose functions commonly change what a later test
// sees. Each is mapped to the package that keeps the state.
var statefulPackages = map[string]string{
	"os": "os", "os/exec": "os", "io/ioutil": "os", "syscall": "os", "database/sql": "database/sql",
	"flag": "flag", "log": "log", "log/slog": "log", "encoding/gob": "encoding/gob",
}

// standardLog stands for the default logger of packages log and log/slog. To assign to it means to redirect it.
var standardLog = Resource{Package: "log"}

// keepsPackage lists the exceptions to [mayChangePackage]. A wrong entry here can give a false kill.
var keepsPackage = names{
	"flag":                  {"Arg", "NArg", "NFlag", "NewFlagSet", "Parsed"},
	"runtime":               {"SetFinalizer", "AddCleanup"},
	"golang.org/x/sys/unix": {"IoctlGet"},
}

var packageTesting = types.NewPackage("testing", "testing")

// mayBeOfTest reports whether the method of an interface may be one of [testing.T] that has an effect.
// Helpers for tests often declare an interface with just the methods that they call.
func mayBeOfTest(method *types.Func) bool {
	if method.Name() != "Name" {
		return slices.Contains([]string{"Chdir", "Parallel", "Setenv", "TempDir"}, method.Name())
	}
	// Many other types have a name.
	methods := method.Signature().Recv().Type().Underlying().(*types.Interface).Methods()
	return slices.ContainsFunc(slices.Collect(methods), func(other *types.Func) bool {
		return other.Name() != "Name" && isHarmless("testing", other.Name())
	})
}

// addForeign records what the use does with an object whose source is not analyzed.
func (u use) addForeign(obj types.Object, to accessSet) {
	pkg, name := obj.Pkg().Path(), obj.Name()
	fn, isFunc := obj.(*types.Func)
	isMethod := isFunc && fn.Signature().Recv() != nil
	if unpredictable.has(pkg, name) {
		to.add(chance, reads)
	}
	if concurrent.has(pkg, name) {
		to.add(processors, reads)
	}
	if followsProgress.has(pkg, name) {
		to.add(Progress, reads)
	}
	switch _, isVariable := obj.(*types.Var); {
	case usesRandomSource(obj):
		to.add(randomSource, u.ofRandomSource(obj))
	case !isFunc && !isVariable || isHarmless(pkg, name):
	case registries[pkg] != nil && !registries.has(pkg, name):
	case isMethod && (pkg == "time" || strings.HasPrefix(pkg, "math/rand")):
	case beforeTests.has(pkg, name) && u.runsAtInit():
		to.add(Resource{Package: pkg}, reads)
	case readers.has(pkg, name) || pkg == "os" && name == "Open":
		to.add(Files, reads)
		to.add(settings, reads)
	default:
		to.add(Process, passesData)
		if !leavesNoState.has(pkg, name) || name == "AfterFunc" {
			to.add(foreign, passesData)
		}
		if !usesNoFiles.has(pkg, name) {
			to.add(Files, reads)
			to.add(settings, reads)
		}
		keeper := Resource{Package: cmp.Or(statefulPackages[pkg], pkg)}
		to.add(keeper, reads)
		if pkg == "log" && leavesNoState.has(pkg, name) {
			to.add(keeper, passesData) // see graph.assigned
		} else if isFunc && !isMethod && mayChangePackage(pkg, name) {
			to.add(keeper, assigns)
			if !isStandard(pkg) {
				to.add(otherModules, assigns)
			}
		}
		if pkg == "syscall" || pkg == "os" && isFunc && !isMethod && !changesOnlyFiles.has(pkg, name) {
			to.add(settings, assigns)
		}
	}
}

// mayChangePackage reports whether a function is likely to change the state that its
// package keeps. Outside the standard library, any function may.
func mayChangePackage(pkg, name string) bool {
	setters := names{pkg: {"Set", "Register", "Handle", "Add"}}
	return (statefulPackages[pkg] != "" || !isStandard(pkg) || setters.has(pkg, name)) && !keepsPackage.has(pkg, name)
}

// isStandard reports whether an import path seems to be one of the standard library.
func isStandard(path string) bool {
	first, _, _ := strings.Cut(path, "/")
	return !strings.Contains(first, ".")
}

// isHarmless reports whether a member of a package is listed as harmless.
func isHarmless(pkg, name string) bool { return isStateless(pkg) || statelessMembers.has(pkg, name) }

func isStateless(path string) bool {
	return slices.ContainsFunc(statelessPackages, func(pkg string) bool {
		return pkg == path || strings.HasSuffix(pkg, "/") && strings.HasPrefix(path+"/", pkg)
	})
}
