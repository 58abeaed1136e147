// Package user uses constants of another package.
package user

import (
	"example.com/pieces"
	. "example.com/pieces"
)

const derived int8 = pieces.Shared

func shade(n int) int {
	switch n {
	case pieces.Blue, 5:
		return Green
	}
	return int(derived)
}
