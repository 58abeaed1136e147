// Package fragments has code in which a change matters outside the fragment that holds it.
package fragments

import "errors"

func cases(n int) int {
	switch n {
	case 1:
		return 4
	case 2:
		n++
		fallthrough
	case 3:
		panic("three")
	default:
		if n > 5 {
			return 1
		} else if n > 4 {
			return 2
		} else {
			return 3
		}
	}
}

func notLast(n int) int {
	switch {
	case n > 1:
		return 4
	default:
		n--
	}
	return n
}

func endless(s []int) int {
outer:
	for {
		for i := 0; i < len(s); i++ {
			switch s[i] {
			case 1:
				continue outer
			case 2:
				continue
			}
		}
		if s[0] > 1 {
			continue
		}
		return s[1]
	}
}

func unreachable(n int) int {
	for {
		n++
	}
	panic("unreachable")
}

func reachable(n int) int {
	m := n / 1
	panic(m)
}

func jumps(n int) (result int) {
again:
	n--
	switch n {
	case 1:
		goto again
	case 2:
		result := 3
		return result
	case 3:
		return
	}
	return 1
}

func selects(c chan int, v any) int {
	switch v := v.(type) {
	case int:
		v++
		c <- v % 3
	case string:
		c <- len(v[1:])
	}
	select {
	case n := <-c:
		return n
	case c <- 1:
		return 2
	}
}

func pair() (int, error) { return 1, errors.New("pair") }

func declares(a [3]uint8) error {
	var err error
	n, err := 1, nil
	f := 1.0
	var g float64 = f
	shift := 1 << a[2]
	var small uint8
	for small = range 255 {
		n += a2i(small) + shift
	}
	if m := n / 1; m > int(g) {
		n := n % 2
		_ = n
	}
	return check(err)
}

func a2i(b uint8) int       { return int(b) }
func check(err error) error { return err }

func generic[T ~int8, S ~[]T](s S) T {
	s = append(s, S{127}...)
	s[0] += 127
	return s[1] / 1
}

type point struct{ x, y uint8 }

var (
	points  = []*point{{1, 255}, {x: 254 + 1}}
	indexed = [...]int{1: 1, 2: 2, 5: 3}
	mixed   = []int{1: 1, 2, 3: 4}
	keyed   = map[int]bool{1: true, 2: false, 1 + 3: true}
	anyKey  = map[any]int{1: 1, 2.0: 2, uint8(2): 3}
	ratio   = 1.0
	closure = func(n int) int {
		if n > 1 {
			return n / 1
		} else {
			return same(point{1, 2}, n-1)
		}
	}
	_ [6]int  = indexed
	_ float64 = ratio
)

func same(p point, n int) int { return n }

func all[T any](values ...T) []T { return values }

func arguments(s []uint8) ([]uint8, []int) {
	_ = all(1, 2, 3)
	return append(s, 1, 255, Tested), all(1, 2, Red)
}
