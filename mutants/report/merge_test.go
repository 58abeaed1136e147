package report_test

import (
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/redhanded-go/redhanded/mutants/internal/triage"
	"github.com/redhanded-go/redhanded/mutants/mutant"
	"github.com/redhanded-go/redhanded/mutants/report"
)

func shard(index, count int, sources string) *mutant.Result {
	return &mutant.Result{Root: "/src/shop", Sources: map[string]string{}, Shard: &mutant.Shard{Index: index, Count: count, Sources: sources}}
}

func TestMergedShardsEqualOneRun(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		whole := shop()
		shards := make([]*mutant.Result, rapid.IntRange(1, 9).Draw(rt, "count"))
		for i := range shards {
			shards[i] = shard(i, len(shards), "abc")
			shards[i].Elapsed = time.Second
		}
		rapid.SampledFrom(shards).Draw(rt, "slowest").Elapsed = whole.Elapsed
		for _, o := range whole.Outcomes {
			s := shards[rapid.IntRange(0, len(shards)-1).Draw(rt, o.ID)]
			s.Outcomes = append(s.Outcomes, o)
			s.Sources[o.Edits[0].File] = whole.Sources[o.Edits[0].File]
		}
		for i, s := range shards {
			var err error
			shards[i], err = report.ReadJSON(strings.NewReader(asJSON(t, s)))
			require.NoError(rt, err)
		}
		merged, err := report.Merge(rapid.Permutation(shards).Draw(rt, "order")...)
		require.NoError(rt, err)
		triage.Rank(whole)
		require.Equal(rt, whole, merged)
	})
}

func TestMergeRefuses(t *testing.T) {
	a, b, c := shard(0, 3, "abc"), shard(1, 3, "abc"), shard(2, 3, "abc")
	a.Sources, a.Outcomes = shop().Sources, shop().Outcomes
	edited, overlapping := shard(2, 3, "abc"), shard(2, 3, "abc")
	edited.Sources["pay/fee.go"] = "package other"
	overlapping.Outcomes = a.Outcomes[:1]
	for want, results := range map[string][]*mutant.Result{
		"no report":                              {},
		"shard 0/3 is missing":                   {b},
		"shard 1/3 is missing":                   {c, a},
		"shard 2/3 is missing":                   {a, b},
		"shard 1/3 is given twice":               {b, a, b},
		"shard 2/3 is given twice":               {a, b, c, c},
		"report 2 of 4 is not a shard":           {a, shop(), b, c},
		"report 1 of 2 is not a shard":           {shop(), shop()},
		"0/3 and 2/3 are from different sources": {a, b, shard(2, 3, "xyz")},
		"split differently":                      {a, b, shard(2, 4, "abc")},
		"shard 0/3 is given twice":               {a, a, c},
		"no shard -1/3":                          {a, b, shard(-1, 3, "abc")},
		"no shard 3/3":                           {a, b, shard(3, 3, "abc")},
		`"pay/fee.go" differs`:                   {a, b, edited},
		`"lease-grace" is in the shards twice`:   {a, b, overlapping},
	} {
		_, err := report.Merge(results...)
		assert.ErrorContains(t, err, want)
	}
	for _, allowed := range [][]*mutant.Result{{c, a, b}, {shop()}} {
		merged, err := report.Merge(allowed...)
		require.NoError(t, err)
		whole := shop()
		triage.Rank(whole)
		triage.Rank(merged) // a single result is returned as it is
		assert.Equal(t, whole.Outcomes, merged.Outcomes)
	}
}

func TestReadBaseline(t *testing.T) {
	ids, err := report.ReadBaseline(strings.NewReader("\ufeffa41f09c2  # a > b\r\n\r\n# A note.\r\n\t7be2d310 \r\n11111111#x"))
	require.NoError(t, err)
	assert.Equal(t, map[string]bool{"a41f09c2": true, "7be2d310": true, "11111111": true}, ids)

	ids, err = report.ReadBaseline(strings.NewReader(""))
	require.NoError(t, err)
	assert.Equal(t, map[string]bool{}, ids, "to a gate, nil is no baseline")

	for _, line := range []string{"<<<<<<< HEAD", "=======", "a41f09c2 7be2d310", asJSON(t, shop())} {
		_, err := report.ReadBaseline(strings.NewReader("a41f09c2\n" + line))
		assert.ErrorContains(t, err, "line 2")
		assert.ErrorContains(t, report.WriteBaseline(io.Discard, shop(), strings.NewReader(line), true), "line 1")
	}
}

func TestUpdatedBaselineKeepsWhatWasNotTried(t *testing.T) {
	const old = "# Accepted in review.\r\nuntried # x\r\nkilled\r\nstill # cannot differ\r\npending\r\nerror\r\nignored\r\n"
	b := build("a.go", "a")
	for id, status := range map[string]mutant.Status{
		"killed": mutant.Killed, "still": mutant.Survived, "new": mutant.NoCoverage, "ignored": mutant.Ignored,
		"pending": mutant.Pending, "error": mutant.RuntimeError, "unlisted": mutant.Pending,
	} {
		b.add(id, "a.go", "F", "a", "b", mutant.Verdict{Status: status})
	}
	update := func(whole bool) string {
		return written(t, func(w io.Writer) error { return report.WriteBaseline(w, b.Result, strings.NewReader(old), whole) })
	}
	const want = "# Accepted in review.\nerror\nnew  # a.go F: a → b\npending\nstill # cannot differ\n"
	assert.Equal(t, want, update(true))
	assert.Equal(t, want+"untried # x\n", update(false))
	b.Shard = &mutant.Shard{Count: 2}
	assert.Equal(t, want+"untried # x\n", update(true))
}

func TestBaselineOfAnyCodeCanBeRead(t *testing.T) {
	ids, err := report.ReadBaseline(strings.NewReader(written(t, func(w io.Writer) error { return report.WriteBaseline(w, marked(), nil, true) })))
	require.NoError(t, err)
	assert.Equal(t, map[string]bool{"generated0": true, "generated1": true, "other": true}, ids)
}
