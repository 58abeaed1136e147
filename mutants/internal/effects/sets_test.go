package effects

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestJoiningSetsIsTransitive(t *testing.T) {
	s := newSets(6)
	for _, pair := range [][2]int{{0, 4}, {2, 3}, {3, 4}, {1, 5}} {
		s.join(pair[0], pair[1])
	}
	assert.Equal(t, [][]int{{0, 2, 3, 4}, {1, 5}}, s.all())
}
