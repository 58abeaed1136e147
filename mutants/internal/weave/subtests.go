package weave

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
	"github.com/redhanded-go/redhanded/mutants/internal/weave/rt"
)

// Subtests lists the keys of some subtests, each followed by a space.
type Subtests string

// SlowSubtests are those subtests of a test that take over 20 ms, and have none of their own.
type SlowSubtests struct {
	Subtests
	// Elapsed is the sum of their times.
	Elapsed time.Duration
}

func (s *SlowSubtests) add(key uint32, elapsed time.Duration) {
	s.Subtests += Subtests(fmt.Sprint(key, " "))
	s.Elapsed += elapsed
}

// Without returns settings for the same run without some subtests.
func (s Settings) Without(skipped Subtests) Settings {
	if skipped == "" {
		return s
	}
	return fmt.Appendf(slices.Clip(s), "%d %s", int64(rt.Never), skipped)
}

// markSubtests marks the start and the end of each function that may be a test or subtest,
// and each call that may fail one.
func (f instrumenter) markSubtests() {
	if !f.woven.runsAgain() {
		return
	}
	ast.PreorderStack(f.Syntax, nil, func(n ast.Node, parents []ast.Node) bool {
		var text string
		var at token.Pos
		switch n := n.(type) {
		case *ast.BlockStmt:
			if signature := signatureOf(parents[len(parents)-1]); isTestSignature(signature) && !f.avoids(n) {
				const format = "%s.Lap(); %[1]stest := %[1]sagain.Begin(%s); defer %[1]stest.End();"
				at, text = n.Lbrace+1, fmt.Sprintf(format, f.woven.name, testParameter(signature))
				f.markResumption(n, testParameter(signature))
			}
		case *ast.ExprStmt:
			if t := testUsedBy(n, parents); t != "" && !f.avoids(n) {
				at, text = n.End(), fmt.Sprintf(";%sagain.StopIfFailed(%s)", f.woven.name, t)
			}
		}
		if text != "" {
			f.insert(at, text)
			f.usesAgain = true
		}
		return true
	})
}

// markResumption marks each statement of a body that calls the method Parallel of the parameter t.
func (f instrumenter) markResumption(body *ast.BlockStmt, t string) {
	ast.PreorderStack(body, nil, func(n ast.Node, parents []ast.Node) bool {
		stmt, ok := n.(*ast.ExprStmt)
		if ok && types.ExprString(stmt.X) == t+".Parallel()" && syntax.Is[*ast.BlockStmt](parents[len(parents)-1]) {
			f.insert(stmt.End(), ";"+f.woven.name+"test.AfterParallel()")
		}
		return !syntax.Is[*ast.FuncLit](n)
	})
}

// testUsedBy returns the name of the *testing.T that a statement of a block passes to a call
// first, or calls a method of that may fail and return. It returns "" if there is none.
func testUsedBy(stmt *ast.ExprStmt, parents []ast.Node) string {
	call, ok := stmt.X.(*ast.CallExpr)
	if !ok || !syntax.Is[*ast.BlockStmt](parents[len(parents)-1]) {
		return ""
	}
	for _, parent := range slices.Backward(parents) {
		if t := testParameter(signatureOf(parent)); t != "" {
			called := types.ExprString(call.Fun)
			isMethod := slices.Contains([]string{t + ".Error", t + ".Errorf", t + ".Run"}, called)
			if isMethod || len(call.Args) > 0 && types.ExprString(call.Args[0]) == t && called != "panic" {
				return t
			}
			break
		}
	}
	return ""
}
