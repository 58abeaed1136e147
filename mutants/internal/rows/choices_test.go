package rows

import (
	"math/big"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/redhanded-go/redhanded/mutants/internal/weave"
)

func TestChoices(t *testing.T) {
	// Rows 0 and 1 lie inside row 2, and row 3 follows.
	rows := []weave.Row{{First: 0}, {First: 1}, {First: 0}, {First: 3}}
	for name, c := range map[string]struct {
		reaching int64
		outside  weave.Reach
		want     []choice
	}{
		"no row":              {0, weave.Same, []choice{skip, skip, skip, skip}},
		"an inner row":        {1 << 1, weave.Same, []choice{skip, check, enter, skip}},
		"the last row":        {1 << 3, weave.Same, []choice{skip, skip, skip, check}},
		"the code around all": {1 << 3, weave.Reached, nil},
	} {
		table := &Table{outside: weave.Coverage{0: c.outside}, mustRun: make([]bool, len(rows))}
		table.trace = weave.RowTrace{Pure: rows, Reaching: map[int]*big.Int{0: big.NewInt(c.reaching)}}
		assert.Equal(t, c.want, table.choices(0), name)
	}
}
