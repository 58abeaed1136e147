package ops

func bitwise(a, b uint8) uint8 {
	a = a&b + 1     // want `a|b`
	a = 2 * (a | b) // want `a & b`
	a = a ^ b       // want `a & b`
	a = ^a >> 0     // want `a`
	a += 128 >> 2
	return a << b // want `a >> b`
}
