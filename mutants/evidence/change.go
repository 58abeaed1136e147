package evidence

import (
	"context"
	"fmt"
	"go/ast"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/redhanded-go/redhanded/mutants/evidence/internal/delta"
	"github.com/redhanded-go/redhanded/mutants/internal/config"
	"github.com/redhanded-go/redhanded/mutants/internal/gotool"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/tree"
)

// A file larger than this is not read to be compared.
const largestText = 16 << 20

// path and name lead from a name that starts at the root to the disk, and back.
func (g *gatherer) path(name string) string {
	return filepath.Join(g.project.Root, filepath.FromSlash(name))
}

func (g *gatherer) name(file string) string {
	file, _ = filepath.Abs(file)
	name, _ := filepath.Rel(g.project.Root, filepath.Join(gotool.Absolute("", filepath.Dir(file)), filepath.Base(file)))
	return filepath.ToSlash(name)
}

// reports returns the names of the files that are about the change, not of it.
func (g *gatherer) reports() (names []string) {
	for _, file := range append(slices.Clip(g.Run.Outputs), g.Probes) {
		if file != "" && file != g.Run.Baseline {
			names = append(names, g.name(file))
		}
	}
	return names
}

// isReport also knows the file that the shell has made of our own output.
func isReport(name string, info fs.FileInfo, reports []string) bool {
	return slices.Contains(reports, name) || info != nil && slices.ContainsFunc(streams(), func(stream fs.FileInfo) bool { return os.SameFile(stream, info) })
}

var streams = sync.OnceValue(func() (infos []fs.FileInfo) {
	for _, stream := range []*os.File{os.Stdout, os.Stderr} {
		if info, err := stream.Stat(); err == nil {
			infos = append(infos, info)
		}
	}
	return infos
})

func inFolder(name, folder string) bool { return strings.Contains("/"+name, "/"+folder+"/") }

func isSource(name string) bool {
	return strings.HasSuffix(name, ".go") && !inFolder(name, "testdata") && !strings.HasPrefix(name, "vendor/")
}

// forTests reports whether a file goes with the tests when they are put on the base.
func (g *gatherer) forTests(name string) bool {
	return strings.HasSuffix(name, "_test.go") || inFolder(name, "testdata") || config.Covers(g.settings.TestSupport, name)
}

// readChange lists the changed files, and reads both sides of those that are compared.
func (g *gatherer) readChange(ctx context.Context) (err error) {
	folders := slices.Concat(g.project.Modules, g.project.Replacements)
	beside := slices.DeleteFunc(slices.Clone(g.base.Beside), func(name string) bool {
		return !slices.ContainsFunc(folders, func(dir string) bool { return tree.Within(dir, g.path(name)) })
	})
	g.is = map[string]string{}
	var compared []string
	reports := g.reports()
	for _, name := range slices.Concat(g.base.Changed, beside) {
		info, _ := os.Stat(g.path(name))
		if isReport(name, info, reports) {
			continue
		}
		g.changed = append(g.changed, name)
		wanted := isSource(name) || path.Base(name) == config.FileName || g.Run.Baseline != "" && name == g.name(g.Run.Baseline)
		if !wanted || info != nil && (!info.Mode().IsRegular() || info.Size() > largestText) {
			continue
		}
		if compared = append(compared, name); info != nil {
			data, err := os.ReadFile(g.path(name))
			if err != nil {
				return err
			}
			g.is[name] = string(data)
		}
	}
	g.was, err = g.base.Read(ctx, compared)
	return err
}

// compare pairs the declarations of the two sides, and finds the waivers.
func (g *gatherer) compare() {
	sources := func(texts map[string]string) map[string]string {
		texts = maps.Clone(texts)
		maps.DeleteFunc(texts, func(name, _ string) bool { return !isSource(name) })
		return texts
	}
	in := delta.Input{Base: sources(g.was), Head: sources(g.is), ForTests: g.forTests, Packages: map[string]string{}}
	for _, pkg := range g.program.Dependencies() {
		in.Packages[pkg.PkgPath] = pkg.Name
	}
	g.change = delta.Compare(in)
	g.report.waivers = slices.Concat(g.change.Waivers(), g.configWaivers(), g.baselineWaivers())
	g.report.unreverted = map[string]string{}
	for _, name := range g.changed {
		if why := g.whyNoRevert(name); why != "" {
			g.report.unreverted[name] = why
		}
	}
}

// mutable reports whether a Go file of the head is one to revert parts of.
func (g *gatherer) mutable(name string) bool {
	f := g.program.Files[name]
	return f != nil && filepath.IsLocal(name) && slices.Contains(g.program.Targets, f.Package) && !config.Covers(g.Run.Exclude, name)
}

// whyNoRevert keeps a change that no revert speaks of from passing for proven.
func (g *gatherer) whyNoRevert(name string) string {
	info, err := os.Lstat(g.path(name))
	switch {
	case g.forTests(name) || path.Base(name) == config.FileName:
		return ""
	case err != nil:
		return "deleted"
	case isModuleFile(name):
		return "the base is tested with its own module versions"
	case !isSource(name):
		return "not Go source"
	case info.Size() > largestText:
		return fmt.Sprintf("larger than %d MiB", largestText>>20)
	case !g.mutable(name):
		return "outside the packages, left out of the build, or excluded"
	case ast.IsGenerated(g.program.Files[name].Syntax):
		return "generated"
	}
	return ""
}

func isModuleFile(name string) bool {
	return slices.Contains([]string{"go.mod", "go.sum", "go.work", "go.work.sum"}, path.Base(name))
}

// touches reports whether the change is to a suite's package, tests, data or helpers.
func (g *gatherer) touches(s *load.Suite) bool {
	return slices.ContainsFunc(g.changed, func(name string) bool {
		switch {
		case strings.HasPrefix(name, path.Join(s.Dir, "testdata")+"/"):
			return true
		case isSource(name):
			return path.Dir(name) == s.Dir || g.forTests(name) && s.Files[g.program.Files[name]]
		}
		// Data that lies with no package's tests could be anyone's.
		owned := slices.ContainsFunc(g.program.Suites, func(other *load.Suite) bool {
			return strings.HasPrefix(name, path.Join(other.Dir, "testdata")+"/")
		})
		return g.forTests(name) && !owned
	})
}
