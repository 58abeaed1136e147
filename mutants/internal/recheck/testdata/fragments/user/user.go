// Package user uses constants of another package.
package user

import (
	"example.com/fragments"
	. "example.com/fragments"
)

const derived int8 = fragments.Shared

func shade(n int) int {
	switch n {
	case fragments.Blue, 5:
		return Green
	}
	return int(derived)
}
