package ops

import (
	"log"
	"slices"
)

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

var named, _ = 1, 0o7 // want `2` `0o10`

// These stand beside noise, and are none.
func sizes(s []int, n int) {
	var _ = s[1]              // want `2`
	s = make([]int, 1, 8)     // want `2`
	s = slices.Grow(s[1:], 8) // want `2`
	n = s[1]                  // want `2`
	_, n = s[1], n            // want `2`
	_ = len(s[1:])            // want `2`
	if n == 1 {               // want `2`
		log.Print(1)
	} else {
		n++
	}
	if s[1]++; n == 1 { // want `2`
		log.Print(1)
	}
}
