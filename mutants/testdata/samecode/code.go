// Package code has mutants that compile to the code of the original, and near misses.
package code

import "strings"

type P struct{ x, y int }

func init() { table[0] = 1 } // kept: 1 → 2

func Byte(b byte) bool { return int(b) < 256 } // same: int(b) < 256 → int(b) <= 256

func LastByte(b byte) bool { return int(b) < 255 } // kept: int(b) < 255 → int(b) <= 255

func (p *P) Overwrite(n int) {
	p.x = 1 // same: 1 → 2
	p.x = n
}

func (p P) Value(n uint) bool { return n&7 < 8 && p.x > 0 } // same: n&7 < 8 → n&7 <= 8

func (p *P) Aliased(q *P) {
	p.x = 1 // kept: 1 → 2
	p.x = q.x + p.y
}

func (p *P) MayPanic(list []int) {
	p.x = 1 // kept: 1 → 2
	p.x = len(list[3:])
}

var kept *int

func keep(p *int) { kept = p }

func Escapes() {
	n := 0
	keep(&n)
	n = 5 // kept: 5 → 6
}

func Goto(n int) int {
again:
	if n < 0 { // kept: n < 0 → n <= 0
		n = -n
		goto again
	}
	if n < 0 {
		return 7 // same: 7 → 8
	}
	return n
}

// In each of these the instructions are the same, and the data or a closure differs.

var table [4]int

func Closure() func() int { return func() int { return 3 } } // kept: 3 → 4

func Deferred() { defer keep(&table[1]) } // kept: 1 → 2

func Float(x float64) float64 { return x * 2.5 } // kept: x * 2.5 → x / 2.5

func Static() []int { return []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12} } // kept: 7 → 8

func Jump(n int) int {
	const odd = 13 // kept: 13 → 14
	switch n {
	case 0, 2, 4, 6, 8, 10, 12:
		return len(strings.Repeat("a", n))
	case 1, 3, 5, 7, 9, 11, 16:
		return n * n
	case odd:
		return -n
	}
	return n
}

func Generic[T ~int](x T) T { return x + 1 } // kept: 1 → 2

type Box[T any] struct{ n int }

func (b Box[T]) Size() int { return b.n + 1 } // kept: 1 → 2
