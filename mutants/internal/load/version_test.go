package load

import (
	"go/token"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/go/packages"
)

// The go command would have to download a toolchain for these modules, so the test builds the
// packages by hand.
func TestCodeForANewerGo(t *testing.T) {
	check := func(goVersion, text string) error {
		p := &Program{Request: Request{Arch: runtime.GOARCH}, Fset: token.NewFileSet()}
		p.exports = p.readExports
		f := &File{Name: "p.go", Path: filepath.Join(t.TempDir(), "p.go")}
		require.NoError(t, os.WriteFile(f.Path, []byte(text), 0o644))
		meta := &packages.Package{PkgPath: "p", Module: &packages.Module{GoVersion: goVersion}}
		pkg := &Package{Package: meta, Program: p, Files: []*File{f}}
		pkg.checked = pkg.check
		if err := pkg.read(f); err != nil {
			return err
		}
		return p.Check([]*Package{pkg})
	}
	assert.NoError(t, check("1.999.0", "package p; func _() { for range 3 {} }"))
	assert.NoError(t, check("1.24", "//go:build go1.999\n\npackage p"))
	for _, text := range []string{"package p; new syntax", "package p; var _ = newBuiltin()"} {
		err := check("1.999.0", text)
		assert.ErrorContains(t, err, "p is written for go1.999.0, but mutate was built with "+ownVersion)
		assert.NotErrorIs(t, err, ErrBuild)
		assert.ErrorIs(t, check(strings.TrimPrefix(ownVersion, "go")+".99", text), ErrBuild)
	}
}
