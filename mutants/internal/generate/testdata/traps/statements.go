package traps

import (
	. "example.com/traps/dot"
	only "example.com/traps/dot"
)

func Imports() int {
	use(only.Dotted())
	return Dotted()
}

func Unused(n int, s []point, c chan int) int {
	a, b, d, e, x := n, n, n, n, n
	a = 1
	use(a)
	if n > 0 {
		use(b)
	}
	sum := d +
		n
	for _, p := range s {
		use(p.x)
	}
	var i int
	for i = range s {
		use(i)
	}
	switch {
	case n > 1:
		use(e)
	}
	select {
	case v := <-c:
		use(v)
	default:
	}
	if ok := n > 2; ok && x > 3 {
		return sum
	}
	return n
}

func Shadows(n int) {
	false, a := true, n
	use(false, false)
	use(a)
}

func Terminates(n int) int {
	if n > 0 {
		return 1
	} else if n < 0 {
		panic(n)
	} else {
		for {
			use(n)
		}
	}
}

func Chain(n int) int {
	if n > 0 {
		return 1
	} else {
		panic(n)
	}
}

func Labels(n int) {
outer:
	for {
		if n--; n > 0 {
			continue outer
		}
		goto end
	}
end:
	use(n)
	switch use(n); n {
	case 0:
		fallthrough
	case 1:
	}
	goto last
last:
	n++
}
