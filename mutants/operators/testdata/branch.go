package ops

func branch(xs []int, n int) int {
	for _, x := range xs { // want `{ if false { n += x } }`
		n += x
	}
	switch n {
	case 1: // want `case 1:`
		n++
	case 2:
		break
	}
	if n > 9 { // want `{ }`
		return 9
	}
	if n > 0 {
		return 1
	} else {
		return 0
	}
}
