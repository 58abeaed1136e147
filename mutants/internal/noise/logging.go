package noise

import (
	"go/ast"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
)

var (
	// loggerName matches the name of a type or a package that is for logging.
	loggerName = regexp.MustCompile(`^(log|logs|logging|slog|klog|glog|zap|zerolog|logrus|logr)$|[Ll]ogger$`)
	// logMethod matches the name of a function that writes a message and then returns.
	logMethod = regexp.MustCompile(`^(?i:print|trace|debug|info|warn|warning|error|log|msg)(f|ln|w|S|Context|Attrs)?$`)
	// debugFunction matches the name of a function that prints only for its authors.
	debugFunction = regexp.MustCompile(`^(debug|trace|v?log|dbg)(f|ln|Printf|Log|Logf)?$`)
)

// inLogging reports whether the node at the end of path only decides what is logged.
func (s scope) inLogging(path syntax.Path) bool {
	fn, inFunc := path[1].(*ast.FuncDecl)
	if s.isLoggingFeature(fn) {
		return false
	}
	if inFunc && isDebugFunction(s.info.Defs[fn.Name]) {
		return true
	}
	for i, n := range slices.Backward(path) {
		stmt, ok := n.(ast.Stmt)
		if !ok {
			continue
		}
		isPart := i < len(path)-1
		if syntax.IsClause(stmt) && isPart {
			return false // the header of a case also decides whether the other cases run
		}
		if test, ok := stmt.(*ast.IfStmt); ok && isPart && path[i+1] == test.Cond {
			stmt = &ast.IfStmt{If: test.Cond.Pos(), Cond: test.Cond, Body: test.Body, Else: test.Else}
		}
		if s.onlyLogs(stmt, false) {
			return true
		}
		if syntax.InList(path[i-1], n) {
			return false
		}
	}
	return false
}

// isLoggingFeature reports whether logging is the purpose of the package, or of the
// exported type that fn is a method of. Such logging deserves tests. Fn may be nil.
func (s scope) isLoggingFeature(fn *ast.FuncDecl) bool {
	if fn != nil {
		receiver, _, isMethod := strings.Cut(syntax.FuncName(fn), ".")
		if isMethod && ast.IsExported(receiver) && loggerName.MatchString(receiver) {
			return true
		}
	}
	return loggerName.MatchString(s.pkg.Name)
}

// isDebugFunction reports whether obj is a function such as debugf(format, args...).
func isDebugFunction(obj types.Object) bool {
	if obj == nil {
		return false
	}
	signature, ok := obj.Type().Underlying().(*types.Signature)
	return ok && signature.Variadic() && signature.Results().Len() == 0 && debugFunction.MatchString(obj.Name())
}

// onlyLogs reports whether a statement logs, and does nothing else. The body of a
// function may also return early.
func (s scope) onlyLogs(stmt ast.Stmt, isBody bool) bool {
	logs, other := false, false
	ast.Inspect(stmt, func(n ast.Node) bool {
		if other {
			return false
		}
		switch n := n.(type) {
		case *ast.ReturnStmt:
			other = !isBody
		case *ast.BranchStmt:
			other = true
		case *ast.AssignStmt, *ast.DeclStmt:
			// A variable that the statement declares for later statements is not its own.
			other = n == stmt || s.writes(n, stmt)
		case *ast.CallExpr:
			if s.logs(n) {
				logs = true
			} else {
				other = !syntax.Is[*ast.FuncLit](n.Fun) && s.writes(n, stmt)
			}
		default:
			other = s.writes(n, stmt)
		}
		return true
	})
	return logs && !other
}

// logs reports whether a call does nothing but write to a log.
func (s scope) logs(call *ast.CallExpr) bool {
	callee := typeutil.Callee(s.info, call)
	if callee == nil || callee.Pkg() == nil {
		return false
	}
	signature, ok := callee.Type().Underlying().(*types.Signature)
	if !ok || signature.Results().Len() > 0 {
		return false
	}
	if fn, ok := s.declaration(call); ok && s.isLogger(fn) || isDebugFunction(callee) {
		return true
	}
	owner := callee.Pkg().Name()
	if selector, ok := call.Fun.(*ast.SelectorExpr); ok && !loggerName.MatchString(owner) {
		owner = typeName(s.info.TypeOf(selector.X))
	}
	// In a chain, as in log.Fatal().Msg("..."), the level comes first.
	chain := types.ExprString(call.Fun)
	ends := strings.Contains(chain, ".Fatal(") || strings.Contains(chain, ".Panic(")
	return logMethod.MatchString(callee.Name()) && loggerName.MatchString(owner) && !ends
}

func typeName(t types.Type) string {
	if pointer, ok := t.(*types.Pointer); ok {
		t = pointer.Elem()
	}
	if named, ok := types.Unalias(t).(*types.Named); ok {
		return named.Obj().Name()
	}
	return ""
}

// isLogger reports whether the body of a function only logs.
func (f *Finder) isLogger(fn function) bool {
	if _, known := f.loggers[fn.FuncDecl]; !known {
		f.loggers[fn.FuncDecl] = false
		f.loggers[fn.FuncDecl] = f.in(fn.pkg).onlyLogs(fn.Body, true)
	}
	return f.loggers[fn.FuncDecl]
}
