package load_test

import (
	"os"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/modtest"
)

// check loads what req asks for in dir, and checks its types.
func check(t *testing.T, dir string, req load.Request) (*load.Program, error) {
	req.Dir, req.Root, req.Env, req.Arch = dir, dir, os.Environ(), runtime.GOARCH
	program, err := load.Load(t.Context(), req)
	if err != nil {
		return nil, err
	}
	return program, program.Check(program.Packages)
}

func TestOnlyThePatternsAreMutated(t *testing.T) {
	dir := modtest.New(t, `
-- a/a.go --
package a

import _ "example.com/m/below"
-- below/below.go --
package below

import _ "embed"

//go:embed text.go
var text string
-- below/text.go --
package below
-- user/user_test.go --
package user

import _ "example.com/m/a"
-- apart/apart_test.go --
package apart
`)
	program, err := check(t, dir, load.Request{Patterns: []string{"./a"}, TestPatterns: []string{"./user"}})
	require.NoError(t, err)
	require.Len(t, program.Targets, 1)
	assert.Equal(t, "example.com/m/a", program.Targets[0].ID)
	require.Len(t, program.Suites, 1)
	assert.Equal(t, "user", program.Suites[0].Dir)

	embedded := map[string]bool{}
	for name, f := range program.Files {
		embedded[name] = f.Embedded
		assert.True(t, program.Suites[0].Files[f], name)
	}
	assert.Equal(t, map[string]bool{"a/a.go": false, "below/below.go": false, "below/text.go": true, "user/user_test.go": false}, embedded)
	assert.Subset(t, program.Dependencies(), program.Suites[0].Deps)
}

func TestLoadErrors(t *testing.T) {
	dir := modtest.New(t, `
-- go.mod --
module example.com/m

go 1.21
-- sound/p.go --
package p
-- docs/a.txt --
-- clause/p.go --
pack p
-- syntax/p.go --
package p

func f( {}
-- types/p.go --
package p

var n int = ""
-- test/p_test.go --
package p

var n = missing
-- imports/p.go --
package p

import _ "example.com/m/missing"
-- newer/p.go --
package p

func f() { for range 3 {} }
`)
	for name, c := range map[string]struct {
		pattern, tested, flag string
		want                  error
		cause                 string
	}{
		"nothing wrong":          {"./sound", "./sound", "-tags=a", nil, ""},
		"no such directory":      {"./missing", "./sound", "-tags=a", load.ErrPattern, "./missing matches no package"},
		"no Go files below":      {"./docs/...", "./sound", "-tags=a", load.ErrPattern, "./docs/... matches no package"},
		"a standard package":     {"errors", "./sound", "-tags=a", load.ErrPattern, "errors matches no package of this module"},
		"nothing to test":        {"./sound", "./docs/...", "-tags=a", load.ErrPattern, "./docs/... matches no package"},
		"an unknown flag":        {"./sound", "./sound", "-nonsense", load.ErrPattern, "-nonsense"},
		"a wrong value":          {"./sound", "./sound", "-mod=nonsense", load.ErrPattern, "-mod=nonsense"},
		"no package clause":      {"./clause", "./sound", "-tags=a", load.ErrBuild, "p.go:1:1"},
		"a syntax error":         {"./syntax", "./sound", "-tags=a", load.ErrBuild, "syntax/p.go:3:"},
		"a type error":           {"./types", "./sound", "-tags=a", load.ErrBuild, "types/p.go:3:13"},
		"an error in a test":     {"./sound", "./test", "-tags=a", load.ErrBuild, "undefined: missing"},
		"a missing import":       {"./imports", "./sound", "-tags=a", load.ErrBuild, "example.com/m/missing"},
		"newer than its go line": {"./newer", "./sound", "-tags=a", load.ErrBuild, "requires go1.22"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, err := check(t, dir, load.Request{Patterns: []string{c.pattern}, TestPatterns: []string{c.tested}, Flags: []string{c.flag}})
			require.ErrorIs(t, err, c.want)
			if c.want != nil {
				assert.ErrorContains(t, err, c.cause)
			}
		})
	}
}
