package ops

import (
	"errors"
	img "image"
)

func returns[T any](n int, p img.Point, v T) (int, string, img.Point, T, any, error) {
	if n < 0 {
		return -1, "no", p, v, n, errors.New("negative")
	}
	return n, "", p, v, 0, nil // want `0` `img.Point{}` `*new(T)` `nil`
}

func lastUse(n int) bool {
	on := n > 0
	return on // want `if false { return on }; return false`
}
