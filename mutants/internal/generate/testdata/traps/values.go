// Package traps has places where a wrong mutant would not compile.
package traps

type (
	flag  bool
	point struct{ x, y int }
)

func (p *point) move() {}

func use(...any)           {}
func pair() (int, error)   { return 0, nil }
func small(n int8) int8    { return n }
func first[T any](v T) T   { return v }
func ends(p point) flag    { return p.x < p.y }
func narrow() (uint8, any) { return 1, 2 }

func Sizes(n int, u uint8, f float32, c chan int8) (float32, uint) {
	var a int8 = 1
	var d = 1
	b := [2]uint8{1: 1}
	u = 1
	u += 1
	f = 1
	c <- 1
	use(a, d, b[1], small(1), uint8(1), u+1, u == 1, n/1, n<<1, first(1))
	n /= 1
	use(make([]int, 1), "ab"[1], "ab"[:1], map[int]int8{0: 1, 1: 1})
	switch n {
	case 0, 1:
	}
	for range 1 {
		use(2 + n)
	}
	return 1, 1
}

func Variables(n, m int, u uint8, p point, s []int, t map[int]int) int {
	n, m = m, n
	var q, r = n, m
	k, err := pair()
	v, ok := t[n]
	var w, found = t[m]
	s[n]++
	p.x = (n)
	p.move()
	use(&n, &(m), q, r, k, err, v, ok, w, found, n/m, u+u, -u, s[n:m], point{x: n})
	for n = range s {
		use(n)
	}
	switch n {
	case m, 0:
	}
	return n
}

func Layout(a, b int, p *int) int {
	if (point{a, b}) == (point{}) {
		return a**p - -b
	}
	for a < b {
		a = (a + b) * // a comment
			(a -
				b)
	}
	use(`one
two`, a-b-1, func() int {
		return b
	})
	return (&point{a, b}).x
}

const size = 2

var (
	table          = [size]int{0: 1, 1: size}
	derived, other = table[1], first(size)
	handler        = func(n int) int { return n + other }
)

type shape interface{ move() }

func Types(n int, v any, s shape, p *point, c chan int, f func(int) int) (shape, []any) {
	var grid [2][size]point
	switch v := v.(type) {
	case int:
		n += v
	case shape, nil:
		use(v)
	}
	if m, ok := v.(point); ok {
		use(m, *p, p.x, (*point)(p), []*point{{1, n}}, map[point]int{{x: 1}: n})
	}
	defer f(n)
	go s.move()
	select {
	case n = <-c:
	case c <- n:
	case <-c:
	case (<-c):
	}
	const local = size * 2
	var a, b float64 = 1, local
	use(len(grid), grid[1][n], a/b, 1<<n, complex(a, 1), string(rune(n)), min(n, 1), new(int))
	use([]any{n}...)
	use(pair())
	return p, append([]any{}, n, derived)
}

func Generic[T ~int | ~uint8, S ~[]T](n T, s S) (T, S) {
	n = 1
	for i, v := range s {
		s[i] = v + 1
	}
	return 1, S{1, n}
}

func Named(n int) (r int8, err error) {
	defer func() { r = 1 }()
	if n > 0 {
		r, err := n, error(nil)
		use(r, err)
		return 1, err
	}
	for v := range func(yield func(int) bool) { yield(n) } {
		use(v)
	}
	return
}
