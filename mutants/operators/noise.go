package operators

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
)

// propose calls Replace unless the site is noise, meaning code that tests should not have to check.
// All built-in operators use it.
func (s *Site) propose(with ast.Node) {
	if !s.noisy() {
		s.Replace(with)
	}
}

func (s *Site) noisy() bool {
	if stmt, ok := s.Node.(ast.Stmt); ok && s.idle(stmt) {
		return true
	}
	child := s.Node
	for _, parent := range slices.Backward(s.Parents) {
		if s.noisyPart(parent, child) {
			return true
		}
		child = parent
	}
	return false
}

// noisyPart reports whether everything in child, a part of parent, is noise.
func (s *Site) noisyPart(parent, child ast.Node) bool {
	switch p := parent.(type) {
	case *ast.CallExpr:
		return s.logs(p) || s.isTuning(p, child)
	case *ast.IfStmt:
		return child == p.Cond && p.Else == nil && s.idle(p.Body)
	case *ast.ArrayType:
		return true
	case *ast.AssignStmt:
		return s.idle(p)
	case *ast.ValueSpec:
		// The values of an enumeration are arbitrary, and a top-level blank only asserts a type.
		return s.enumerates(p) || len(p.Names) == 1 && p.Names[0].Name == "_" && len(s.Parents) > 1 && !s.inFunc()
	}
	return false
}

func (s *Site) inFunc() bool { return syntax.Is[*ast.FuncDecl](s.Parents[1]) }

// enumerates reports whether spec declares constants by means of iota.
func (s *Site) enumerates(spec *ast.ValueSpec) bool {
	if _, ok := s.Info.Defs[spec.Names[0]].(*types.Const); !ok {
		return false
	}
	for _, value := range spec.Values {
		for n := range ast.Preorder(value) {
			if id, ok := n.(*ast.Ident); ok && id.Name == "iota" {
				return true
			}
		}
	}
	return false
}

// idle reports whether a statement only logs or only affects performance.
func (s *Site) idle(stmt ast.Stmt) bool {
	all := func(list []ast.Stmt) bool {
		return !slices.ContainsFunc(list, func(stmt ast.Stmt) bool { return !s.idle(stmt) })
	}
	switch n := stmt.(type) {
	case *ast.BlockStmt:
		return all(n.List)
	case *ast.CaseClause:
		return all(n.Body)
	case *ast.CommClause:
		return all(n.Body)
	case *ast.DeferStmt:
		return s.logs(n.Call)
	case *ast.ExprStmt:
		call, ok := n.X.(*ast.CallExpr)
		return ok && (s.logs(call) || tuningCalls[s.callee(call)])
	case *ast.AssignStmt:
		// An assignment such as `_ = b[7]` only eliminates bounds checks.
		id, ok := n.Lhs[0].(*ast.Ident)
		_, call := n.Rhs[0].(*ast.CallExpr)
		return ok && id.Name == "_" && len(n.Lhs) == 1 && n.Tok == token.ASSIGN && !call
	}
	return false
}

var loggers = []string{
	"log", "github.com/sirupsen/logrus", "go.uber.org/zap", "github.com/rs/zerolog",
	"github.com/go-logr/logr", "k8s.io/klog", "github.com/golang/glog",
	"github.com/hashicorp/go-hclog", "github.com/go-kit/log", "github.com/charmbracelet/log",
}

var logVerbs = []string{"Print", "Trace", "Debug", "Info", "Warn", "Error", "Log", "Msg", "Send"}

// logs reports whether a call only writes to a well-known logger.
func (s *Site) logs(call *ast.CallExpr) bool {
	f, ok := typeutil.Callee(s.Info, call).(*types.Func)
	if !ok || f.Pkg() == nil || f.Pkg() == s.Pkg {
		return false
	}
	inPackage := func(path string) bool { return strings.HasPrefix(f.Pkg().Path()+"/", path+"/") }
	hasVerb := func(verb string) bool { return strings.HasPrefix(f.Name(), verb) }
	if !slices.ContainsFunc(loggers, inPackage) || !slices.ContainsFunc(logVerbs, hasVerb) {
		return false
	}
	// In a chain, as in log.Fatal().Msg("..."), the level comes first.
	chain := types.ExprString(call.Fun)
	return !strings.Contains(chain, ".Fatal(") && !strings.Contains(chain, ".Panic(")
}

// tuningCalls lists the functions that affect only speed or the appearance of a failure.
var tuningCalls = map[string]bool{
	"(*bytes.Buffer).Grow": true, "(*strings.Builder).Grow": true, "(*sync.Pool).Put": true,
	"runtime.KeepAlive": true, "runtime.Gosched": true,
	"(*testing.common).Helper": true, "(testing.TB).Helper": true,
}

// isTuning reports whether arg is a size or a precision for which nearby values work equally well.
func (s *Site) isTuning(call *ast.CallExpr, arg ast.Node) bool {
	at := func(i int) bool { return i < len(call.Args) && call.Args[i] == arg }
	switch name := s.callee(call); name {
	case "make":
		_, isSlice := s.Info.TypeOf(call).Underlying().(*types.Slice)
		return at(2) || at(1) && !isSlice
	case "slices.Grow", "bufio.NewReaderSize", "bufio.NewWriterSize", "strconv.ParseFloat":
		return at(1)
	default:
		return tuningCalls[name] && arg != call.Fun
	}
}
