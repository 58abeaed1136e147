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

func zeros() (bool, int, float64, *int) { return false, 0, 0.0, nil }

func others() (bool, int, string, []int, error) {
	return true, -1, "a", []int{}, errors.Unwrap(nil) // want `false` `0` `""` `nil`
}

type pair [2]int

func own(p pair) pair { return p } // want `pair{}`
