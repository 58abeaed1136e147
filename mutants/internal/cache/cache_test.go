package cache

import (
	"maps"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/modtest"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

const twoSuites = `
-- a/a.go --
package a

const N = 1
-- a/a_test.go --
package a
-- b/b_test.go --
package b

import _ "example.com/m/a"
-- c/c_test.go --
package c
`

var testA = mutant.Test{Package: "example.com/m/a", Name: "TestA"}

func mutantOf(id string) *generate.Mutant {
	return &generate.Mutant{Mutant: mutant.Mutant{ID: id, Edits: []mutant.Edit{{File: "a/a.go", Start: 21, End: 22, Text: "2"}}}}
}

func namedMutant() *generate.Mutant {
	m := mutantOf("named")
	m.Named, m.Edits = &mutant.Named{File: "mutants.toml"}, append(m.Edits, mutant.Edit{File: "a/a.sql"})
	return m
}

// put stores a verdict that depends on the first suite.
func put(c *Cache, m *generate.Mutant, status mutant.Status) mutant.Verdict {
	v := mutant.Verdict{Status: status, Reason: "why", KilledBy: []mutant.Test{testA}, CoveredBy: []mutant.Test{testA}}
	c.Store(m, v, Deps{Suites: c.Program.Suites[:1]})
	return v
}

// serves reports whether a new run would be given a verdict.
func serves(t *testing.T, config Config, m *generate.Mutant) (ok bool) {
	within(t, config, func(c *Cache) { _, ok = c.Verdict(m) })
	return ok
}

// storedUnchecked writes hashes as an earlier run would have, and returns their key.
func (c *Cache) storedUnchecked(d depHashes) string {
	key := putShared(c, d)
	delete(c.valid, key)
	c.store.mu.Lock()
	defer c.store.mu.Unlock()
	c.store.write()
	return key
}

func TestNoCacheKnowsNothing(t *testing.T) {
	file := filepath.Join(modtest.New(t, ""), "go.mod")
	var warning string
	c := Open(Config{Dir: file, Warn: func(message string) { warning = message }})
	require.Nil(t, c)
	assert.Contains(t, warning, "going on without the cache")
	c.Store(mutantOf("m"), mutant.Verdict{Status: mutant.Killed}, Deps{})
	c.StorePass(Deps{})
	_, served := c.Verdict(mutantOf("m"))
	assert.False(t, served || c.Passes(nil))
}

func TestVerdicts(t *testing.T) {
	dir := modtest.New(t, twoSuites)
	config := loadProject(t, dir, t.TempDir())
	config.Sources = map[string]string{"a/a.sql": "SELECT 1"}
	within(t, config, func(c *Cache) {
		put(c, mutantOf("killed"), mutant.Killed)
		put(c, mutantOf("survived"), mutant.Survived)
		put(c, namedMutant(), mutant.Killed)
		c.Store(mutantOf("by a program"), mutant.Verdict{Status: mutant.Killed}, Deps{Everything: true})
		c.Store(mutantOf("by no suite"), mutant.Verdict{Status: mutant.Killed}, Deps{})
	})

	t.Run("only the verdicts of tests are stored, with all their fields", func(t *testing.T) {
		for status, kept := range map[mutant.Status]bool{
			mutant.Killed: true, mutant.Timeout: true, mutant.Survived: true, mutant.NoCoverage: true,
			mutant.CompileError: false, mutant.RuntimeError: false, mutant.Pending: false,
		} {
			var want mutant.Verdict
			within(t, config, func(c *Cache) { want = put(c, mutantOf(string(status)), status) })
			within(t, config, func(c *Cache) {
				if got, ok := c.Verdict(mutantOf(string(status))); assert.Equal(t, kept, ok, status) && ok {
					assert.Equal(t, want, got)
				}
			})
		}
	})

	t.Run("a verdict is valid only for the same mutant", func(t *testing.T) {
		require.True(t, serves(t, config, namedMutant()))
		for what, change := range map[string]func(*generate.Mutant){
			"id":        func(m *generate.Mutant) { m.ID = "other" },
			"start":     func(m *generate.Mutant) { m.Edits[0].Start-- },
			"end":       func(m *generate.Mutant) { m.Edits[0].End++ },
			"text":      func(m *generate.Mutant) { m.Edits[1].Text = "x" },
			"file":      func(m *generate.Mutant) { m.Edits[1].File = "b/a.sql" },
			"directory": func(m *generate.Mutant) { m.Named.File = "a/mutants.toml" },
			"killed_by": func(m *generate.Mutant) { m.Named.KilledBy = []string{"TestA"} },
			"command":   func(m *generate.Mutant) { m.Named.Command = []string{"true"} },
			"suites":    func(m *generate.Mutant) { m.Named.Suites = []string{"slow"} },
		} {
			m := namedMutant()
			change(m)
			assert.False(t, serves(t, config, m), what)
		}
		edited := config
		edited.Sources = map[string]string{"a/a.sql": "SELECT 2"}
		assert.False(t, serves(t, edited, namedMutant()))
	})

	t.Run("only the kill of a generated mutant stays valid when the suites differ", func(t *testing.T) {
		// The suite of c does not import the Go file, but may read the other.
		for left, want := range [][]bool{{false, false, false}, {true, false, false}, {true, true, false}} {
			program := config.Program
			all := program.Suites
			program.Suites = slices.Delete(slices.Clone(all), left, left+1)
			got := []bool{serves(t, config, mutantOf("killed")), serves(t, config, mutantOf("survived")), serves(t, config, namedMutant())}
			assert.Equal(t, want, got, "without %s", all[left].Dir)
			program.Suites = all
		}
	})

	t.Run("each of its suites must be as it was", func(t *testing.T) {
		within(t, config, func(c *Cache) {
			g := c.hashDeps(Deps{Suites: c.Program.Suites})
			assert.True(t, c.isValid(c.storedUnchecked(g)))
			for pkg, was := range maps.Clone(g.Suites) {
				g.Suites[pkg] = "other"
				assert.False(t, c.isValid(c.storedUnchecked(g)), pkg)
				g.Suites[pkg] = was
			}
		})
	})

	t.Run("a program may have read any file", func(t *testing.T) {
		require.True(t, serves(t, config, mutantOf("by a program")))
		modtest.Write(t, dir, "-- README --\n")
		config := loadProject(t, dir, config.Dir)
		assert.False(t, serves(t, config, mutantOf("by a program")))
		assert.True(t, serves(t, config, mutantOf("killed")))
	})

	t.Run("an edit leaves only the name of the killer", func(t *testing.T) {
		modtest.Write(t, dir, "-- a/a.go --\npackage a\n\nconst N = 3\n")
		within(t, loadProject(t, dir, config.Dir), func(c *Cache) {
			for id, killer := range map[string]mutant.Test{"killed": testA, "by no suite": {}} {
				m := mutantOf(id)
				_, ok := c.Verdict(m)
				assert.False(t, ok, id)
				assert.Equal(t, killer, c.LastKiller(m))
			}
		})
	})
}

func TestStoreWithdrawsAnEarlierVerdict(t *testing.T) {
	config := loadProject(t, modtest.New(t, twoSuites), t.TempDir())
	flaky := mutant.Verdict{Status: mutant.Survived, Flaky: true}
	within(t, config, func(c *Cache) {
		for id, later := range map[string]mutant.Verdict{"withdrawn": {Status: mutant.Pending}, "flaky": flaky} {
			put(c, mutantOf(id), mutant.Killed)
			c.Store(mutantOf(id), later, Deps{})
		}
	})
	assert.False(t, serves(t, config, mutantOf("withdrawn")))
	within(t, config, func(c *Cache) {
		got, ok := c.Verdict(mutantOf("flaky"))
		assert.True(t, ok)
		assert.Equal(t, flaky, got)
	})
}

func TestASuiteThatReadsAMutantsFileMayDetectIt(t *testing.T) {
	config := loadProject(t, modtest.New(t, twoSuites), "")
	other := config.Program.Suites[2] // it does not import the mutant
	killed, survived := mutantOf("killed"), mutantOf("survived")
	for input, reads := range map[worker.Input]bool{
		{Name: "a/a.go", Opened: true}: true, {Any: true}: true,
		{Name: "a/a.go"}: false, {Name: "a/a_test.go", Opened: true}: false, {Env: true, Any: true}: false,
	} {
		input.Name = filepath.FromSlash(input.Name)
		config.Dir = t.TempDir()
		within(t, config, func(c *Cache) {
			put(c, killed, mutant.Killed)
			put(c, survived, mutant.Survived)
			c.StoreList("all", List{Mutants: []*generate.Mutant{survived}})
		})
		within(t, config, func(c *Cache) {
			_, listed := c.List("all")
			assert.False(t, listed, "the survivor may have to be woven after all")
			for _, m := range []*generate.Mutant{killed, survived} {
				_, ok := c.Verdict(m)
				require.True(t, ok)
			}
			c.StorePass(Deps{Suites: []*load.Suite{other}, Inputs: []worker.Input{input}})
			assert.Equal(t, reads, c.MayRead(other, survived), input)
			assert.Equal(t, reads, c.Outdated(survived), input)
			assert.False(t, c.Outdated(killed), input)
		})
		assert.Equal(t, !reads, serves(t, config, survived), input)
		within(t, config, func(c *Cache) { put(c, survived, mutant.Survived) })
		assert.True(t, serves(t, config, survived), "%v: the suite was among those that ran", input)
	}
}

// The first release wrote this record. It is valid only for that build of mutate, but still names a killer.
func TestARecordOfTheFirstReleaseIsRead(t *testing.T) {
	config := loadProject(t, modtest.New(t, twoSuites), t.TempDir())
	within(t, config, func(c *Cache) {
		c.store.put("m", "0f", []byte(`{"Mutant":"1f","Grounds":"2f","CoveredBy":"3f","Verdict":{"Status":"Killed",
			"KilledBy":[{"Package":"example.com/m/a","Name":"TestA"}]}}`))
	})
	within(t, config, func(c *Cache) {
		m := mutantOf("m")
		_, ok := c.Verdict(m)
		assert.False(t, ok)
		assert.Equal(t, testA, c.LastKiller(m))
	})
}

func TestAVerdictWithoutItsDepsIsNotServed(t *testing.T) {
	config := loadProject(t, modtest.New(t, twoSuites), "")
	for _, part := range []func(record) string{func(r record) string { return r.Deps }, func(r record) string { return r.CoveredBy }} {
		config.Dir = t.TempDir()
		var key string
		within(t, config, func(c *Cache) {
			put(c, mutantOf("m"), mutant.Killed)
			key = part(c.records["m"])
		})
		require.True(t, serves(t, config, mutantOf("m")))
		within(t, config, func(c *Cache) { c.store.put(key, "", []byte("null")) })
		assert.False(t, serves(t, config, mutantOf("m")))
	}
}

func TestAListIsValidOnlyWhileAllItsVerdictsAre(t *testing.T) {
	dir := modtest.New(t, twoSuites)
	config := loadProject(t, dir, t.TempDir())
	ignored := mutantOf("ignored")
	ignored.Ignored = "why"
	want := List{Mutants: []*generate.Mutant{mutantOf("m"), ignored}, Warnings: []string{"mind"}}

	// run lists the mutants, and judges them if asked to.
	run := func(config Config, choice string, judged bool) (generated bool) {
		within(t, config, func(c *Cache) {
			got, ok := c.List(choice)
			generated = !ok
			if ok {
				assert.Equal(t, want, got)
			} else {
				c.StoreList(choice, want)
			}
			if judged {
				c.Store(want.Mutants[0], mutant.Verdict{Status: mutant.Killed}, Deps{Inputs: []worker.Input{{Env: true, Name: "READ"}}})
			}
		})
		return generated
	}
	assert.True(t, run(config, "all", false))
	assert.True(t, run(config, "all", true), "a mutant had no verdict")
	assert.False(t, run(config, "all", false))
	assert.True(t, run(config, "some", false))
	assert.True(t, run(config, "", true))
	assert.True(t, run(config, "", true), "no choice is never kept")

	targets := config.Program.Targets
	config.Program.Targets = nil
	assert.True(t, run(config, "all", false), "other packages are to be mutated")
	config.Program.Targets = targets

	modtest.Write(t, dir, "-- c/c_test.go --\npackage c\n\nconst n = 1\n")
	assert.True(t, run(loadProject(t, dir, config.Dir), "all", false), "a source has changed")
	t.Setenv("READ", "1")
	assert.True(t, run(config, "all", false), "a verdict is no longer valid")
}
