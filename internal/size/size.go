// Package size parses an amount of memory in a flag or a setting.
package size

import (
	"fmt"
	"math"

	"github.com/dustin/go-humanize"
)

// Parse returns the number of bytes in a size such as "2GiB", "500 MB" or "1048576".
func Parse(text string) (int64, error) {
	bytes, err := humanize.ParseBytes(text)
	if err != nil || bytes > math.MaxInt64 {
		return 0, fmt.Errorf(`%q is not a size: write it as "2GiB", "500MB" or a number of bytes`, text)
	}
	return int64(bytes), nil
}
