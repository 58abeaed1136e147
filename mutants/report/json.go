package report

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/internal/version"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// JSON writes r in the mutation-testing-report format, version 2, on one line.
// The same result always gives the same bytes. [ReadJSON] restores the result,
// except that each byte of invalid UTF-8 has become U+FFFD, and that the
// durations of mutants and tests are whole microseconds.
func JSON(w io.Writer, r *mutant.Result) error {
	report, err := encode(r)
	if err != nil {
		return err
	}
	out := json.NewEncoder(w)
	out.SetEscapeHTML(false)
	return out.Encode(report)
}

func encode(r *mutant.Result) (*jsonReport, error) {
	all, err := indexResult(r)
	if err != nil {
		return nil, err
	}
	tests := testIDs{}
	run := &jsonRun{
		Format:     formatVersion,
		Elapsed:    r.Elapsed,
		Shard:      (*jsonShard)(r.Shard),
		FlakyTests: tests.of(r.FlakyTests),
		Audited:    r.Audited,
		Error:      r.Error,
	}
	for _, left := range r.LeftOut {
		run.LeftOut = append(run.LeftOut, jsonLeftOut(left))
	}
	for _, t := range r.Tests {
		run.Tests = append(run.Tests, jsonRunTest{t.Package, t.Name, t.File, t.Line, inMilliseconds(r.Durations[t])})
	}
	if r.Matrix != nil {
		run.Matrix = &jsonMatrix{Excluded: tests.of(r.Matrix.Excluded)}
		tests.of(r.Tests) // viewers can now tell which tests kill nothing
	}
	report := &jsonReport{
		SchemaVersion: schemaVersion,
		Thresholds:    jsonThresholds{High: 80, Low: 60},
		Framework:     jsonFramework{Name: "redhanded", Version: version.String()},
		Config:        jsonConfig{DisableBail: r.Matrix != nil},
		ProjectRoot:   r.Root,
		Run:           run,
		Files:         map[string]*jsonFile{},
	}
	for name, text := range r.Sources {
		language := cmp.Or(strings.TrimPrefix(path.Ext(name), "."), "text")
		report.Files[name] = &jsonFile{Language: language, Source: text, Mutants: []jsonMutant{}}
	}
	for _, o := range r.Outcomes {
		file := report.Files[o.Edits[0].File]
		file.Mutants = append(file.Mutants, encodeMutant(o, all, tests))
	}
	report.TestFiles = tests.files()
	return report, nil
}

func encodeMutant(o mutant.Outcome, all sources, tests testIDs) jsonMutant {
	first := o.Edits[0]
	m := jsonMutant{
		ID:           o.ID,
		MutatorName:  o.Operator,
		Location:     all.locate(first),
		Replacement:  first.Text,
		Status:       string(cmp.Or(o.Status, mutant.Pending)),
		StatusReason: o.Reason,
		KilledBy:     tests.of(o.KilledBy),
		CoveredBy:    tests.of(o.CoveredBy),
		Duration:     inMilliseconds(o.Duration),
		Detail:       jsonDetail{Func: o.Func, Unmet: o.Unmet, Accepted: o.Accepted, Flaky: o.Flaky},
	}
	m.Detail.Gap = o.Gap
	m.Detail.Leads = o.Leads
	m.Detail.Advice = o.Advice
	if o.Before != all[first.File].text[first.Start:first.End] {
		m.Detail.Before = new(o.Before)
	}
	if o.After != first.Text {
		m.Detail.After = new(o.After)
	}
	for _, e := range o.Edits[1:] {
		m.Detail.MoreEdits = append(m.Detail.MoreEdits, jsonEdit{e.File, all.locate(e), e.Text})
	}
	if n := o.Named; n != nil {
		// Viewers show neither the ID nor why the gate fails, so the description does.
		m.Description = join("\n", join(": ", o.ID, n.Why), n.Stale, strings.Join(o.Unmet, "\n"))
		m.Detail.Named = &jsonNamed{
			Passed: o.Passes(), File: n.File, Line: n.Line, Why: n.Why, KilledBy: n.KilledBy,
			Command: n.Command, Suites: n.Suites, Survives: n.Survives, Stale: n.Stale,
		}
	} else {
		m.Description = join(" in ", o.ID, o.Func)
	}
	if o.Flaky {
		m.Description += " (killed only sometimes)"
	}
	if o.Row != nil {
		m.Detail.Row = &jsonRow{Killers: tests.of(o.Row.Killers), Unknown: tests.of(o.Row.Unknown)}
	} else if o.Status.Caught() && len(o.CoveredBy) > max(len(o.KilledBy), 1) {
		// Viewers take killedBy for the complete list.
		m.Description += " (other tests may kill it too)"
	}
	return m
}

// testIDs gives each test an ID that is the same in every run and shard. The ID
// is short because coveredBy repeats it for each mutant.
type testIDs map[mutant.Test]string

func (ids testIDs) of(tests []mutant.Test) []string {
	var list []string
	for _, t := range tests {
		id, ok := ids[t]
		if !ok {
			sum := sha256.Sum256([]byte(t.Package + "\x00" + t.File + "\x00" + t.Name))
			id = base64.RawURLEncoding.EncodeToString(sum[:6])
			ids[t] = id
		}
		list = append(list, id)
	}
	return list
}

func (ids testIDs) files() map[string]jsonTestFile {
	files := map[string]jsonTestFile{}
	listed := map[string]bool{}
	for _, t := range slices.SortedFunc(maps.Keys(ids), compareTests) {
		// A verdict from the cache may have an old line number for the same test.
		if listed[ids[t]] {
			continue
		}
		listed[ids[t]] = true
		detail := jsonTestDetail{Package: t.Package, Line: t.Line, NoFile: t.File == ""}
		test := jsonTest{ID: ids[t], Name: t.Name, Detail: detail}
		key := cmp.Or(t.File, t.Package)
		files[key] = jsonTestFile{append(files[key].Tests, test)}
	}
	return files
}

func compareTests(a, b mutant.Test) int {
	return cmp.Or(
		cmp.Compare(a.File, b.File),
		cmp.Compare(a.Line, b.Line),
		cmp.Compare(a.Name, b.Name),
		cmp.Compare(a.Package, b.Package),
	)
}
