package report

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
)

// Limits on what is read. Each is room for about a million mutants.
const (
	maxReportSize   = 512 << 20
	maxBaselineSize = 128 << 20
)

// readText reads at most limit bytes, and drops a byte order mark. It does not
// begin on a file that is larger.
func readText(r io.Reader, what string, limit int64) ([]byte, error) {
	tooLarge := fmt.Errorf("the %s is larger than the limit of %d MiB", what, limit>>20)
	if f, ok := r.(fs.File); ok {
		if info, err := f.Stat(); err == nil && info.Size() > limit {
			return nil, tooLarge
		}
	}
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if int64(len(data)) > limit {
		return nil, tooLarge
	}
	return bytes.TrimPrefix(data, []byte(string(byteOrderMark))), err
}
