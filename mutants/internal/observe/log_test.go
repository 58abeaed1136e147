package observe

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyALogWithTheHeaderIsComplete(t *testing.T) {
	for log, want := range map[string]bool{
		"# observed\n": true, "# observed\ngetenv A\n": true,
		"": false, "# test log\n": false, "# observed\nunknown \n": false,
	} {
		_, complete := Parse(log, "")
		assert.Equal(t, want, complete, log)
	}
}
