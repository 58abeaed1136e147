package evidence_test

import (
	"fmt"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants"
	"github.com/redhanded-go/redhanded/mutants/evidence"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// fees returns a package of ten functions and their tests. The fix changes five
// lines in each function, in two hunks. salt keeps the build cache out of it.
func fees(fixed bool, salt int64) (code, tests string) {
	code = fmt.Sprintf("package fee\n\nconst Salt = %d\n", salt)
	tests = "package fee\n\nimport (\n\"testing\"\n\"time\"\n)\n"
	for i := range 10 {
		guard, floor, check := "", "fee := cents / 10\nfee += 1", "Fee%[1]d(200) < 20"
		if fixed {
			guard, floor, check = "if cents <= 0 {\nreturn 0\n}\n", "fee := (cents + 9) / 10\nfee += 2", "Fee%[1]d(0) != 0 || Fee%[1]d(201) != 23"
		}
		code += fmt.Sprintf("\nfunc Fee%d(cents int) int {\n%scents = min(cents, 9000)\n%s\nreturn fee\n}\n", i, guard, floor)
		tests += fmt.Sprintf("\nfunc TestFee%d(t *testing.T) {\ntime.Sleep(20 * time.Millisecond)\nif "+check+" {\nt.Fatal()\n}\n}\n", i)
	}
	return code, tests
}

// BenchmarkFix times the evidence of a fix of 50 lines against its budget: a run
// with Since, three runs of the package's tests, and 2 s for each revert.
func BenchmarkFix(b *testing.B) {
	var gathered, since, tested time.Duration
	var reverts int
	project := func() mutants.Options {
		dir, salt := b.TempDir(), time.Now().UnixNano()
		write(dir, "go.mod", "module example.com/fee\n\ngo 1.22\n")
		for _, fixed := range []bool{false, true} {
			code, tests := fees(fixed, salt)
			write(dir, "fee.go", code)
			if write(dir, "fee_test.go", tests); !fixed {
				commit(dir)
			}
		}
		return mutants.Options{Dir: dir, Since: "HEAD", NoCache: true}
	}
	timed := func(total *time.Duration, do func(mutants.Options) error) {
		opts := project()
		start := time.Now()
		require.NoError(b, do(opts))
		*total += time.Since(start)
	}
	for b.Loop() {
		timed(&tested, func(opts mutants.Options) error { return exec.Command("go", "test", "-C", opts.Dir, "-vet=off").Run() })
		timed(&since, func(opts mutants.Options) error {
			_, err := mutants.Run(b.Context(), opts)
			return err
		})
		timed(&gathered, func(opts mutants.Options) error {
			proof, err := evidence.Gather(b.Context(), evidence.Options{Run: opts, RequireRed: true, RequireReverts: true})
			require.NoError(b, err)
			require.Empty(b, proof.Decision.Causes)
			for _, o := range proof.Mutants.Outcomes {
				if o.Operator == mutant.RevertOperator {
					reverts++
				}
			}
			return nil
		})
	}
	n := float64(b.N)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(gathered.Seconds()/n, "evidence-s")
	b.ReportMetric(since.Seconds()/n, "since-s")
	b.ReportMetric(tested.Seconds()/n, "tests-s")
	b.ReportMetric(float64(reverts)/n, "reverts")
	b.ReportMetric(gathered.Seconds()/(since+3*tested+time.Duration(reverts)*2*time.Second).Seconds(), "of-budget")
}
