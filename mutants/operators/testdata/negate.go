package ops

func negate(a, b int, on bool) bool {
	if a < b && on { // want `a >= b` `!(a < b && on)`
		return a == b // want `a != b`
	}
	for on { // want `!on`
		on = !(a > 0 || on) // want `(a > 0 || on)` `a <= 0`
	}
	return on
}
