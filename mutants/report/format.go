package report

import "time"

// These types are the mutation-testing-report format. What it has no field for
// stands under the key "redhanded", which the schema allows and viewers skip.

const (
	schemaVersion = "2"
	// formatVersion rises when a reader of the version before would
	// misunderstand what stands under "redhanded".
	formatVersion = 1
)

type jsonReport struct {
	SchemaVersion string                  `json:"schemaVersion"`
	Thresholds    jsonThresholds          `json:"thresholds"`
	Framework     jsonFramework           `json:"framework"`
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

type jsonFramework struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

type jsonRun struct {
	Format  int           `json:"format"`
	Elapsed time.Duration `json:"elapsedNanoseconds"`
	Shard   *jsonShard    `json:"shard,omitempty"`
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
	ID           string     `json:"id"`
	MutatorName  string     `json:"mutatorName"`
	Description  string     `json:"description,omitempty"`
	Location     location   `json:"location"`
	Replacement  string     `json:"replacement"`
	Status       string     `json:"status"`
	StatusReason string     `json:"statusReason,omitempty"`
	KilledBy     []string   `json:"killedBy,omitempty"`
	CoveredBy    []string   `json:"coveredBy,omitempty"`
	Detail       jsonDetail `json:"redhanded,omitzero"`
}

type jsonDetail struct {
	Func string `json:"func,omitempty"`
	// Before and After are absent where they are the text at the mutant's
	// location and its replacement.
	Before    *string    `json:"before,omitempty"`
	After     *string    `json:"after,omitempty"`
	MoreEdits []jsonEdit `json:"moreEdits,omitempty"`
	Named     *jsonNamed `json:"named,omitempty"`
	Unmet     []string   `json:"unmet,omitempty"`
	Accepted  bool       `json:"accepted,omitempty"`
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
	// Line is not the test's location, since the viewer hides a test that has
	// one in a file whose source the report lacks.
	Line int `json:"line,omitempty"`
	// NoFile says that the test is listed under its package, for want of a file.
	NoFile bool `json:"noFile,omitempty"`
}
