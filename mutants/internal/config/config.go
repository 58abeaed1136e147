// Package config reads, validates and appends to mutants.toml files.
//
// Every error that it returns is one that the user must fix, and names the file, the line and the
// cause.
package config

import (
	"fmt"
	"time"

	"github.com/redhanded-go/redhanded/internal/size"
)

// FileName is the name of every file that this package reads.
const FileName = "mutants.toml"

// A Config holds the contents of all mutants.toml files under a root.
type Config struct {
	Settings Settings
	// Entries are in the order of their files and lines.
	Entries []Entry
	Suites  map[string]Suite
	Rules   []Rule
}

// Settings are the root file's defaults for the flags of the same names. A field is zero if its key
// is absent. Paths are relative to the root.
type Settings struct {
	Only       string   `toml:"only"`
	Operators  []string `toml:"operators"`
	Exclude    []string `toml:"exclude"`
	MinScore   float64  `toml:"min-score"`
	Baseline   string   `toml:"baseline"`
	Tags       []string `toml:"tags"`
	Race       bool     `toml:"race"`
	Short      bool     `toml:"short"`
	Tests      []string `toml:"tests"`
	BuildFlags []string `toml:"build-flags"`
	TestFlags  []string `toml:"test-flags"`
	Jobs       int      `toml:"jobs"`
	Engine     string   `toml:"engine"`
	Timeout    Duration `toml:"timeout"`
	MaxTime    Duration `toml:"max-time"`
	Memory     Size     `toml:"memory"`
	Isolate    string   `toml:"isolate"`
	Cache      string   `toml:"cache"`
	NoCache    bool     `toml:"no-cache"`

	// ExcludeFuncs and ExcludeCalls list patterns for the functions and the calls in
	// which generated mutants are Ignored. See [MatchesFunc].
	ExcludeFuncs []string `toml:"exclude-funcs"`
	ExcludeCalls []string `toml:"exclude-calls"`
	// Serial lists patterns for the packages whose mutants run one at a time.
	Serial []string `toml:"serial"`
	// Independent lists patterns for the packages whose test runs cannot affect each other.
	Independent []string `toml:"independent"`
	// Reset is a command to run before each test run of a serial package.
	Reset []string `toml:"reset"`
	// TestSupport lists globs for test helpers that are not in _test.go files.
	TestSupport []string `toml:"test-support"`
}

// An Entry is one [[mutant]] table. Exactly one of Patch, Edits and the embedded Edit says what to
// replace. If Edits is set, the embedded Func and File are the defaults for its elements.
type Entry struct {
	Name string `toml:"name"`
	Why  string `toml:"why"`
	Edit
	Edits    []Edit   `toml:"edit"`
	Patch    string   `toml:"patch"`
	KilledBy []string `toml:"killed_by"`
	Command  []string `toml:"command"`
	Suites   []string `toml:"suites"`
	// Expect is "survives" for a known gap, and otherwise empty or "killed".
	Expect string `toml:"expect"`

	// Path is the entry's mutants.toml, Dir is its directory, and Module is the directory of its
	// module. All are slash-separated paths relative to the root.
	Path   string `toml:"-"`
	Dir    string `toml:"-"`
	Module string `toml:"-"`
	Line   int    `toml:"-"`
}

// Survives reports whether the entry is a known gap.
func (e Entry) Survives() bool { return e.Expect == "survives" }

// An Edit says what to replace: Go syntax with Find, or plain text with Text.
type Edit struct {
	Func string `toml:"func"`
	// File is relative to the entry's Dir.
	File string `toml:"file"`
	Find string `toml:"find"`
	Text string `toml:"text"`
	// Replace is nil if the key is absent. An empty string deletes the match.
	Replace *string `toml:"replace"`
}

// A Suite is one [suite.NAME] table, which selects tests and says how to run them.
type Suite struct {
	Packages []string
	// Run is a pattern for go test -run.
	Run   string
	Flags []string
	// Env holds NAME=value pairs.
	Env     []string
	Timeout Duration
}

// A Rule is one [[rule]]: an operator that rewrites every match of Find.
type Rule struct {
	Name    string
	Find    string
	Replace string
	// File and Line locate the rule.
	File string
	Line int
}

// A Duration is a [time.Duration] that is written as "90s".
type Duration time.Duration

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	if err != nil || parsed < 0 {
		return fmt.Errorf(`%q is not a duration: write it as "90s" or "10m"`, text)
	}
	*d = Duration(parsed)
	return nil
}

// A Size is a number of bytes.
type Size int64

// UnmarshalText implements [encoding.TextUnmarshaler].
func (s *Size) UnmarshalText(text []byte) error {
	bytes, err := size.Parse(string(text))
	*s = Size(bytes)
	return err
}
