package rt

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTimeSpentInOneLumpIsNoRunaway(t *testing.T) {
	Mode, cpuLimit, cpuSpent = Switching, 8_000_000, 0
	cpuSeen = cpuMicroseconds() - 10*cpuLimit
	check(0) // past the limit, this would end the process
	assert.Equal(t, cpuLimit/8, cpuSpent)
}
