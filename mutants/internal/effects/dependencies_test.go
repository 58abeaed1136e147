package effects_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/redhanded-go/redhanded/mutants/internal/effects"
	"github.com/redhanded-go/redhanded/mutants/internal/modtest"
)

// A relation says how a first test can affect a second.
type relation string

const (
	apart  relation = "they share nothing"
	shared relation = "they may share state"
	setup  relation = "the first is a setup test of the second"
)

var dependencyCases = map[string]struct {
	code, first, second string
	want                relation
}{
	"nothing shared":             {"", "t.Log(1)", "t.Log(2)", apart},
	"a number that is read":      {"var n = 1", "t.Log(n)", "t.Log(n)", apart},
	"a number that is set":       {"var n = 1", "n = 2", "t.Log(n)", setup},
	"set in a function":          {"var n int; func bump() { n++ }", "bump()", "t.Log(n)", setup},
	"set through an interface":   {`var n int; type T int; func (T) String() string { n++; return "" }`, "t.Log(T(0))", "t.Log(n)", setup},
	"set by a generic method":    {"var n int; type T[E any] struct{}; func (*T[E]) f() { n++ }", "var i interface{ f() } = new(T[int]); i.f()", "t.Log(n)", setup},
	"set by a function value":    {"var n int; var f = func() { n++ }", "f()", "t.Log(n)", setup},
	"set by range":               {"var n int", "for n = range 3 {}", "t.Log(n)", setup},
	"a field that is set":        {"var v struct{ a [2]int }", "v.a[1] = 1", "t.Log(v)", setup},
	"an address":                 {"var n int", "p := &n; *p = 1", "t.Log(n)", setup},
	"a pointer to another":       {"var n int; var p = &n", "q := p; *q = 1", "t.Log(n)", setup},
	"a copied slice":             {"var s = []int{1}", "c := s; c[0] = 2", "t.Log(s[0])", setup},
	"a sliced array":             {"var a [2]int", "c := a[:]; c[0] = 2", "t.Log(a[0])", setup},
	"a slice appended to":        {"var s = make([]int, 0, 1)", "_ = append(s, 1)", "t.Log(s[:1][0])", setup},
	"a slice that is sorted":     {"var s = []int{2, 1}", "slices.Sort(s)", "t.Log(s[0])", setup},
	"a slice that is searched":   {`var s = []byte("x")`, "t.Log(bytes.Index(nil, s[1:]), len(s), string(s), append([]byte{}, s...))", "t.Log(bytes.Equal(s, nil))", apart},
	"a slice that is trimmed":    {`var s = []byte("x")`, "bytes.TrimSpace(s)[0] = 1", "t.Log(s[0])", setup},
	"a table of values":          {"var s = []struct{ in string; at time.Time }{{}}", "for _, c := range s { t.Log(c) }", "t.Log(s[0])", apart},
	"a table of pointers":        {"var s = []*int{new(int)}", "for _, p := range s { *p++ }", "t.Log(*s[0])", setup},
	"a map that is looked in":    {"var m = map[int]string{}", "_, ok := m[1]; t.Log(ok)", "t.Log(m[2])", apart},
	"a map that is cleared":      {"var m = map[int]string{}", "clear(m)", "t.Log(m[2])", setup},
	"a channel":                  {"var c = make(chan int, 1)", "c <- 1", "t.Log(len(c))", setup},
	"a closure with a state":     {"var next = func() func() int { n := 0; return func() int { n++; return n } }()", "next()", "next()", setup},
	"a pattern":                  {`var re = regexp.MustCompile("x")`, `re.MatchString("")`, `re.MatchString("")`, apart},
	"a buffer":                   {"var b bytes.Buffer", "b.WriteByte(1)", "t.Log(b.Len())", setup},
	"a pool":                     {"var p sync.Pool", "p.Put(1)", "t.Log(p.Get())", shared},
	"set once by init":           {"var n int; func init() { n = 1 }", "t.Log(n)", "t.Log(n)", apart},
	"set by a call at init":      {"var n int; func set() { n = 1 }; var p *int; func init() { p = nil; set() }", "t.Log(p)", "t.Log(n)", shared},
	"called by a test too":       {"var n int; func set() { n = 1 }; func init() { set() }", "set()", "t.Log(n)", setup},
	"kept by a call at init":     {"var n int; var f func(); func keep() { f = func() { n++ } }; func init() { keep() }", "f()", "t.Log(n)", setup},
	"called and kept by init":    {"var n int; var f func(); func set() { n++ }; func init() { set(); f = set }", "f()", "t.Log(n)", setup},
	"joined by a call at init":   {"var n int; var p *int; func join() { p = &n }; func init() { join() }", "*p = 1", "t.Log(n)", setup},
	"started by init":            {"var n int; var c chan int; func serve() { n = <-c }; func init() { c = nil; go serve() }", "c <- 1", "t.Log(n)", setup},
	"registered at init":         {"var m = map[int]*int{}; func define() *int { p := new(int); m[0] = p; return p }; var v = define()", "p := v; *p = 1", "t.Log(*m[0])", setup},
	"registered as a key":        {"var m = map[*int]bool{}; func define() *int { p := new(int); m[p] = true; return p }; var v = define()", "p := v; *p = 1", "for p := range m { t.Log(*p) }", setup},
	"a key that is a value":      {"var m = map[int]bool{}; func define() int { m[0] = true; return 0 }; var v = define()", "t.Log(v)", "t.Log(m[0])", apart},
	"two results of one call":    {"func pair() (a, b *int) { a = new(int); return a, a }; var a, b = pair()", "*a = 1", "t.Log(*b)", setup},
	"one result that is kept":    {"func pair() (a, b *int) { a = new(int); return a, a }; var a, _ = pair()", "t.Log(*a)", "t.Log(*a)", apart},
	"a value that init installs": {"var n int; type A int; func (A) f() {}; type B int; func (B) f() { n++ }; var v interface{ f() } = A(0); func init() { v = B(0) }", "v.f()", "t.Log(n)", setup},
	"joined through a local":     {"var a, b *int; func init() { p := new(int); a = p; b = p }", "p := a; *p = 1", "t.Log(*b)", setup},
	"a table that init builds":   {"var s []int; func build() { s = make([]int, 1) }; func init() { build() }", "t.Log(s[0])", "t.Log(s[0])", apart},
	"a fake that init installs":  {"var f = func() {}; func fake() { n := 0; f = func() { n++ } }; func init() { fake() }", "f()", "f()", setup},
	"a time that is parsed":      {"var at time.Time", "at.UnmarshalText(nil)", "t.Log(at.Year())", setup},
	"a time that is read":        {"var at time.Time", "t.Log(at.Year())", "t.Log(at.Year())", apart},
	"handed over by init":        {"var n int; var hook any; func init() { hook = func() { n++ } }", "hook.(func())()", "t.Log(n)", setup},
	"joined by init":             {"var a, b []int; func init() { a = make([]int, 1); b = a }", "b[0] = 1", "t.Log(a[0])", setup},
	"handed over by a variable":  {"var n int; var fs []func(); func add(f func()) int { fs = append(fs, f); return 0 }; var _ = add(func() { n++ })", "t.Log(len(fs))", "t.Log(n)", shared},
	"a goroutine":                {"", "go func() {}()", "", shared},
	"a timer":                    {"", "time.AfterFunc(0, func() {})", "", shared},
	"the environment":            {"", `os.Setenv("A", "b")`, "", shared},
	"another package's":          {"", "time.Local = time.UTC", "", setup},
	"files that are read":        {"", `os.ReadFile("a")`, `os.Open("a")`, apart},
	"a file that is written":     {"", `t.TempDir(); os.WriteFile("a", nil, 0)`, `os.ReadFile("a")`, setup},
	"a file somewhere":           {"", "os.Remove(t.Name())", `os.ReadFile("a")`, setup},
	"a temporary file":           {"", `os.WriteFile(t.TempDir()+"/a", nil, 0)`, `os.ReadFile("a")`, setup},
	"a file and no reader":       {"", `os.WriteFile(t.TempDir()+"/a", nil, 0)`, "", shared},

	// Each way of reading depends on a write.
	"a comparison":   {"var p *int", "p = new(int)", "t.Log(p == nil)", setup},
	"a range":        {"var s = []int{1}", "s[0] = 2", "for _, n := range s { t.Log(n) }", setup},
	"a length":       {"var s []int", "s = nil", "t.Log(len(s))", setup},
	"a search":       {"var s = []int{1}", "s[0] = 2", "t.Log(slices.Contains(s, 1))", setup},
	"a plain number": {"var n int", "n = 2", "m := n; t.Log(m)", setup},
	"a variable":     {"", `os.Setenv("A", "b")`, `os.Getenv("A")`, setup},

	"pointers that are compared":    {"var p *int", "t.Log(p == nil)", "t.Log(p != nil)", apart},
	"set through its pointer":       {"var p = new(int)", "(*p)++", "t.Log(*p)", setup},
	"set by init's function":        {"var n int; var f func(); func init() { f = func() { n = 1 } }", "f()", "t.Log(n)", setup},
	"set by a later function":       {"var n int; func set() { n = 1 }; var f = func() { set() }", "t.Log(n)", "t.Log(n)", apart},
	"a channel that is read":        {"var c = make(chan int, 1)", "<-c", "t.Log(len(c))", setup},
	"a channel that is drained":     {"var c = make(chan int, 1)", "for range c {}", "t.Log(len(c))", setup},
	"a number that is sent":         {"var n int", "make(chan int, 1) <- n", "t.Log(-n)", apart},
	"an index":                      {"var n int", "s := []int{1}; s[n] = 2", "t.Log(n)", apart},
	"a method on a copy":            {"type T int; func (T) f() {}; var v T", "v.f()", "v.f()", apart},
	"an interface's method":         {"type I interface{ f() }; var v I", "v.f()", "t.Log(v == nil)", setup},
	"a lock":                        {"var mu sync.Mutex", "mu.Lock(); mu.Unlock()", "mu.Lock(); mu.Unlock()", shared},
	"a lock of ours":                {"type T int; func (p *T) Lock() { *p++ }; var v T", "v.Lock()", "t.Log(v)", setup},
	"done once":                     {"var once sync.Once", "once.Do(func() {})", "once.Do(func() {})", setup},
	"a log":                         {"", "log.Print()", "log.Print()", shared},
	"a log that is redirected":      {"func init() { log.SetOutput(nil) }", "log.Print()", "log.Print()", setup},
	"a slice that is converted":     {"type S []int; var s = []int{1}", "S(s)[0] = 2", "t.Log(s[0])", setup},
	"a slice given to a value":      {"var s = []int{1}", "f := func(s []int) int { s[0]++; return 0 }; f(s)", "t.Log(s[0])", setup},
	"a slice that is copied out":    {"var s = []int{1}", "copy(make([]int, 1), s)", "t.Log(s[0])", apart},
	"a slice that is copied to":     {"var s = []int{1}", "copy(s, []int{2})", "t.Log(s[0])", setup},
	"a slice put in another":        {"var s = []int{1}", "append([][]int{}, s)[0][0] = 2", "t.Log(s[0])", setup},
	"pointers that are copied":      {"var s = []*int{new(int)}", "*append([]*int{}, s...)[0] = 2", "t.Log(*s[0])", setup},
	"pointers that are cloned":      {"var s = []*int{new(int)}", "*slices.Clone(s)[0] = 2", "t.Log(*s[0])", setup},
	"a slice that is written":       {`var s = []byte("x")`, "new(bytes.Buffer).Write(s)", "t.Log(s[0])", setup},
	"a slice that is read into":     {`var s = []byte("x")`, "new(bytes.Buffer).Read(s)", "t.Log(s[0])", setup},
	"a map of pointers":             {"var m = map[int]*int{}", "for _, p := range m { *p++ }", "t.Log(len(m))", setup},
	"a map by pointers":             {"var m = map[*int]int{}", "for p := range m { *p++ }", "t.Log(len(m))", setup},
	"a map of numbers":              {"var m = map[int]int{}", "for range m {}", "t.Log(len(m))", apart},
	"a pointer in a value":          {"var v struct{ n int; a [1]*int }", "c := v; *c.a[0] = 1", "t.Log(v.n)", setup},
	"a pointer that is looked up":   {"var m = map[int]*int{}", "p, _ := m[0]; *p = 1", "t.Log(len(m))", setup},
	"an unsafe pointer":             {"var p unsafe.Pointer", "*(*int)(p) = 1", "t.Log(p == nil)", setup},
	"a program":                     {"", `os.StartProcess("a", nil, nil)`, `os.ReadFile("a")`, setup},
	"a device":                      {"", `os.WriteFile("/dev/null", nil, 0)`, `os.ReadFile("a")`, setup},
	"a path that is joined":         {"", `t.TempDir(); os.Remove(path.Join("testdata", t.Name()))`, `os.ReadFile("a")`, setup},
	"a temporary name":              {"", `os.CreateTemp("", "a")`, `os.ReadFile("a")`, setup},
	"standard output":               {"", "t.Log(os.Stdout, os.IsExist(nil))", `os.ReadFile("a")`, apart},
	"a SQLite file":                 {"", `t.TempDir(); sql.Open("sqlite", "")`, "", shared},
	"a database":                    {"", `sql.Open("postgres", "")`, "", shared},
	"a method of a constant":        {`var n int; type T int; const c T = 0; func (T) String() string { return fmt.Sprint(n) }`, "n = 1", "t.Log(c)", setup},
	"a plain error":                 {`var err = errors.New("")`, "t.Log(err)", "t.Log(err)", apart},
	"a plain error that is set":     {`var err = errors.New("")`, "err = nil", "t.Log(err)", setup},
	"an error of our own":           {`type E struct{ s string }; func (e *E) Error() string { return e.s }; var err error = &E{}`, `err.(*E).s = "x"`, "t.Log(err)", setup},
	"a variable for a function":     {"var now = time.Now", "now()", "now()", apart},
	"a fixture made once":           {"var get = sync.OnceValue(func() *int { return new(int) })", "*get() = 1", "t.Log(*get())", setup},
	"the global random source":      {"", "rand.Int()", "rand.Int()", apart},
	"one with a fixed seed":         {"func init() { rand.Seed(1) }", "rand.Int()", "rand.Int()", setup},
	"one that a test seeds":         {"", "rand.Seed(1)", "rand.Int()", setup},
	"one that is not seeded":        {"// randautoseed=0", "rand.Int()", "rand.Int()", setup},
	"one that the clock seeds":      {"func init() { rand.Seed(time.Now().UTC().UnixNano()) }", "rand.Int()", "rand.Int()", apart},
	"a seed in a variable":          {"func init() { n := time.Now().Unix(); rand.Seed(n) }", "rand.Int()", "rand.Int()", apart},
	"a seed that is replaced":       {"func init() { n := time.Now().Unix(); n = 1; rand.Seed(n) }", "rand.Int()", "rand.Int()", setup},
	"a seed that is scanned":        {`func init() { n := time.Now().Unix(); fmt.Sscan("1", &n); rand.Seed(n) }`, "rand.Int()", "rand.Int()", setup},
	"a seed from the caller":        {"func seed(n int64) { rand.Seed(n) }", "seed(1)", "rand.Int()", setup},
	"a flag that is read":           {`var size = flag.Int("size", 1, "")`, "t.Log(*size)", "t.Log(*size)", apart},
	"a flag that is set":            {`var size = flag.Int("size", 1, "")`, `flag.Set("size", "2")`, "t.Log(*size)", setup},
	"a random source of its own":    {"", "rand.New(rand.NewSource(1)).Int()", "rand.New(rand.NewSource(1)).Int()", apart},
	"a pulled iterator":             {"", "iter.Pull(slices.Values([]int{}))", "", shared},
	"a function that is not listed": {"", "runtime.Gosched()", "", shared},
	"a map changed by its method":   {`type M map[int]int; func (m M) set() { m[0] = 1 }; var m = M{}`, "m.set()", "t.Log(m[0])", setup},
	"a map that is only passed on":  {`func get(m map[int]int) int { return m[0] }; var m = map[int]int{}`, "get(m)", "get(m)", shared},
	"a map changed by a generic":    {`func set[M ~map[int]int](m M) { m[0] = 1 }; var m = map[int]int{}`, "set(m)", "t.Log(m[0])", setup},
	"a file read by unknown code":   {"", `os.WriteFile("a", nil, 0)`, `net.LookupHost("")`, setup},
	"a setting of another package":  {"", `runtime.SetBlockProfileRate(1)`, `runtime.GC()`, setup},
	"a finalizer":                   {"", `runtime.SetFinalizer(new(int), nil)`, `runtime.GC()`, shared},
	"a flag that is looked up":      {"", `flag.Lookup("a").Value.Set("1")`, `flag.Lookup("a")`, setup},
	"a function that init replaces": {"var f = func() {}; func init() { n := 0; f = func() { n++ } }", "f()", "f()", setup},
	"an instance of a function":     {"func id[T any](v T) T { return v }; var f = id[int]", "f(1)", "f(1)", apart},
	"a function with no body":       {"func elsewhere()", "elsewhere()", "", shared},
}

// twoTests returns the source of two tests with the given bodies.
func twoTests(first, second string) string {
	return fmt.Sprintf("func TestFirst(t *testing.T) { %s }\nfunc TestSecond(t *testing.T) { %s }", first, second)
}

// mayChangeFor reports whether one test may change something that another uses.
func mayChangeFor(deps effects.Dependencies, changer, user int) bool {
	return slices.ContainsFunc(deps.MayChange[changer], func(r effects.Resource) bool { return slices.Contains(deps.MayUse[user], r) })
}

// relationIn returns how the first test of a suite can affect the second.
func relationIn(deps effects.Dependencies) relation {
	changedByFirst := func(r effects.Resource) bool { return slices.Contains(deps.ChangedBy[r], 0) }
	switch {
	case slices.ContainsFunc(deps.Uses[1], changedByFirst):
		return setup
	case slices.Contains(deps.Opaque, 0) || mayChangeFor(deps, 0, 1):
		return shared
	}
	return apart
}

func TestDependencies(t *testing.T) {
	texts := map[string]string{}
	for name, c := range dependencyCases {
		texts[name] = c.code + "\n" + twoTests(c.first, c.second)
	}
	for name, s := range suites(t, texts) {
		assert.Equal(t, dependencyCases[name].want, relationIn(s.Dependencies()), name)
	}
}

func TestWhenPrintingToTheLogSharesState(t *testing.T) {
	cases := map[string]struct {
		code, first, second string
		influences          bool
	}{
		"two that print":             {"", "log.Print()", "log.Print()", false},
		"a log that is redirected":   {"func init() { log.SetOutput(nil) }", "log.Print()", "log.Print()", true},
		"a file, and the log":        {"", `os.Remove("x")`, "log.Print(); runtime.Caller(0)", false},
		"a file, and a log's writer": {"func init() { log.SetOutput(nil) }", `os.WriteFile("x", nil, 0)`, "log.Print()", true},
		"a file, and unknown code":   {"", `os.Remove("x")`, "runtime.NumGoroutine()", true},
	}
	texts := map[string]string{}
	for name, c := range cases {
		texts[name] = c.code + "\n" + twoTests(c.first, c.second)
	}
	for name, s := range suites(t, texts) {
		deps := s.Dependencies()
		deps.MayChange[0] = slices.DeleteFunc(deps.MayChange[0], func(r effects.Resource) bool { return r == effects.Process })
		assert.Equal(t, cases[name].influences, mayChangeFor(deps, 0, 1), name)
	}
}

func TestOnlyARedirectedLogMakesPrintingUseFiles(t *testing.T) {
	const prints = "func TestPrint(t *testing.T) { log.Print() }"
	texts := map[string]string{"default": prints, "redirected": "func init() { log.SetOutput(nil) }\n" + prints}
	for name, s := range suites(t, texts) {
		assert.Equal(t, name == "redirected", slices.Contains(s.Dependencies().Uses[0], effects.Files), name)
	}
}

func TestWhichVariablesAreTables(t *testing.T) {
	want := map[string]bool{
		"int": true, "map[string]int": true, "struct{ m map[int]bool }": true,
		"func()": false, "map[string]func()": false, "any": false, "struct{ f func() }": false,
	}
	texts := map[string]string{}
	for typ := range want {
		texts[typ] = "var v " + typ + "\nfunc TestUse(t *testing.T) { _ = v }"
	}
	for typ, s := range suites(t, texts) {
		assert.Equal(t, want[typ], len(s.Dependencies().Tables) == 1, typ)
	}
}

func TestWhatATestLeavesAndHowItRuns(t *testing.T) {
	const withMethod = "type T struct{}; func (T) Clear() { os.Clearenv() }; func newT() T { return T{} }; "
	cases := map[string]struct {
		code, body                         string
		lasting, deterministic, sequential bool
	}{
		"a computation":       {"var n int", `n++; t.Log(fmt.Sprint(n), time.Second)`, false, true, true},
		"a goroutine":         {"", "var wg sync.WaitGroup; wg.Go(func() {}); wg.Wait()", false, false, false},
		"a go statement":      {"func start() { go func() {}() }", "start()", false, false, false},
		"one at init":         {"func init() { go func() {}() }", "", false, false, false},
		"a parallel subtest":  {"", `t.Run("", func(t *testing.T) { t.Parallel() })`, false, false, false},
		"a log":               {"", "log.Print()", false, false, true},
		"the clock":           {"func now() int64 { return time.Now().Unix() }", "t.Log(now())", false, false, true},
		"the clock at init":   {"var start time.Time; func init() { start = time.Now() }", "", false, false, true},
		"the order of a map":  {"", "for range map[int]int{} {}", false, false, true},
		"a select":            {"", "select { default: }", false, false, true},
		"a random number":     {"", "rand.Int()", false, false, true},
		"a flag":              {`var size = flag.Int("size", 1, "")`, "t.Log(*size)", false, true, true},
		"a flag in a test":    {"", `flag.Int("size", 1, "")`, true, false, false},
		"a pool":              {"", "new(sync.Pool).Get()", false, false, true},
		"a later call":        {"", "time.AfterFunc(0, func() {})", true, false, false},
		"the environment":     {"", `os.Setenv("A", "b")`, true, false, false},
		"a setting of a log":  {"", "log.SetFlags(0)", true, false, false},
		"another's variable":  {"", "time.Local = time.UTC", true, false, false},
		"a variable at init":  {"func init() { os.Setenv(\"A\", \"b\") }", "", false, true, true},
		"anything at init":    {"func init() { os.Chdir(\"\") }", "", true, false, false},
		"something done once": {"var once sync.Once; func setUp() { os.Clearenv() }", "once.Do(setUp)", true, false, false},

		"a value that is only made":   {withMethod + "var _ = newT()", "", false, true, true},
		"that value in a test":        {withMethod + "var v = newT()", "v.Clear()", true, false, false},
		"a value that is stored":      {withMethod + "var v any; func store() bool { v = newT(); return true }; var _ = store()", "", true, false, false},
		"a method that init may call": {withMethod + "func use(c interface{ Clear() }) bool { c.Clear(); return true }; var _ = use(newT())", "", true, false, false},
	}
	texts := map[string]string{}
	for name, c := range cases {
		texts[name] = fmt.Sprintf("%s\nfunc TestIt(t *testing.T) { %s }", c.code, c.body)
	}
	for name, s := range suites(t, texts) {
		assert.Equal(t, cases[name].lasting, len(s.Dependencies().Lasting) == 1, name)
		assert.Equal(t, cases[name].deterministic, len(s.Dependencies().Deterministic) == 1, name)
		assert.Equal(t, cases[name].sequential, len(s.Dependencies().Sequential) == 1, name)
	}
}

// checkAssignments puts each key of assigns into code as the body of a test. That test must
// change the given number of variables, and must assign to one if the key's value is true.
func checkAssignments(t *testing.T, code string, variables int, assigns map[string]bool) {
	texts := map[string]string{}
	for body := range assigns {
		texts[body] = fmt.Sprintf("%s\nfunc TestIt(t *testing.T) { %s }", code, body)
	}
	for body, s := range suites(t, texts) {
		assert.Len(t, s.Dependencies().ChangedBy, variables, body)
		assert.Equal(t, assigns[body], len(s.Dependencies().AssignedBy) > 0, body)
	}
}

func TestAMethodOfAnInterfaceMayBeOneOfTheTest(t *testing.T) {
	followsProgress := map[string]bool{
		"var v interface{ Helper(); Name() string } = t; v.Name()":                      true,
		"var v interface{ Deadline() (time.Time, bool); Parallel() } = t; v.Parallel()": true,
		"var v interface{ Size() int; Name() string }; v.Name()":                        false,
	}
	texts := map[string]string{}
	for body := range followsProgress {
		texts[body] = fmt.Sprintf("func TestIt(t *testing.T) { %s }", body)
	}
	for body, s := range suites(t, texts) {
		assert.Equal(t, followsProgress[body], slices.Contains(s.Dependencies().MayUse[0], effects.Progress), body)
	}
}

func TestWhatIsDoneOnceIsNoAssignment(t *testing.T) {
	const code = "var once sync.Once; var n int; func set() { n = 1 }"
	checkAssignments(t, code, 2, map[string]bool{"once.Do(set)": false, "once.Do(func() { n = 1 })": false, "once.Do(set); set()": true})
}

func TestAnAddressThatIsPassedOnIsAReference(t *testing.T) {
	const code = "var f = func() {}; func use(*func()) {}"
	checkAssignments(t, code, 1, map[string]bool{"use(&f)": false, "p := &f; use(p)": true, `fmt.Sscan("", &f)`: true})
}

func TestAMethodAssignsOnlyIfItMayBeCalled(t *testing.T) {
	const code = `var n int; func set() { n = 1 }
		type T struct{}; func (T) Set() string { set(); return "" }
		type S struct{}; func (S) String() string { set(); return "" }
		type E struct{}; func (E) Error() string { set(); return "" }`
	checkAssignments(t, code, 1, map[string]bool{
		"_ = T{}":        false,
		"T{}.Set()":      true,
		"_ = T{}; set()": true,
		"any(T{}).(interface{ Set() string }).Set()": true,
		"t.Log(fmt.Sprint(S{}))":                     true, // String is in an imported interface
		"t.Log(E{})":                                 true,
	})
}

func TestDependenciesCrossPackagesAndBuilds(t *testing.T) {
	dir := modtest.New(t, `
-- state/state.go --
package state

var N int
-- a.go --
package a

import "example.com/m/state"

var own int

func Bump() { state.N++ }

func Own() int { return own }
-- a_test.go --
package a

import "testing"

func TestBump(t *testing.T)  { Bump() }
func TestSet(t *testing.T)   { own = 1 }
func TestApart(t *testing.T) {}
-- b_test.go --
package a_test

import (
	"testing"

	"example.com/m"
	. "example.com/m/state"
)

func TestState(t *testing.T) { t.Log(N) }
func TestOwn(t *testing.T)   { t.Log(a.Own()) }
func TestApart(t *testing.T) {}
`)
	program := modtest.Load(t, dir)
	deps := effects.New(program).Suite(program.Suites[0]).Dependencies()
	var pairs [][2]int
	for changer := range deps.MayChange {
		for user := range deps.MayUse {
			if changer != user && mayChangeFor(deps, changer, user) {
				pairs = append(pairs, [2]int{changer, user})
			}
		}
	}
	assert.Equal(t, [][2]int{{0, 3}, {1, 4}}, pairs)
	assert.Equal(t, map[int][]int{2: {5}, 5: {2}}, deps.SameName)
}
