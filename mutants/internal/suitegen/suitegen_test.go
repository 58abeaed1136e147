package suitegen_test

import (
	"bytes"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants"
	"github.com/redhanded-go/redhanded/mutants/internal/suitegen"
	"github.com/redhanded-go/redhanded/mutants/mutant"
	"github.com/redhanded-go/redhanded/mutants/report"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed for -seeds")
	seeds     = flag.Uint64("seeds", 0, "try this many seeds instead of the default ones; each gives about 95 verdicts")
	samples   = flag.Int("samples", 1, "for how many mutants of each seed to check the reference against go test")
	command   = flag.String("mutate", "", "the absolute `path` of a mutate command to test instead of mutants.Run")
	keep      = flag.String("keep", "", "the absolute `directory` in which to write and keep the modules")
)

// defaultSeeds each cover one cause of wrong verdicts. A change to the generator needs new ones.
var defaultSeeds = []uint64{
	5,  // concurrent runs share a file outside the module
	6,  // an input that is read before the first test changes
	28, // a slow test and a slow subtest fill fixtures, and the second run comes from the cache
	19, // a new test changes the state that an old killer needs
}

// jobs is above the number of CPUs on most machines, because the slow tests only sleep.
const jobs = 6

// counts has the totals over all seeds.
type counts struct{ verdicts, caught, cached, kept, wrong, goTests atomic.Int64 }

// Each module is run twice with one cache, before and after an edit.
func TestVerdictsAgreeWithGoTest(t *testing.T) {
	if testing.Short() {
		t.Skip("builds and runs generated modules")
	}
	var total counts
	t.Cleanup(func() {
		t.Logf("%d verdicts: %d caught, %d wrong; %d were also run by plain go test",
			total.verdicts.Load(), total.caught.Load(), total.wrong.Load(), total.goTests.Load())
		if *command == "" {
			t.Logf("%d verdicts came from the cache, and %d kills were kept after tests were added", total.cached.Load(), total.kept.Load())
		}
	})
	chosen := defaultSeeds
	if *seeds > 0 {
		chosen = nil
		for i := range *seeds {
			chosen = append(chosen, *firstSeed+i)
		}
	}
	for _, seed := range chosen {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			if *keep != "" {
				dir = filepath.Join(*keep, fmt.Sprint(seed))
				require.NoError(t, os.Mkdir(dir, 0o755))
			}
			trySeed(t, seed, dir, &total)
		})
	}
}

func trySeed(t *testing.T, seed uint64, dir string, total *counts) {
	root, outside := filepath.Join(dir, "module"), filepath.Join(dir, "outside")
	require.NoError(t, os.Mkdir(outside, 0o755))
	for _, edited := range []bool{false, true} {
		module := suitegen.Generate(seed, outside, edited)
		writeFiles(t, root, module.Files)
		writeFiles(t, outside, module.Outside)
		for name, value := range module.Env {
			// t.Setenv does not allow parallel tests, but no other seed uses this name.
			require.NoError(t, os.Setenv(name, value))
		}
		when := "with an empty cache"
		if edited {
			when = "after " + string(module.Edit)
		}
		outcomes := runEngine(t, root, filepath.Join(dir, "cache"), module.TestFlags, total)
		require.NotEmpty(t, outcomes)
		ref := newReference(t, filepath.Join(dir, "reference"), module, outcomes)

		// Plain go test runs for a sample, for the first disagreement, and for mutants of constants.
		var sample []int
		if edited {
			sample = rand.New(rand.NewPCG(seed, 1)).Perm(len(outcomes))[:min(*samples, len(outcomes))]
		}
		for i, o := range outcomes {
			missed := o.Status.Missed() || o.Status == mutant.Ignored // only a missed mutant is set aside
			agrees := func(passes bool) bool { return passes && missed || !passes && o.Status.Caught() }
			passes := ref.inBinary[o.ID] && ref.runBinary(o.ID)
			if !ref.inBinary[o.ID] || slices.Contains(sample, i) || !agrees(passes) && !t.Failed() {
				plain := ref.goTest(o.Mutant)
				require.True(t, !ref.inBinary[o.ID] || plain == passes, "the reference disagrees with go test on %s", o.ID)
				passes = plain
				total.goTests.Add(1)
			}
			total.verdicts.Add(1)
			if o.Status.Caught() {
				total.caught.Add(1)
			}
			if !agrees(passes) {
				total.wrong.Add(1)
				t.Errorf("%s: mutant %s in %s (%q becomes %q) is %s, but go test passes: %v; killed by %v",
					when, o.ID, o.Func, o.Before, o.After, o.Status, passes, o.KilledBy)
			}
		}
	}
}

// runEngine returns the verdicts of mutants.Run, or those of the command that -mutate names.
func runEngine(t *testing.T, root, cache string, testFlags []string, total *counts) []mutant.Outcome {
	if *command != "" {
		cmd := exec.CommandContext(t.Context(), *command, "-C", root, "run", "--cache", cache, "--json", "-",
			"--jobs", fmt.Sprint(jobs), "--test-flags="+strings.Join(testFlags, " "))
		var stderr strings.Builder
		cmd.Stderr = &stderr
		out, err := cmd.Output()
		require.NoError(t, err, stderr.String())
		result, err := report.ReadJSON(bytes.NewReader(out))
		require.NoError(t, err)
		return result.Outcomes
	}
	tried := 0
	result, err := mutants.Run(t.Context(), mutants.Options{
		Dir: root, Cache: cache, TestFlags: testFlags, Jobs: jobs,
		Progress: func(_, pending int) { tried = pending },
	})
	require.NoError(t, err)
	total.cached.Add(int64(len(result.Outcomes) - tried))
	for _, o := range result.Outcomes {
		if tried == len(result.Outcomes) && o.Status.Caught() && o.Duration == 0 {
			total.kept.Add(1)
		}
	}
	return result.Outcomes
}

// A failure can be reproduced only if a seed always gives the same module.
func TestASeedGivesOneModuleAndOneEdit(t *testing.T) {
	unchanged := 0
	for seed := range uint64(100) {
		before, after := suitegen.Generate(seed, "/outside", false), suitegen.Generate(seed, "/outside", true)
		require.Equal(t, before, suitegen.Generate(seed, "/outside", false))
		require.Subset(t, slices.Collect(maps.Keys(after.Files)), slices.Collect(maps.Keys(before.Files)))
		if reflect.DeepEqual(before, after) {
			unchanged++
		}
	}
	assert.Less(t, unchanged, 10)
}
