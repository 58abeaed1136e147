package modules_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/modtest"
	"github.com/redhanded-go/redhanded/mutants/internal/modules"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

const repository = `
-- .gitignore --
/build
-- api/go.mod --
module example.com/api
-- api/v2/go.mod --
module example.com/api/v2
-- api/testdata/go.mod --
-- build/go.mod --
-- größe web/go.mod --
module example.com/web
`

func TestSplit(t *testing.T) {
	t.Setenv("GOWORK", "")
	dir := modtest.New(t, repository)
	require.NoError(t, exec.Command("git", "init", "-q", dir).Run())
	split := func(from string, all bool, patterns ...string) string {
		_, parts, err := modules.Split(t.Context(), filepath.Join(dir, from), patterns, all)
		if err != nil {
			return "error"
		}
		var described []string
		for _, part := range parts {
			described = append(described, modules.Prefix(dir, part.Dir)+"="+strings.Join(part.Packages, "+"))
		}
		return strings.ReplaceAll(filepath.ToSlash(strings.Join(described, ", ")), filepath.ToSlash(dir), "")
	}
	const below = "api=/api/..., api/v2=/api/v2/..., größe web=/größe web/..."
	assert.Empty(t, split(".", false), "in a module, ./... means that module")
	assert.Equal(t, ".=/..., "+below, split(".", true))
	assert.Equal(t, "api=/api/..., api/v2=/api/v2/...", split("api", true))

	require.NoError(t, os.Remove(filepath.Join(dir, "go.mod")))
	assert.Equal(t, below, split(".", false))
	assert.Equal(t, "api=/api/pay/...", split(".", false, "./api/pay/..."))
	assert.Equal(t, "api/v2=/api/v2/pay+example.com/api/v2/cart", split(".", false, "./api/v2/pay", "example.com/api/v2/cart"))
	assert.Equal(t, "error", split(".", false, "./apix"))

	modtest.Write(t, dir, "-- go.work --\n")
	assert.Empty(t, split(".", true))
}

func TestJoinNamesFilesFromTheRoot(t *testing.T) {
	dir := modtest.New(t, repository)
	result := func(module, file string) *mutant.Result {
		tests := []mutant.Test{{File: file + "_test.go"}, {}}
		return &mutant.Result{
			Root: filepath.Join(dir, module), Sources: map[string]string{file + ".go": "a"}, FlakyTests: tests,
			Outcomes: []mutant.Outcome{{
				Mutant:  mutant.Mutant{Edits: []mutant.Edit{{File: file + ".go"}}, Named: &mutant.Named{File: file + ".toml"}},
				Verdict: mutant.Verdict{KilledBy: tests, CoveredBy: tests},
			}},
		}
	}
	api, v2 := result("api", "a"), &mutant.Result{Root: filepath.Join(dir, "api/v2"), Error: "no"}
	assert.Equal(t, result(".", "api/a"), modules.Join(dir, []*mutant.Result{api}))
	assert.Equal(t, result("api", "a"), api, "Join changes no argument")

	api.LeftOut = []mutant.LeftOut{{Path: "v2", Reason: modules.OtherModule}, {Path: "../größe web/a.go", Reason: modules.OtherModule}}
	v2.LeftOut = []mutant.LeftOut{{Path: "../../größe web/a.go", Reason: modules.OtherModule}}
	joined := modules.Join(dir, []*mutant.Result{api, v2})
	assert.Equal(t, []mutant.LeftOut{{Path: "größe web/a.go", Reason: modules.OtherModule}}, joined.LeftOut)
	assert.Equal(t, "in the module api/v2: no", joined.Error)
}
