package proc

import (
	"encoding/binary"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestParseProcArgs(t *testing.T) {
	value := func(count uint32, text string) []byte {
		return append(binary.NativeEndian.AppendUint32(nil, count), text...)
	}
	args, env := parseProcArgs(value(3, "/bin/env\x00\x00\x00\x00env\x00\x00A=1\x00B=2\x00"))
	assert.Equal(t, []string{"env", "", "A=1"}, args)
	assert.Contains(t, env, "B=2")
	assert.NotContains(t, env, "A=1")

	args, env = parseProcArgs(value(1, "/bin/sleep\x00sleep\x00")) // The kernel has withheld the environment.
	assert.Equal(t, []string{"sleep"}, args)
	assert.Equal(t, []string{""}, env)

	for _, cut := range [][]byte{nil, {1}, value(1, ""), value(2, "/bin/a\x00a\x00b"), value(1<<31, "/bin/a\x00a\x00")} {
		args, _ := parseProcArgs(cut)
		assert.Nil(t, args, "%q", cut)
	}
}
