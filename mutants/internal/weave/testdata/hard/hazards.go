package hard

import (
	"math"
	"unsafe"
)

var shared int

func raise() int { shared += 10; return 1 }

type cell struct{ n int }

func (c *cell) raise() int { c.n += 10; return 1 }

type count int

func (c *count) raise() int { *c += 10; return 1 }

// In each of these, a call changes what an earlier operand reads.

func LateGlobal() (int, int)            { return shared + 1, raise() }
func LateField(c *cell) (int, int)      { return c.n + 1, c.raise() }
func LatePointer(p *int) (bool, int)    { return *p > 5, bump(p) }
func LateElement(s []int) (int, int)    { return s[0] * 2, bump(&s[0]) }
func LateReceiver(c count) (count, int) { return c - 1, c.raise() }

func LateNested(n int) (int, int)     { return -(n * 2) + 1, bump(&n) }
func LateLogic(n int) (bool, int)     { return n > 0 && n < 5, bump(&n) }
func LateArgument(n int) Pair         { return pair(n+1, bump(&n)) }
func EarlyArgument(n int) (Pair, int) { return pair(n+1, 0), bump(&n) }

func pair(a, b int) Pair { return Pair{a, b} }

func LateAlias(s []int) (int, int) { return s[0] + 1, func(t []int) int { t[0] = 9; return 0 }(s) }

func LateThenRead(n int) (int, int) {
	a, b := n+1, bump(&n)
	return a + b, -n
}

// LateResult assigns to its result, which a copy of its body would declare anew.
func LateResult(n int) (sum int) {
	m, sum := n+1, bump(&n)
	defer func() { sum += m }()
	return 0
}

func LateMap(m map[int]int) (int, int) {
	return len(m) + 1, func() int { m[1] = 1; return 0 }()
}

func LateCaptured(n int) (int, int) {
	raise := func() int { n += 10; return 0 }
	return n + 1, raise()
}

// Effects must have each of its own once, traced or not.
func Effects(c chan int, n int) (bool, int) {
	c <- 3
	c <- 4
	more := <-c > 1 && bump(&n) == 1
	n = bump(&n) + len(c)
	return more, n
}

// Zero is equal to its negation, and yet another value.
func Zero(x, y float64) bool {
	z := x * y
	x = -x
	return math.Signbit(z) != math.Signbit(x)
}

// Guarded panics if a probe looks before the guard does.
func Guarded(s []int, i int, p *cell) bool {
	return i < len(s) && s[i] > 0 || p != nil && p.n > 0
}

func Unsafe(p unsafe.Pointer, n int) bool {
	return n > 0 && *(*int)(p) > 1
}

// Idle assigns what is there already, and then what is not.
func Idle(n int, m map[int]int, v any) (int, int, any) {
	k := n
	k = n
	k = n + 1
	m[0] = 0
	v = k
	return k, len(m), v
}

func Boxed(n int8) (any, any, error) {
	var none *failure
	return n + 1, Top - 1, none
}

type failure struct{}

func (*failure) Error() string { return "failure" }

func Rescued() (saved bool) {
	defer func() {
		for saved = recover() != nil; !saved; saved = true {
		}
	}()
	panic(1)
}

func Counted() (length int) {
	defer func() {
		n := len(recover().(string)) + 1
		length = n
	}()
	panic("four")
}

// Doubled has assignments whose first two sides are equal, and which change something.
func Doubled(n, m int) int {
	n += n
	m, n = m, n+1
	return n + m
}

func Jumps(n int) int {
again:
	if n < 3 {
		n += 2
		goto again
	}
	return n
}
