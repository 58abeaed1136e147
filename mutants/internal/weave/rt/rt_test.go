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

func TestALongTimeBetweenChecksCountsOnlyInPart(t *testing.T) {
	Mode, steps.budget, steps.cpuSpent = Switching, budget{8_000_000, 8_000_000, 8_000_000, 8_000_000, 0}, 0
	steps.cpuSeen = cpuMicroseconds() - 10*steps.cpu
	checkSteps(0, false) // past the limit, this would end the process
	assert.Equal(t, steps.cpu/8, steps.cpuSpent)
}

func TestCPUTimeAloneEndsNoRun(t *testing.T) {
	Mode = Switching
	setLimits(budget{1, 1, 1, 1, 1 << 40}, nil)
	steps.cpuSpent = 1000
	checkSteps(0, false) // if only the CPU time counted, this would end the process
	assert.Greater(t, steps.cpuSpent, steps.cpu)
}

func TestSettingsAreReadToTheLastByte(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, count := range []int{1, 171, 512} { // 171 leave one byte for the second read
		require.NoError(t, os.WriteFile("settings", []byte(strings.Repeat("90 ", count)), 0o600))
		assert.Equal(t, slices.Repeat([]int64{90}, count), readSettings())
	}
}

// eventsOf returns the numbers that f adds to the events.
func eventsOf(t *testing.T, f func()) (numbers []uint32) {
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
	assert.Equal(t, []uint32{Differed, 0x01020304, 63, 7}, eventsOf(t, func() { record(Differed, 0x01020304, 63, 7) }))
}

func TestTheStepsRecordedAreALittleMoreThanThoseTaken(t *testing.T) {
	const taken = 100_000
	Mode = Counting
	setLimits(budget{}, nil)
	numbers := eventsOf(t, func() {
		for range taken {
			Step(0, false)
		}
	})
	bound := int(numbers[len(numbers)-2]) * StepUnit
	assert.Greater(t, bound, taken)
	assert.Less(t, bound, taken*5/4)
}

func TestASwitchPointIsTracedUntilEachVariantHasDiffered(t *testing.T) {
	State[0], recorded[0] = -1, 0
	const checked = 1<<1 | 1<<63
	assert.Equal(t, []uint32{Reached, 0, 0, 0, Differed, 0, 63, 0, Differed, 0, 1, 0}, eventsOf(t, func() {
		for _, differs := range []func(int) bool{
			func(int) bool { return false }, func(variant int) bool { return variant != 1 }, func(int) bool { panic("differs") }, nil,
		} {
			assert.EqualValues(t, -1, State[0])
			assert.Zero(t, Trace(0, checked, differs))
		}
	}))
	assert.Zero(t, Pick(0), "it runs the original from then on")
}

func TestEachLapHasItsOwnLimit(t *testing.T) {
	Mode = Switching
	setLimits(budget{Never, Never, Never, 60_000_000, 0}, nil)
	steps.lapCPUStart = -2 * steps.lapCPU
	Lap()
	checkSteps(0, true) // if the last lap still counted, this would end the process
	assert.Positive(t, steps.lapCPUStart)
}
