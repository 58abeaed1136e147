package proc

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/windows"
)

// Wine does not enforce a job's memory limit, so the test sends the kernel's message itself.
func TestRefusedMemoryReadsTheJobsMessages(t *testing.T) {
	job, err := NewJob(1 << 30)
	require.NoError(t, err)
	defer job.Close()
	const newProcessMessage = 6
	require.NoError(t, windows.PostQueuedCompletionStatus(job.port, newProcessMessage, 0, nil))
	assert.False(t, job.RefusedMemory())
	for _, message := range []uint32{newProcessMessage, memoryLimitMessage, newProcessMessage} {
		require.NoError(t, windows.PostQueuedCompletionStatus(job.port, message, 0, nil))
	}
	assert.True(t, job.RefusedMemory())
}
