package rt

import (
	"encoding/binary"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTimeSpentInOneLumpIsNoRunaway(t *testing.T) {
	Mode, cpuLimit, cpuSpent = Switching, 8_000_000, 0
	cpuSeen = cpuMicroseconds() - 10*cpuLimit
	check(0) // past the limit, this would end the process
	assert.Equal(t, cpuLimit/8, cpuSpent)
}

func TestOrdersAreReadToTheLastByte(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, count := range []int{1, 171, 512} { // 171 leave one byte for the second read
		require.NoError(t, os.WriteFile("orders", []byte(strings.Repeat("90 ", count)), 0o600))
		assert.Equal(t, slices.Repeat([]int64{90}, count), readOrders())
	}
}

// recorded returns the numbers that f adds to the events.
func recorded(t *testing.T, f func()) (numbers []uint32) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("events", nil, 0o600))
	f()
	data, err := os.ReadFile("events")
	require.NoError(t, err)
	for number := range slices.Chunk(data, 4) {
		numbers = append(numbers, binary.LittleEndian.Uint32(number))
	}
	return numbers
}

func TestARecordKeepsEveryByte(t *testing.T) {
	assert.Equal(t, []uint32{Differed, 0x01020304, 63}, recorded(t, func() { record(Differed, 0x01020304, 63) }))
}

func TestTheStepsRecordedAreALittleMoreThanThoseTaken(t *testing.T) {
	const taken = 100_000
	Mode, left[0], granted[0] = Counting, FewSteps, FewSteps
	numbers := recorded(t, func() {
		for range taken {
			Step(0)
		}
	})
	steps := int(numbers[len(numbers)-1]) * StepUnit
	assert.Greater(t, steps, taken)
	assert.Less(t, steps, taken*5/4)
}

func TestAHostIsTracedUntilEachVariantHasDiffered(t *testing.T) {
	State[0], reached[0], differed[0] = -1, false, 0
	const probed = 1<<1 | 1<<63
	assert.Equal(t, []uint32{Reached, 0, 0, Differed, 0, 63, Differed, 0, 1}, recorded(t, func() {
		for _, differs := range []func(int) bool{
			func(int) bool { return false }, func(variant int) bool { return variant != 1 }, func(int) bool { panic("differs") }, nil,
		} {
			assert.EqualValues(t, -1, State[0])
			assert.Zero(t, Trace(0, probed, differs))
		}
	}))
	assert.Zero(t, Pick(0), "it runs the original from then on")
}
