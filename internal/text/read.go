package text

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
)

// ByteOrderMark is the character that some editors put at the start of a file.
const ByteOrderMark = '\ufeff'

// Read reads all of r, and drops a leading byte order mark. It returns an error
// if r holds more than limit bytes. If r is a file that is too large, Read
// fails without reading it. what names the input in the error.
func Read(r io.Reader, what string, limit int64) ([]byte, error) {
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
	return bytes.TrimPrefix(data, []byte(string(ByteOrderMark))), err
}
