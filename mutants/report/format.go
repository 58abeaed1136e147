package report

import (
	"math"
	"time"
)

// These types are the mutation-testing-report format. Data for which the format
// has no field goes under the key "redhanded". The schema allows that key, and
// viewers ignore it.

const (
	schemaVersion = "2"
	// formatVersion must be raised when a reader of the previous version would
	// misunderstand the data under "redhanded".
	formatVersion = 1
)

type jsonReport struct {
	SchemaVersion string                  `json:"schemaVersion"`
	Thresholds    jsonThresholds          `json:"thresholds"`
	Framework     jsonFramework           `json:"framework"`
	Config        jsonConfig              `json:"config"`
	ProjectRoot   string                  `json:"projectRoot,omitempty"`
	Run           *jsonRun                `json:"redhanded"`
	Files         map[string]*jsonFile    `json:"files"`
	TestFiles     map[string]jsonTestFile `json:"testFiles"`
}

// jsonThresholds are the scores at which a viewer changes colour.
type jsonThresholds struct {
	High int `json:"high"`
	Low  int `json:"low"`
}

type jsonConfig struct {
	// DisableBail is Stryker's name for a run that goes on after a mutant's first killer.
	DisableBail bool `json:"disableBail"`
}

type jsonFramework struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

type jsonRun struct {
	Format  int           `json:"format"`
	Elapsed time.Duration `json:"elapsedNanoseconds"`
	Shard   *jsonShard    `json:"shard,omitempty"`
	// Tests lists every test. Without a matrix, testFiles has only those that a verdict names.
	Tests  []jsonRunTest `json:"tests,omitempty"`
	Matrix *jsonMatrix   `json:"matrix,omitempty"`
	// FlakyTests holds IDs from testFiles.
	FlakyTests []string      `json:"flakyTests,omitempty"`
	LeftOut    []jsonLeftOut `json:"leftOut,omitempty"`
	Audited    int           `json:"audited,omitempty"`
	Error      string        `json:"error,omitempty"`
}

type jsonRunTest struct {
	Package  string       `json:"package"`
	Name     string       `json:"name"`
	File     string       `json:"file"`
	Line     int          `json:"line"`
	Duration milliseconds `json:"duration,omitempty"`
}

// milliseconds is the schema's unit of time.
type milliseconds float64

func inMilliseconds(d time.Duration) milliseconds { return milliseconds(d.Microseconds()) / 1000 }

func (ms milliseconds) duration() time.Duration {
	return time.Duration(math.Round(float64(ms)*1000)) * time.Microsecond
}

// jsonMatrix and jsonRow hold IDs from testFiles.
type jsonMatrix struct {
	Excluded []string `json:"excluded,omitempty"`
}

type jsonRow struct {
	Killers []string `json:"killers,omitempty"`
	Unknown []string `json:"unknown,omitempty"`
}

type jsonLeftOut struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

type jsonShard struct {
	Index   int    `json:"index"`
	Count   int    `json:"count"`
	Sources string `json:"sources"`
}

type jsonFile struct {
	Language string       `json:"language"`
	Source   string       `json:"source"`
	Mutants  []jsonMutant `json:"mutants"`
}

type jsonMutant struct {
	ID           string       `json:"id"`
	MutatorName  string       `json:"mutatorName"`
	Description  string       `json:"description,omitempty"`
	Location     location     `json:"location"`
	Replacement  string       `json:"replacement"`
	Status       string       `json:"status"`
	StatusReason string       `json:"statusReason,omitempty"`
	KilledBy     []string     `json:"killedBy,omitempty"`
	CoveredBy    []string     `json:"coveredBy,omitempty"`
	Duration     milliseconds `json:"duration,omitempty"`
	Detail       jsonDetail   `json:"redhanded,omitzero"`
}

type jsonDetail struct {
	Func string `json:"func,omitempty"`
	// Before and After are omitted if they equal the text at the mutant's
	// location and the replacement.
	Before    *string    `json:"before,omitempty"`
	After     *string    `json:"after,omitempty"`
	MoreEdits []jsonEdit `json:"moreEdits,omitempty"`
	Named     *jsonNamed `json:"named,omitempty"`
	Unmet     []string   `json:"unmet,omitempty"`
	Accepted  bool       `json:"accepted,omitempty"`
	Gap       int        `json:"gap,omitempty"`
	Leads     bool       `json:"leads,omitempty"`
	Advice    string     `json:"advice,omitempty"`
	Flaky     bool       `json:"flaky,omitempty"`
	Row       *jsonRow   `json:"matrix,omitempty"`
}

type jsonEdit struct {
	File        string   `json:"file"`
	Location    location `json:"location"`
	Replacement string   `json:"replacement"`
}

type jsonNamed struct {
	Passed   bool     `json:"passed"`
	File     string   `json:"file"`
	Line     int      `json:"line"`
	Why      string   `json:"why,omitempty"`
	KilledBy []string `json:"killedBy,omitempty"`
	Command  []string `json:"command,omitempty"`
	Suites   []string `json:"suites,omitempty"`
	Survives bool     `json:"survives,omitempty"`
	Stale    string   `json:"stale,omitempty"`
}

type jsonTestFile struct {
	Tests []jsonTest `json:"tests"`
}

type jsonTest struct {
	ID     string         `json:"id"`
	Name   string         `json:"name"`
	Detail jsonTestDetail `json:"redhanded"`
}

type jsonTestDetail struct {
	Package string `json:"package"`
	// Line is kept out of the standard location field. The viewer hides a test
	// that has a location if the report lacks the source of the test's file.
	Line int `json:"line,omitempty"`
	// NoFile means that the test has no known file, and is listed under its package.
	NoFile bool `json:"noFile,omitempty"`
}
