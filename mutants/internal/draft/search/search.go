package search

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"log"
	"math/bits"
	"math/rand/v2"
	"os"
	"reflect"
	"runtime/debug"
	"slices"
	"time"
)

const (
	// The search ends after triesPerMutant tries without a kill for each open mutant,
	// but after no more than maxIdleTries.
	triesPerMutant = 3_000
	maxIdleTries   = 120_000
	// saveEvery is the number of tries that a crash can cost.
	saveEvery = 5_000
	// maxLeads is the number of inputs that are kept for each switch point and each mutant.
	maxLeads = 6
	// maxCrashes is how often a function may end the process before it is left alone.
	maxCrashes = 2
)

// searching is set in a process that runs [Main].
var searching bool

// A state is what a search keeps when its process ends.
type state struct {
	Starts, Tries, LastKill int
	// Corpus holds the inputs that reached something new.
	Corpus   []*input
	Progress []Progress
	// Killers holds an input for each mutant that is Visible.
	Killers map[int]*input
	// Fatal holds the mutants that have ended a process. They are not run again.
	Fatal map[int]bool
	// Suspect is the entry of the journal that this process is trying again, or nil.
	Suspect *input
	// Findings are by place.
	Findings map[string]problem
	// Crashes counts the ended processes by function, and Overruns the calls that were tried with more steps.
	Crashes, Overruns map[int]int
	// Banned holds the keys of the inputs on which the original ends the process.
	Banned map[string]bool
}

// A problem is what the original does wrong on an input.
type problem struct {
	Input *input
	Text  string
}

// A searcher is the state of one process.
type searcher struct {
	state
	*catalog
	job     Job
	run     *runner
	gen     *generator
	targets []*function
	// open lists the mutants that are not yet Visible.
	open []int
	// features holds, for each function, what its calls have seen at each switch point and step counter.
	features map[int][]uint64
	// paths counts the tries by a hash of their trace.
	paths map[uint64]int
	// atPoint holds inputs that reach each switch point, and leads those for which each mutant differed.
	atPoint, leads [][]*input
	uncallable     map[string]string
}

// Main searches as the job in the API's directory says, and writes the report there.
func Main(api *API) error {
	searching = true
	s := &searcher{
		catalog: newCatalog(api), features: map[int][]uint64{}, paths: map[uint64]int{},
		uncallable: map[string]string{},
	}
	if err := load(api.Dir, JobFile, &s.job); err != nil {
		return err
	}
	s.state = state{
		Progress: make([]Progress, len(s.job.Mutants)), Killers: map[int]*input{}, Fatal: map[int]bool{},
		Findings: map[string]problem{}, Crashes: map[int]int{}, Overruns: map[int]int{},
		Banned: map[string]bool{},
	}
	if err := load(api.Dir, stateFile, &s.state); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	journal, crash, err := openJournal(api.Dir)
	if err != nil {
		return err
	}
	defer journal.watch()()
	restore, err := silence()
	if err != nil {
		return err
	}
	defer restore()
	debug.SetMaxStack(64 << 20)
	debug.SetGCPercent(400)

	s.Starts++
	s.phrases, s.runes, s.hasAny = s.job.Phrases, s.job.Runes, s.job.Any
	s.run = &runner{catalog: s.catalog, journal: journal, mutants: s.job.Mutants, limit: usualSteps}
	s.run.seen, s.run.stepsLeft = api.Attach(s.run.onLimit)
	s.gen = &generator{
		catalog: s.catalog, job: &s.job, pool: map[reflect.Type][]*value{},
		Rand: rand.New(rand.NewPCG(s.job.Seed, uint64(s.Starts))),
	}
	s.atPoint, s.leads = make([][]*input, len(s.run.seen)), make([][]*input, len(s.job.Mutants))
	if err := cmp.Or(s.blame(crash), s.search()); err != nil {
		return err
	}
	return store(api.Dir, ReportFile, s.report())
}

// silence discards what the code under test prints.
func silence() (restore func(), err error) {
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		return nil, err
	}
	stdout, stderr := os.Stdout, os.Stderr
	os.Stdout, os.Stderr = null, null
	log.SetOutput(io.Discard)
	return func() { os.Stdout, os.Stderr = stdout, stderr }, nil
}

func (s *searcher) save() error { return store(s.Dir, stateFile, &s.state) }

// blame finds out what has ended the last process.
func (s *searcher) blame(crash *entry) error {
	switch {
	case crash == nil:
	case s.Suspect != nil:
		// The original has ended a fresh process too.
		s.Banned[s.Suspect.key()] = true
		s.Crashes[s.Suspect.Call.Index]++
		s.note(s.Suspect, s.funcs[s.Suspect.Call.Index].Name, "does not return within seconds, or ends the process")
	case crash.mutant >= 0:
		s.Fatal[crash.mutant] = true
		s.killed(crash.mutant, crash.input)
	default:
		s.Suspect = crash.input
		if err := s.save(); err != nil {
			return err
		}
		s.run.try(crash.input, original)
		// The original bears the input, so a mutant has left something behind, such as a lock.
		if crash.lastMutant >= 0 {
			s.Fatal[crash.lastMutant] = true
		}
	}
	s.Suspect = nil
	return s.save()
}

func (s *searcher) search() error {
	for m, p := range s.Progress {
		if p != Visible && !s.Fatal[m] {
			s.open = append(s.open, m)
		}
	}
	seeds := slices.Concat(s.Corpus, recorded(s.Dir))
	s.Corpus = nil
	for _, in := range seeds {
		if s.isValid(in) && time.Now().Before(s.job.Deadline) {
			s.gen.remember(in)
			s.consider(in)
		}
	}
	s.findTargets()
	for len(s.targets) > 0 && s.Tries-s.LastKill < min(triesPerMutant*len(s.open), maxIdleTries) {
		if s.Tries%64 == 0 && time.Now().After(s.job.Deadline) {
			break
		}
		if s.Tries%saveEvery == 0 || s.LastKill == s.Tries {
			if err := s.save(); err != nil {
				return err
			}
		}
		s.Tries++
		if in := s.next(); in != nil {
			s.consider(in)
		}
	}
	return s.save()
}

// isValid reports whether each value of a recorded input fits its slot.
func (s *searcher) isValid(in *input) bool {
	return !slices.ContainsFunc(s.slots(in), func(at slot) bool {
		v := *at.at
		return v != nil && !s.typeOf(v).AssignableTo(at.typ) && base(s.typeOf(v)) != base(at.typ)
	})
}

// findTargets lists the functions for which arguments can be made.
func (s *searcher) findTargets() {
	for _, f := range s.funcs {
		var v *value
		var missing reflect.Type
		for try := 0; try < 50 && v == nil && !f.Helper; try++ {
			v, missing = s.gen.newCall(f, slot{}, false)
		}
		if v != nil {
			s.targets = append(s.targets, f)
		} else if missing != nil {
			s.uncallable[f.Name] = missing.String()
		}
	}
}

// next returns an input to try, or nil. It often starts from one that came near an open mutant.
func (s *searcher) next() *input {
	g := s.gen
	if len(s.Corpus) == 0 || g.oneIn(8) {
		if v, _ := g.newCall(pick(g.Rand, s.targets), slot{}, false); v != nil {
			return &input{Call: v}
		}
		return nil
	}
	from := s.Corpus
	if m := pickEarly(g.Rand, s.open); !g.oneIn(3) {
		// Switch points are numbered in the order of the source.
		point := s.job.Mutants[m].Settings[0].Point
		for point > 0 && len(s.atPoint[point]) == 0 {
			point--
		}
		if len(s.leads[m]) > 0 && !g.oneIn(3) {
			from = s.leads[m]
		} else if len(s.atPoint[point]) > 0 {
			from = s.atPoint[point]
		}
	}
	return g.mutate(pick(g.Rand, from), s.targets)
}

// consider tries an input, and keeps it if it is of use.
func (s *searcher) consider(in *input) {
	if !s.mayRun(in) {
		return
	}
	base := s.run.try(in, traced)
	if base.ending != returned {
		s.checkFailure(in, base)
		return
	}
	isNew, path := s.learn(in)
	if isNew {
		s.Corpus = append(s.Corpus, in)
		s.gen.remember(in)
	}
	s.paths[path]++
	// An input that takes a well-known path rarely shows anything new.
	thorough := isNew || s.gen.IntN(min(s.paths[path], 30)) < 2
	var candidates []int
	for _, m := range s.open {
		p := s.run.progress(m)
		if p == Differed && (thorough || len(s.leads[m]) < maxLeads || s.job.Mutants[m].Settings[0].Checked) {
			candidates = append(candidates, m)
			s.keep(&s.leads[m], in, s.paths[path] == 1)
		}
		s.Progress[m] = max(s.Progress[m], p)
	}
	for _, m := range candidates {
		if differs(base.checks, s.run.try(in, m)) && s.kills(in, m) {
			s.killed(m, in)
		}
	}
}

func (s *searcher) isLate() bool { return time.Now().After(s.job.Finish) }

func (s *searcher) mayRun(in *input) bool {
	return s.Crashes[in.Call.Index] < maxCrashes && (len(s.Banned) == 0 || !s.Banned[in.key()])
}

// learn adds the last trace to the features. It reports whether any is new, and returns a hash of the trace.
func (s *searcher) learn(in *input) (isNew bool, path uint64) {
	r := s.run
	known := s.features[in.Call.Index]
	if known == nil {
		known = make([]uint64, len(r.seen)+len(r.stepsLeft))
		s.features[in.Call.Index] = known
	}
	path = uint64(in.Call.Index)
	add := func(i int, seen uint64) {
		isNew = isNew || seen&^known[i] != 0
		known[i] |= seen
		path = (path ^ seen ^ uint64(i)<<32) * 0x9e3779b97f4a7c15
	}
	for point, seen := range r.seen {
		if seen != 0 {
			add(point, seen)
		}
	}
	if isNew || s.paths[path] == 0 || s.gen.oneIn(50) {
		for point, seen := range r.seen {
			if seen != 0 {
				s.keep(&s.atPoint[point], in, s.paths[path] == 0 && s.gen.oneIn(4))
			}
		}
	}
	branches := path
	for counter, left := range r.stepsLeft {
		if left < r.limit {
			add(len(r.seen)+counter, 1<<min(bits.Len64(uint64(r.limit-left)), 5))
		}
	}
	return isNew, branches
}

// keep adds an input to a short list. If that is full, the input replaces a larger one, or any one if it is unusual.
func (s *searcher) keep(list *[]*input, in *input, unusual bool) {
	if len(*list) < maxLeads {
		*list = append(*list, in)
	} else if i := s.gen.IntN(maxLeads); unusual && i > 1 || in.size() <= (*list)[i].size() {
		(*list)[i] = in
	}
}

// kills reports whether a test of the input would steadily fail with a mutant.
func (s *searcher) kills(in *input, m int) bool {
	base, ok := s.run.steady(in, 24)
	for range 8 {
		ok = ok && differs(base.checks, s.run.try(in, m))
	}
	// A mutant may have spoiled the state of the package.
	return ok && !differs(base.checks, s.run.try(in, original))
}

func (s *searcher) killed(m int, in *input) {
	if s.Progress[m] != Visible {
		s.LastKill = s.Tries
	}
	s.Progress[m], s.Killers[m] = Visible, in
	s.open = slices.DeleteFunc(s.open, func(other int) bool { return other == m })
}
