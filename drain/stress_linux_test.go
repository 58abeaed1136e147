package drain

import (
	"flag"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"golang.org/x/sync/errgroup"

	"github.com/redhanded-go/redhanded/fixtures"
)

var executions = flag.Int("executions", 160, "how many commands TestStress runs")

// TestMain checks that this test leaks no goroutines.
func TestStress(t *testing.T) {
	verifyNoLeaks(t)
	var group errgroup.Group
	group.SetLimit(16)
	for i := range rounds(16, *executions) {
		var e *fixtures.Escape
		args := []string{strconv.Itoa(i), "true"}
		var want strings.Builder
		for n := i; n <= 3000; n++ {
			fmt.Fprintln(&want, n)
		}
		if i%10 == 0 {
			e = fixtures.Escapee(t, []fixtures.Variant{fixtures.Silent, fixtures.OtherDescriptor}[i/10%2])
			args = append(args[:1], e.Cmd.Args...)
			want.WriteString(bothLines)
		}
		group.Go(func() error {
			out, res, err := capture(t.Context(), sh(`seq $1 3000; shift; "$@"`, args...), Grace(time.Duration(rounds(20, 100))*time.Millisecond))
			assert.True(t, want.String() == out, "execution %d lost bytes", i)
			assert.True(t, res.Complete)
			assert.Empty(t, res.Left)
			if e == nil {
				assert.Empty(t, res.Killed)
			} else {
				assert.Equal(t, []int{e.PID()}, pids(res.Killed))
				assert.False(t, e.Alive())
			}
			return err
		})
	}
	assert.NoError(t, group.Wait())
}
