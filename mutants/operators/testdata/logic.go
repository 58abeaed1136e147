package ops

func logic(a, b, c bool, f func() bool) bool {
	once := f()
	a = a || b && c  // want `a && (b && c)` `a` `b && c` `(b || c)` `b` `c`
	b = a && b && c  // want `a && b || c` `a && b` `(a || b)` `a` `b`
	return a || once // want `a && once` `once` `(a || false && (a || once))`
}
