package report

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/redhanded-go/redhanded/internal/text"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// maxReportSize is room for about a million mutants.
const maxReportSize = 512 << 20

// ReadJSON reads a report that [JSON] wrote. It refuses a report that is cut off,
// damaged or over 512 MiB. It also refuses a report from another tool, because
// such a report lacks data that the gate needs.
func ReadJSON(r io.Reader) (*mutant.Result, error) {
	data, err := text.Read(r, "report", maxReportSize)
	if err != nil {
		return nil, err
	}
	in := json.NewDecoder(bytes.NewReader(data))
	var report jsonReport
	err = in.Decode(&report)
	switch {
	case errors.Is(err, io.EOF):
		return nil, errors.New("the report is empty")
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, fmt.Errorf("the report is cut off after %d bytes", len(data))
	case report.Run != nil && report.Run.Format > formatVersion:
		const format = "the report has format %d, and this mutate reads format %d: upgrade it"
		return nil, fmt.Errorf(format, report.Run.Format, formatVersion)
	case err != nil:
		return nil, fmt.Errorf("not a report from mutate --json: %w", err)
	case report.Run == nil || report.Run.Format != formatVersion || report.Files == nil:
		return nil, errors.New("not a report from mutate --json")
	}
	if _, err := in.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("more text follows the report: give each report a file of its own")
	}
	result, err := decode(&report)
	if err != nil {
		return nil, fmt.Errorf("the report is damaged: %w", err)
	}
	return result, nil
}

func decode(report *jsonReport) (*mutant.Result, error) {
	r := &mutant.Result{
		Root:    report.ProjectRoot,
		Sources: map[string]string{},
		Shard:   (*mutant.Shard)(report.Run.Shard),
		Elapsed: report.Run.Elapsed,
		Audited: report.Run.Audited,
		Error:   report.Run.Error,
	}
	for _, left := range report.Run.LeftOut {
		r.LeftOut = append(r.LeftOut, mutant.LeftOut(left))
	}
	for name, file := range report.Files {
		if file == nil {
			return nil, fmt.Errorf("%q has no source", name)
		}
		r.Sources[name] = file.Source
	}
	d := decoder{sources: index(r.Sources), tests: map[string]mutant.Test{}}
	for name, file := range report.TestFiles {
		for _, t := range file.Tests {
			test := mutant.Test{Package: t.Detail.Package, Name: t.Name, Line: t.Detail.Line}
			if !t.Detail.NoFile {
				test.File = name
			}
			d.tests[t.ID] = test
		}
	}
	for _, name := range slices.Sorted(maps.Keys(report.Files)) {
		for _, m := range report.Files[name].Mutants {
			o, err := d.outcome(name, m)
			if err != nil {
				return nil, fmt.Errorf("mutant %q: %w", m.ID, err)
			}
			r.Outcomes = append(r.Outcomes, o)
		}
	}
	for _, t := range report.Run.Tests {
		test := mutant.Test{Package: t.Package, Name: t.Name, File: t.File, Line: t.Line}
		r.Tests = append(r.Tests, test)
		setDuration(r, test, t.Duration.duration())
	}
	if matrix := report.Run.Matrix; matrix != nil {
		excluded, err := d.lookUp(matrix.Excluded)
		if err != nil {
			return nil, err
		}
		r.Matrix = &mutant.Matrix{Excluded: excluded}
	}
	var err error
	r.FlakyTests, err = d.lookUp(report.Run.FlakyTests)
	return r, err
}

// setDuration records the time of a test, unless a longer one is known.
func setDuration(r *mutant.Result, test mutant.Test, d time.Duration) {
	if d <= r.Durations[test] {
		return
	}
	if r.Durations == nil {
		r.Durations = map[mutant.Test]time.Duration{}
	}
	r.Durations[test] = d
}

type decoder struct {
	sources sources
	tests   map[string]mutant.Test
}

var statuses = []mutant.Status{
	mutant.Killed, mutant.Timeout, mutant.Survived, mutant.NoCoverage,
	mutant.CompileError, mutant.RuntimeError, mutant.Ignored, mutant.Pending,
}

func (d decoder) outcome(file string, m jsonMutant) (o mutant.Outcome, err error) {
	o.Mutant = mutant.Mutant{ID: m.ID, Operator: m.MutatorName, Func: m.Detail.Func}
	o.Verdict = mutant.Verdict{Status: mutant.Status(m.Status), Reason: m.StatusReason, Unmet: m.Detail.Unmet}
	o.Flaky = m.Detail.Flaky
	o.Accepted = m.Detail.Accepted
	o.Duration = m.Duration.duration()
	o.Gap = m.Detail.Gap
	o.Leads = m.Detail.Leads
	o.Advice = m.Detail.Advice
	if !slices.Contains(statuses, o.Status) {
		return o, fmt.Errorf("unknown status %q", m.Status)
	}
	for _, e := range append([]jsonEdit{{file, m.Location, m.Replacement}}, m.Detail.MoreEdits...) {
		edit, err := d.edit(e)
		if err != nil {
			return o, err
		}
		o.Edits = append(o.Edits, edit)
	}
	o.Before, o.After = d.sources[file].text[o.Edits[0].Start:o.Edits[0].End], m.Replacement
	if m.Detail.Before != nil {
		o.Before = *m.Detail.Before
	}
	if m.Detail.After != nil {
		o.After = *m.Detail.After
	}
	if n := m.Detail.Named; n != nil {
		o.Named = &mutant.Named{
			File: n.File, Line: n.Line, Why: n.Why, KilledBy: n.KilledBy,
			Command: n.Command, Suites: n.Suites, Survives: n.Survives, Stale: n.Stale,
		}
	} else if o.Operator == mutant.NamedOperator {
		return o, errors.New("its entry from mutants.toml is missing")
	}
	if row := m.Detail.Row; row != nil {
		o.Row = &mutant.Row{}
		if o.Row.Killers, err = d.lookUp(row.Killers); err != nil {
			return o, err
		}
		if o.Row.Unknown, err = d.lookUp(row.Unknown); err != nil {
			return o, err
		}
	}
	if o.KilledBy, err = d.lookUp(m.KilledBy); err != nil {
		return o, err
	}
	o.CoveredBy, err = d.lookUp(m.CoveredBy)
	return o, err
}

func (d decoder) edit(e jsonEdit) (mutant.Edit, error) {
	if s, ok := d.sources[e.File]; ok {
		start, startOK := s.offset(e.Location.Start)
		end, endOK := s.offset(e.Location.End)
		if startOK && endOK && start <= end {
			return mutant.Edit{File: e.File, Start: start, End: end, Text: e.Replacement}, nil
		}
	}
	return mutant.Edit{}, fmt.Errorf("it lies outside the source of %q", e.File)
}

func (d decoder) lookUp(ids []string) ([]mutant.Test, error) {
	tests := slices.Grow([]mutant.Test(nil), len(ids))
	for _, id := range ids {
		test, ok := d.tests[id]
		if !ok {
			return nil, fmt.Errorf("testFiles has no test %q", id)
		}
		tests = append(tests, test)
	}
	return tests, nil
}
