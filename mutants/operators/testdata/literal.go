package ops

func literal(n int, b byte, x float64, on bool) (bool, []int) {
	b = 0xff  // want `0xfe`
	x = 0.5   // want `1.5`
	n = -1    // want `0`
	on = true // want `false`
	switch n {
	case 1:
		on = b == 'a'
	}
	on = 'c' <= b // want `'b'`
	on = n < 0    // want `-1`
	on = b < 0
	return n > 5, []int{2: 7} // want `6` `8`
}
