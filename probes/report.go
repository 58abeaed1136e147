package probes

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

const (
	reportFormat  = 1
	maxReportSize = 16 << 20 // The report of all the built-in probes is under 100 kB.
)

// A Verdict is the outcome of a case.
type Verdict string

// These are the verdicts.
const (
	Pass  Verdict = "pass"
	Skip  Verdict = "skip"  // the target or the machine cannot do what the case needs
	Gap   Verdict = "gap"   // the target did not handle the hazard or the control correctly
	Error Verdict = "error" // the case could not be set up, or the target failed
)

// severity is higher for a worse verdict, and negative for an unknown one.
func (v Verdict) severity() int { return slices.Index([]Verdict{Skip, Pass, Gap, Error}, v) }

// Facts are what a case observed, by name.
type Facts map[string]bool

// String returns the facts as name=value, sorted by name.
func (f Facts) String() string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(f)) {
		pairs = append(pairs, fmt.Sprintf("%s=%t", name, f[name]))
	}
	return strings.Join(pairs, " ")
}

// A Result is the outcome of one case of one probe.
type Result struct {
	Probe   string   `json:"probe"`
	Case    string   `json:"case"`
	Control bool     `json:"control"`
	Facts   Facts    `json:"facts"`
	Verdict Verdict  `json:"verdict"`
	Reason  string   `json:"reason,omitempty"` // why it is not a pass
	Log     []string `json:"log"`
}

func (r Result) id() string { return r.Probe + " " + r.Case }

// A Report holds the results of a battery, in the order of its probes.
type Report struct {
	Format int    `json:"format"`
	Target string `json:"target"`
	// Revision is the git commit of the working directory, followed by "-dirty" if a
	// tracked file has changed. It is empty if there is no commit.
	Revision string   `json:"revision"`
	Platform string   `json:"platform"`
	Results  []Result `json:"results"`
}

// Verdict returns the worst verdict in the report. It is [Skip] only if
// nothing ran.
func (r *Report) Verdict() Verdict {
	worst := Skip
	for _, res := range r.Results {
		if res.Verdict.severity() > worst.severity() {
			worst = res.Verdict
		}
	}
	return worst
}

// WriteJSON writes the report in the form that [ReadReport] reads.
func (r *Report) WriteJSON(w io.Writer) error {
	enc := json.NewEncoder(w)
	enc.SetIndent("", "  ")
	enc.SetEscapeHTML(false)
	return enc.Encode(r)
}

// ReadReport reads a JSON report, and refuses one that is damaged or of
// another format.
func ReadReport(r io.Reader) (*Report, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxReportSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxReportSize {
		return nil, fmt.Errorf("not a probes report: larger than %d MiB", maxReportSize>>20)
	}
	var report Report
	if err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), &report); err != nil {
		return nil, fmt.Errorf("not a probes report in UTF-8 JSON: %w", err)
	}
	if err := report.validate(); err != nil {
		return nil, err
	}
	return &report, nil
}

func (r *Report) validate() error {
	switch {
	case r.Format == 0:
		return errors.New(`not a probes report: it has no "format"`)
	case r.Format != reportFormat:
		return fmt.Errorf("the report has format %d, and this version reads format %d", r.Format, reportFormat)
	case len(r.Results) == 0:
		return errors.New("the report has no results")
	}
	seen := make(map[string]bool)
	for i, res := range r.Results {
		switch {
		case res.Probe == "" || res.Case == "":
			return fmt.Errorf("result %d lacks its probe or case", i+1)
		case res.Verdict.severity() < 0:
			return fmt.Errorf("result %d has the unknown verdict %q", i+1, res.Verdict)
		case seen[res.id()]:
			return fmt.Errorf("result %d repeats %q", i+1, res.id())
		}
		seen[res.id()] = true
	}
	return nil
}
