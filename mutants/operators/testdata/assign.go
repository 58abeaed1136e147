package ops

func assign(n int, s string) (int, string) {
	n++    // want `n--`
	n -= 2 // want `n += 2`
	n *= 1
	n |= 4   // want `n &= 4`
	s += "!" // want `s = "!"`
	return n, s
}
