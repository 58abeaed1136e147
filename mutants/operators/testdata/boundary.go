package ops

func boundary(a, b int, x float64) bool {
	if a > b {
		a = b
	}
	if x > 1 { // want `x >= 1`
		x = 1
	}
	return a <= b || // want `a < b`
		a >= /* kept */ 9 // want `a > /* kept */ 9`
}
