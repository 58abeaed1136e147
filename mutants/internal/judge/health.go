package judge

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/redhanded-go/redhanded/mutants/internal/runner"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
)

// health records which suites have turned out to be unreliable, and withdraws the
// verdicts that were reached before that was known. Its methods accept a nil suite,
// which stands for the custom commands.
type health struct {
	config *Config

	mu        sync.Mutex
	suites    map[*Suite]*suiteHealth
	withdrawn map[*Mutant]bool
	// slowKills holds the failures that took long to reach.
	slowKills map[*Mutant]slowKill
}

// A slowKill is a failure in a slow run. If its test turns out to be flaky, it only has to
// be repeated more often.
type slowKill struct {
	control *control
	failed  *runner.Result
}

type suiteHealth struct {
	serial bool
	// flaky holds the top-level tests that have failed by chance. The empty name
	// stands for failures that name no test.
	flaky map[string]bool
	// random holds the tests whose fingerprint has differed between two traces of the same run.
	random map[int]bool
	// randomArguments holds, by test, the arguments that have last differed between such traces.
	randomArguments map[int]weave.Differences
	// mismatches counts the failures that have not counted because of a fingerprint that may be by chance.
	mismatches int
	// tried holds the mutants that have run concurrently, and kills the mutants
	// that each test has killed.
	tried map[*Mutant]bool
	kills map[string][]*Mutant
	// inReused holds the mutants that have run in a reused process. spoilsProcess is
	// set once a control has failed in one.
	inReused      map[*Mutant]bool
	spoilsProcess bool
	// needsPausedTests is set once a run has shown that paused tests must go on after a failure.
	// See [missesSkippedTest].
	needsPausedTests bool
	// exclusiveRepeats counts the failures that were repeated while nothing else ran.
	exclusiveRepeats int
}

// of returns the state of a suite. The caller must hold h.mu.
func (h *health) of(s *Suite) *suiteHealth {
	if h.suites == nil {
		h.suites, h.withdrawn = map[*Suite]*suiteHealth{}, map[*Mutant]bool{}
		h.slowKills = map[*Mutant]slowKill{}
	}
	if h.suites[s] == nil {
		h.suites[s] = &suiteHealth{
			serial: s != nil && s.Serial,
			flaky:  map[string]bool{}, tried: map[*Mutant]bool{}, kills: map[string][]*Mutant{},
			inReused: map[*Mutant]bool{}, random: map[int]bool{}, randomArguments: map[int]weave.Differences{},
		}
		if s != nil && s.FailedByChance != nil {
			name := firstFailure(s.FailedByChance)
			h.suites[s].flaky[name] = true
			h.reportFlaky(s, name)
		}
	}
	return h.suites[s]
}

func (h *health) isSerial(s *Suite) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.of(s).serial
}

// isFlaky reports whether the test that failed in a run has failed by chance before.
func (h *health) isFlaky(s *Suite, failed *runner.Result) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.of(s).flaky[firstFailure(failed)]
}

func (h *health) isRandom(s *Suite, test int) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.of(s).random[test]
}

func (h *health) noteRandom(s *Suite, test int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.of(s).random[test] = true
}

// noteRandomArguments records how a test has differed between two traces of the same run.
func (h *health) noteRandomArguments(s *Suite, test int, differences weave.Differences) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(differences) > 0 {
		h.of(s).randomArguments[test] = differences
	}
}

// chanceExplains reports whether each parameter differs in at most as many values as noteRandomArguments
// has recorded for the test.
func (h *health) chanceExplains(s *Suite, test int, differences weave.Differences) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	for parameter, n := range differences {
		if n > h.of(s).randomArguments[test][parameter] {
			return false
		}
	}
	return true
}

func (h *health) mismatches(s *Suite) int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.of(s).mismatches
}

func (h *health) noteMismatch(s *Suite) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.of(s).mismatches++
}

func (h *health) needsPausedTests(s *Suite) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.of(s).needsPausedTests
}

func (h *health) noteNeedsPausedTests(s *Suite) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.of(s).needsPausedTests = true
}

// firstFailure returns the top-level test that failed first, or "".
func firstFailure(failed *runner.Result) string {
	if len(failed.Failures) == 0 {
		return ""
	}
	top, _, _ := strings.Cut(failed.Failures[0], "/")
	return top
}

// interferenceChecks is how many failures of a suite are repeated while nothing else
// runs. If they all repeat, concurrent runs have been seen not to cause failures.
const interferenceChecks = 20

// repeatsExclusively reports whether the next repeat of a failure in c must not
// overlap any other run.
func (h *health) repeatsExclusively(c *control) bool {
	if !c.shares() {
		return false
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	state := h.of(c.suite)
	state.exclusiveRepeats++
	return state.exclusiveRepeats <= interferenceChecks
}

// noteRun records that a run of c is about to be made with m.
func (h *health) noteRun(c *control, m *Mutant) {
	h.mu.Lock()
	defer h.mu.Unlock()
	state := h.of(c.suite)
	if !state.serial {
		state.tried[m] = true
	}
	if c.spec.Reuse != nil {
		state.inReused[m] = true
	}
}

// noteKill records that a test has caught m. The kill is withdrawn at once if another
// worker has found the test to be flaky since its failure was repeated.
func (h *health) noteKill(s *Suite, m *Mutant, test string, knownFlaky bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	state := h.of(s)
	state.kills[test] = append(state.kills[test], m)
	if state.flaky[test] && !knownFlaky {
		h.withdrawn[m] = true
	}
}

// noteSlowKill records the failure that has caught m, if it took long.
func (h *health) noteSlowKill(m *Mutant, c *control, failed *runner.Result) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if failed.Wall > slowSuite && c.spec.Reuse == nil {
		h.slowKills[m] = slowKill{c, failed}
	}
}

// takeSlowKill removes and returns the slow failure that caught m before its verdict was
// withdrawn. There is none if the run may have been disturbed by another.
func (h *health) takeSlowKill(m *Mutant) (kill slowKill, ok bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	kill, ok = h.slowKills[m]
	delete(h.slowKills, m)
	return kill, ok && !h.of(kill.control.suite).serial
}

// noteChanceFailure records a failure that no mutant caused. From now on the test
// must fail many times to kill. If overlapped is set, another run may have been
// the cause, so the suite becomes serial. That is not so after a crowded run. Such
// runs have been seen to share nothing, and load is the likely cause.
func (h *health) noteChanceFailure(s *Suite, failed *runner.Result, overlapped bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	state, name := h.of(s), firstFailure(failed)
	if !state.flaky[name] {
		state.flaky[name] = true
		for _, m := range state.kills[name] {
			h.withdrawn[m] = true
		}
		h.reportFlaky(s, name)
	}
	if s != nil && overlapped && !failed.Crowded && !state.serial {
		state.serial = true
		maps.Copy(h.withdrawn, state.tried)
		h.config.Warn(SerialWarning(s, failed))
	}
}

func (h *health) reportFlaky(s *Suite, name string) {
	where := "a custom command"
	if s != nil {
		where = s.Package
		for _, test := range s.TestsNamed(name) {
			h.config.Flaky(s.Tests[test])
		}
	}
	h.config.Warn(fmt.Sprintf("%s: %s is flaky: it failed, and then passed on the same code; "+
		"from now on it must fail %d more times to kill a mutant", where, cmp.Or(name, "the suite"), manyRuns))
}

// SerialWarning tells the user that a suite has become serial because of a failed run.
func SerialWarning(s *Suite, failed *runner.Result) string {
	return fmt.Sprintf("%s: %s failed and then passed alone, so its mutants run one at a time; "+
		"MUTATE_WORKER tells a test which port or database is its own",
		s.Package, cmp.Or(strings.Join(failed.Failures, ", "), "the tests"))
}

func (h *health) isWithdrawn(m *Mutant) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.withdrawn[m]
}

// Withdrawn returns the mutants that must be tried again, because their suite turned
// out to be flaky or serial after they were tried. Any verdict that Done has received
// for them is void. Call it only when no kill is unconfirmed and no Try is under way.
func (j *Judge) Withdrawn() []*Mutant {
	h := &j.health
	h.mu.Lock()
	defer h.mu.Unlock()
	mutants := slices.SortedFunc(maps.Keys(h.withdrawn), func(a, b *Mutant) int { return a.Index - b.Index })
	clear(h.withdrawn)
	return mutants
}
