package proc

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func TestWithSignalMask(t *testing.T) {
	mask := func() (set unix.Sigset_t) {
		require.NoError(t, unix.PthreadSigmask(unix.SIG_BLOCK, nil, &set))
		return set
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	before := mask()
	want := before
	want.Val[0] |= 0x200
	var during unix.Sigset_t
	WithSignalMask(unix.SIG_BLOCK, unix.Signal(10), func() { during = mask() })
	assert.Equal(t, want, during)
	assert.Equal(t, before, mask())
}
