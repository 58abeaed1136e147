package ops

func boundary(a, b int, x float64) bool {
	if a > b {
		a = b
	}
	if a < b {
		b = a
	}
	if a > b { // want `a >= b`
		a = 0
	}
	if a > b { // want `a >= b`
		b = 0
	}
	if a > b { // want `a >= b`
		a += b
	}
	if a > b { // want `a >= b`
		a, x = b, 0
	}
	if a > b { // want `a >= b`
		a = b
		x++
	}
	if a > b { // want `a >= b`
		a = b
	} else {
		x++
	}
	if x > 1 { // want `x >= 1`
		x = 1
	}
	return a <= b || // want `a < b`
		a >= /* kept */ 9 // want `a > /* kept */ 9`
}
