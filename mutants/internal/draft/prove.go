package draft

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/redhanded-go/redhanded/internal/text"
	"github.com/redhanded-go/redhanded/mutants"
	"github.com/redhanded-go/redhanded/mutants/internal/draft/search"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/runner"
	"github.com/redhanded-go/redhanded/mutants/internal/tree"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// maxRounds is how often a file is tried, each time without the cases that failed before.
const maxRounds = 6

// A proof tries one version of a test file.
type proof struct {
	*drafter
	*sheet
	file   File
	tables []*table
	// rejected holds the rows that have failed, with the cause.
	rejected map[*row]string
	// caught holds the IDs of the mutants that the engine has seen the file kill.
	caught map[string]bool
}

// prove adds to the result a file with those of the cases that can be proven. Every
// step must pass on the very text that is shown.
func (d *drafter) prove(ctx context.Context, s *sheet, cases []search.Case) (err error) {
	name, err := d.freeFileName()
	for round := 0; round < maxRounds && len(cases) > 0 && err == nil; round++ {
		p := &proof{drafter: d, sheet: s, file: File{Name: name}, rejected: map[*row]string{}}
		p.tables = s.tabulate(cases)
		for _, step := range []func(context.Context) error{p.write, p.vet, p.repeat, p.shuffle, p.judge} {
			if err == nil && len(p.rejected) == 0 {
				err = step(ctx)
			}
		}
		if err == nil && len(p.rejected) == 0 {
			p.accept()
			break
		}
		cases = nil
		for _, t := range p.tables {
			for _, r := range t.rows {
				if p.rejected[r] == "" {
					cases = append(cases, r.Case)
					continue
				}
				for _, kill := range r.Kills {
					d.note(s.mutants[kill.Mutant].ID, Skipped, "an input was found, but its test "+p.rejected[r])
				}
			}
		}
	}
	return err
}

// freeFileName returns the name of a test file that the package does not have.
func (d *drafter) freeFileName() (string, error) {
	for n := 1; ; n++ {
		name := path.Join(d.dir, strings.Replace(fmt.Sprintf("draft%d_test.go", n), "draft1_", "draft_", 1))
		if _, err := os.Lstat(d.onDisk(name)); errors.Is(err, fs.ErrNotExist) {
			return name, nil
		} else if err != nil {
			return "", err
		}
	}
}

func (d *drafter) onDisk(name string) string {
	return filepath.Join(d.Project.Root, filepath.FromSlash(name))
}

func (p *proof) reject(cause string, tables ...*table) {
	for _, t := range tables {
		for _, r := range t.rows {
			p.rejected[r] = cause
		}
	}
}

func (p *proof) write(context.Context) (err error) {
	for _, t := range p.tables {
		if _, err := p.render([]*table{t}); err != nil {
			p.reject("does not compile: "+err.Error(), t)
		}
	}
	if len(p.rejected) == 0 {
		p.file.Text, err = p.render(p.tables)
	}
	return err
}

// run runs a go command in a copy that has the file. If withFile is false, the copy lacks it.
func (p *proof) run(ctx context.Context, withFile bool, env []string, args ...string) (*runner.Result, error) {
	build := p.Pool.Shared(nil)
	if withFile {
		overlay := tree.Overlay{p.Pool.Snapshot().Rel(p.onDisk(p.file.Name)): p.file.Text}
		build = p.Pool.Shared(func(string) tree.Overlay { return overlay })
	}
	command := &worker.Command{Args: append([]string{"go"}, args...), Dir: p.onDisk(p.dir), Env: env}
	return runner.New(p.Pool, build, p.Config.Settings.Reset).Run(ctx, p.Pool.Workers[0], runner.Request{
		Spec:   runner.Spec{Command: command},
		Serial: p.Serial(&load.Suite{Package: p.pkg.PkgPath, Dir: p.dir}),
		Limits: worker.Limits{Time: runner.DefaultTimeout},
	})
}

// test runs go test with the user's flags, and then with more.
func (p *proof) test(ctx context.Context, withFile bool, env []string, flags ...string) (*runner.Result, error) {
	user := p.Flags.Test
	// An argument that is no flag of package testing ends the parsing of flags.
	endsFlags := func(arg string) bool { return !strings.HasPrefix(arg, "-test.") }
	end := slices.IndexFunc(append(slices.Clip(user), ""), endsFlags)
	args := slices.Concat([]string{"test", "-vet=off"}, p.Flags.Build, []string{"."}, user[:end], flags)
	if len(p.Flags.Exec) > 0 {
		args = slices.Insert(args, 1, "-exec="+strings.Join(p.Flags.Exec, " "))
	}
	if end < len(user) {
		args = slices.Concat(args, []string{"-args"}, user[end:])
	}
	return p.run(ctx, withFile, env, args...)
}

// vet rejects the tests that do not compile, or that go vet complains of.
func (p *proof) vet(ctx context.Context) error {
	r, err := p.run(ctx, true, nil, slices.Concat([]string{"vet"}, p.Flags.Build, []string{"."})...)
	if err != nil {
		return err
	}
	lines := strings.Split(p.file.Text, "\n")
	complaint := regexp.MustCompile(`(?m)(?:^|[ /\\])` + regexp.QuoteMeta(path.Base(p.file.Name)) + `:(\d+):\d+: (.*)`)
	for _, match := range complaint.FindAllStringSubmatch(r.Text, -1) {
		line, _ := strconv.Atoi(match[1]) // it consists of digits
		before := strings.Join(lines[:min(line, len(lines))], "\n")
		blamed := p.tables
		if n := strings.Count(before, "\nfunc Test"); n > 0 {
			blamed = p.tables[n-1 : n]
		}
		p.reject("does not pass go vet: "+match[2], blamed...)
	}
	return nil
}

// repeat rejects the cases that do not pass many times by themselves. They run in an
// unusual time zone, so that a result which depends on the machine's zone is not pinned.
func (p *proof) repeat(ctx context.Context) error {
	var names []string
	for _, t := range p.tables {
		names = append(names, t.name)
	}
	r, err := p.test(ctx, true, []string{"TZ=Pacific/Chatham"}, "-count=20", "-shuffle=1", "-run="+runner.AnyOf(names))
	if err == nil && r.Failed() && !p.rejectFailures(r, "does not always pass") {
		p.reject("does not run: "+text.OneLine(r.Text), p.tables...)
	}
	return err
}

// shuffle rejects the cases that depend on the package's other tests, or that disturb them.
func (p *proof) shuffle(ctx context.Context) error {
	flags := []string{"-count=3", "-shuffle=2"}
	r, err := p.test(ctx, true, nil, flags...)
	if err != nil || !r.Failed() || p.rejectFailures(r, "fails after the other tests") {
		return err
	}
	// The other tests may not bear this by themselves. Then only the engine tries them together with the file.
	control, err := p.test(ctx, false, nil, flags...)
	if err == nil && !control.Failed() {
		p.reject("makes other tests fail", p.tables...)
	}
	return err
}

// rejectFailures rejects the cases that have failed in a run, and reports whether there are any.
func (p *proof) rejectFailures(result *runner.Result, cause string) bool {
	for _, t := range p.tables {
		inRow := false
		for _, r := range t.rows {
			if slices.Contains(result.Failures, t.name+"/"+strings.ReplaceAll(r.name, " ", "_")) {
				p.rejected[r], inRow = cause, true
			}
		}
		if !inRow && slices.Contains(result.Failures, t.name) {
			p.reject(cause, t)
		}
	}
	return len(p.rejected) > 0
}

// judge has the engine try the mutants with the file, and rejects the cases whose mutants are all missed.
func (p *proof) judge(ctx context.Context) error {
	opts := mutants.Options{
		Dir: p.Dir, Packages: []string{p.onDisk(p.dir)}, Added: map[string]string{p.file.Name: p.file.Text},
		Tags: p.Tags, Race: p.Race, Short: p.Short, BuildFlags: p.BuildFlags, TestFlags: p.TestFlags, Skip: p.Skip,
		Jobs: p.Jobs, Engine: p.Engine, Isolate: p.Isolate, Timeout: p.Timeout, Memory: p.Memory,
	}
	for _, t := range p.tables {
		for _, r := range t.rows {
			for _, kill := range r.Kills {
				opts.IDs = append(opts.IDs, p.mutants[kill.Mutant].ID)
			}
		}
	}
	result, err := mutants.Run(ctx, opts)
	if ctx.Err() != nil {
		return ctx.Err()
	} else if err != nil {
		p.reject("cannot be judged: "+text.OneLine(err.Error()), p.tables...)
		return nil
	}
	p.caught = map[string]bool{}
	isOther := func(t mutant.Test) bool { return t.File != "" && t.File != p.file.Name }
	for _, o := range result.Outcomes {
		p.caught[o.ID] = o.Status.Caught() && !o.Flaky && !slices.ContainsFunc(o.KilledBy, isOther)
	}
	isCaught := func(kill search.Kill) bool { return p.caught[p.mutants[kill.Mutant].ID] }
	for _, t := range p.tables {
		for _, r := range t.rows {
			if !slices.ContainsFunc(r.Kills, isCaught) {
				p.rejected[r] = "does not kill the mutant"
			}
		}
	}
	return nil
}

// accept adds the file to the result.
func (p *proof) accept() {
	for _, t := range p.tables {
		for _, r := range t.rows {
			for _, kill := range r.Kills {
				if id := p.mutants[kill.Mutant].ID; p.caught[id] {
					p.file.Kills++
					p.note(id, Drafted, fmt.Sprintf("`%s` gives %s, and with the mutant %s",
						text.Clip(oneLine(r.Script), 200), text.Clip(kill.Instead, 80), text.Clip(kill.Gives, 80)))
				}
			}
		}
	}
	p.file.Tests = len(p.tables)
	p.result.Files = append(p.result.Files, p.file)
}
