package evidence

import (
	"context"
	"fmt"
	"go/ast"
	"go/build"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/evidence/internal/delta"
	"github.com/redhanded-go/redhanded/mutants/internal/config"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/tree"
)

// largestText is the size of the largest file that is read for comparison.
const largestText = 16 << 20

func inTestdata(name string) bool { return strings.Contains("/"+name, "/testdata/") }

func isSource(name string) bool {
	return strings.HasSuffix(name, ".go") && !inTestdata(name) && !strings.HasPrefix(name, "vendor/")
}

// forTests reports whether a file goes with the head's tests when they are run on the base.
func (g *gatherer) forTests(name string) bool {
	return strings.HasSuffix(name, "_test.go") || inTestdata(name) || config.Covers(g.Config.Settings.TestSupport, name)
}

// readChange lists the changed files that concern this module, and reads both
// versions of those that are compared. A file concerns the module if the module
// builds with it, or if it is below top and in no other module.
func (g *gatherer) readChange(ctx context.Context, top string) (err error) {
	g.headText = map[string]string{}
	var compared []string
	for _, name := range slices.Concat(g.base.Changed, g.base.Beside) {
		contains := func(dir string) bool { return tree.Within(dir, g.path(name)) }
		used := slices.ContainsFunc(g.Project.Replacements, contains)
		own := (contains(top) || slices.ContainsFunc(g.Project.Modules, contains)) && !g.inOtherModule(name)
		info, _ := os.Stat(g.path(name))
		if !used && !own || g.isReport(name, info) {
			continue
		}
		g.changed = append(g.changed, name)
		isBaseline := g.Run.Baseline != "" && name == g.name(g.Run.Baseline)
		wanted := isSource(name) || path.Base(name) == config.FileName || isBaseline
		if !wanted || info != nil && (!info.Mode().IsRegular() || info.Size() > largestText) {
			continue
		}
		compared = append(compared, name)
		if info != nil {
			data, err := os.ReadFile(g.path(name))
			if err != nil {
				return err
			}
			g.headText[name] = string(data)
		}
	}
	g.baseText, err = g.base.Read(ctx, compared)
	return err
}

// compare pairs the declarations of the base and the head, and finds the waivers.
func (g *gatherer) compare() {
	sources := func(texts map[string]string) map[string]string {
		texts = maps.Clone(texts)
		maps.DeleteFunc(texts, func(name, _ string) bool { return !isSource(name) })
		return texts
	}
	in := delta.Input{
		Base:     sources(g.baseText),
		Head:     sources(g.headText),
		ForTests: g.forTests,
		Builds:   g.builds,
		Packages: map[string]string{},
	}
	for _, pkg := range g.Program.Dependencies() {
		in.Packages[pkg.PkgPath] = pkg.Name
	}
	g.delta = delta.Compare(in)
	g.report.waivers = slices.Concat(g.delta.Waivers(), g.configWaivers(), g.baselineWaivers())
	g.report.unreverted = map[string]string{}
	for _, name := range g.changed {
		if why := g.whyNoRevert(name); why != "" {
			g.report.unreverted[name] = why
		}
	}
}

// builds reports whether go test, with the run's flags, would compile a file that has the given text.
func (g *gatherer) builds(name, text string) bool {
	env := g.Project.Env
	c := build.Default
	c.GOOS, c.GOARCH = env["GOOS"], env["GOARCH"]
	c.CgoEnabled = env["CGO_ENABLED"] == "1"
	c.BuildTags = g.Flags.Tags()
	c.OpenFile = func(string) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(text)), nil }
	matched, _ := c.MatchFile("", path.Base(name)) // The go command reports a malformed constraint.
	return matched && !strings.Contains("/"+name, "/_")
}

// mutable reports whether parts of a Go file of the head may be reverted.
func (g *gatherer) mutable(name string) bool {
	f := g.Program.Files[name]
	isTarget := f != nil && slices.Contains(g.Program.Targets, f.Package)
	return isTarget && filepath.IsLocal(name) && !config.Covers(g.Run.Exclude, name)
}

// whyNoRevert says why a changed file can have no revert, or returns "". The
// report names such a file, so that no reader takes it for proven.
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
	case ast.IsGenerated(g.Program.Files[name].Syntax):
		return "generated"
	}
	return ""
}

func isModuleFile(name string) bool {
	return slices.Contains([]string{"go.mod", "go.sum", "go.work", "go.work.sum"}, path.Base(name))
}

// mayAffect reports whether the change could alter the result of a suite. Any
// test may read a file that is not Go source, and so may a program that a test starts.
func (g *gatherer) mayAffect(s *load.Suite) bool {
	linked := map[string]bool{}
	for f := range s.Files {
		linked[path.Dir(f.Name)] = true
	}
	return g.touches(s) || g.Effects.Suite(s).Spawns || slices.ContainsFunc(g.changed, func(name string) bool {
		return !strings.HasSuffix(name, "_test.go") && (!isSource(name) || linked[path.Dir(name)])
	})
}

// touches reports whether the change is to a suite's own package, tests, data or helpers.
func (g *gatherer) touches(s *load.Suite) bool {
	return slices.ContainsFunc(g.changed, func(name string) bool {
		switch {
		case strings.HasPrefix(name, path.Join(s.Dir, "testdata")+"/"):
			return true
		case isSource(name):
			return path.Dir(name) == s.Dir || g.forTests(name) && s.Files[g.Program.Files[name]]
		}
		// Any suite may use test data that is in no suite's testdata directory.
		owned := slices.ContainsFunc(g.Program.Suites, func(other *load.Suite) bool {
			return strings.HasPrefix(name, path.Join(other.Dir, "testdata")+"/")
		})
		return g.forTests(name) && !owned
	})
}
