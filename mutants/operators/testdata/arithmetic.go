package ops

func arithmetic(a, b int, p *int, s string) (int, string) {
	a = a + b*2 // want `a - b*2` `b/2`
	a = a * *p  // want `a / *p`
	a = a%b + 0 // want `a/b`
	a = a * 0
	a = -a * 1 // want `a`
	return a, s + "!"
}
