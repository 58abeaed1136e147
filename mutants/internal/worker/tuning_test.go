package worker

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTuningLeavesTheUsersGarbageCollectorAlone(t *testing.T) {
	both, limits := Tuning{OneProcessor: true, RareGC: true}, Limits{Memory: 400}
	t.Setenv("GOGC", "")
	t.Setenv("GOMEMLIMIT", "")
	assert.Equal(t, []string{"GOMAXPROCS=1", "GOGC=400", "GOMEMLIMIT=300"}, both.env(limits))
	assert.Empty(t, Tuning{}.env(limits))

	t.Setenv("GOGC", "50")
	assert.Equal(t, []string{"GOMAXPROCS=1"}, both.env(limits))
}
