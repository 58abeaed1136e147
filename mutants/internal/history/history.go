// Package history remembers the last verdict of each mutant of a project, and what
// the project's tests looked like at the last run.
//
// The record only informs people and orders work. No verdict depends on it, so a record
// that is missing or damaged is treated as empty.
package history

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/triage"
	"github.com/redhanded-go/redhanded/mutants/mutant"
	"github.com/redhanded-go/redhanded/mutants/report"
)

// maxAge is how long the record of a project is kept after its last run.
const maxAge = 30 * 24 * time.Hour

// A Record is the history of one module or workspace.
type Record struct {
	// Last holds the last verdict of each mutant that has had one. It is never nil.
	Last *mutant.Result

	root string
	// base is the path of the record's files, without their extensions.
	base string
	// tests is nil if no run has been recorded.
	tests map[string]testFile
}

// Open reads the record of the project at root from a cache directory, which may be
// empty for the default. If noCache is set, the record is empty and is never written.
func Open(cacheDir string, noCache bool, root string) *Record {
	r := &Record{Last: &mutant.Result{}, root: root}
	userDir, err := os.UserCacheDir()
	if noCache || cacheDir == "" && err != nil {
		return r
	}
	r.base = filepath.Join(cmp.Or(cacheDir, filepath.Join(userDir, "redhanded")), "last-runs", hash([]byte(root)))
	data, _ := os.ReadFile(r.base + ".report.json")
	if last, err := report.ReadJSON(bytes.NewReader(data)); err == nil {
		r.Last = last
	}
	data, _ = os.ReadFile(r.base + ".tests.json")
	if json.Unmarshal(data, &r.tests) != nil {
		r.tests = nil
	}
	return r
}

// Save writes the verdicts of a run and the present state of the tests. It keeps the
// earlier verdicts of other mutants, unless their files have changed. It does not
// change r.Last.
func (r *Record) Save(run *mutant.Result) error {
	if r.base == "" {
		return nil
	}
	var verdicts bytes.Buffer
	if err := report.JSON(&verdicts, r.updated(run)); err != nil {
		return err
	}
	tests, err := json.Marshal(scanTests(r.root, r.tests))
	if err != nil {
		return err
	}
	dir := filepath.Dir(r.base)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	removeOld(dir)
	return errors.Join(replace(r.base+".report.json", verdicts.Bytes()), replace(r.base+".tests.json", tests))
}

func (r *Record) updated(run *mutant.Result) *mutant.Result {
	next := &mutant.Result{Root: r.root, Sources: map[string]string{}}
	maps.Copy(next.Sources, run.Sources)
	outdated := map[string]bool{}
	for file, text := range r.Last.Sources {
		now, inRun := run.Sources[file]
		if !inRun {
			data, _ := os.ReadFile(filepath.Join(r.root, filepath.FromSlash(file)))
			now = string(data)
		}
		outdated[file] = now != text
		if !outdated[file] {
			next.Sources[file] = text
		}
	}
	judged := map[string]bool{}
	for _, o := range run.Outcomes {
		if o.Status.Caught() {
			o.CoveredBy = nil // these lists are most of a report's size
		}
		if o.Status != mutant.Pending {
			judged[o.ID] = true
			next.Outcomes = append(next.Outcomes, o)
		}
	}
	for _, o := range r.Last.Outcomes {
		if !judged[o.ID] && !slices.ContainsFunc(o.Files(), func(file string) bool { return outdated[file] }) {
			next.Outcomes = append(next.Outcomes, o)
		}
	}
	slices.SortFunc(next.Outcomes, func(a, b mutant.Outcome) int { return mutant.Compare(a.Mutant, b.Mutant) })
	triage.Rank(next)
	return next
}

// replace writes a file in one step, because several runs may share it.
func replace(file string, data []byte) error {
	temporary := fmt.Sprintf("%s.%d", file, os.Getpid())
	if err := os.WriteFile(temporary, data, 0o600); err != nil {
		return errors.Join(err, os.Remove(temporary))
	}
	return os.Rename(temporary, file)
}

func removeOld(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > maxAge {
			_ = os.Remove(filepath.Join(dir, entry.Name())) // the next run tries again
		}
	}
}

func hash(data []byte) string {
	sum := sha256.Sum256(data)
	return fmt.Sprintf("%x", sum[:12])
}
