package fragments

import "time"

const limit = 7

const (
	Red   = 1
	Green = 2
	Blue  = 4
	Both  = Red | Green
)

const base = 253

const (
	first uint8 = base + iota
	second
	third
)

const left, right = 1, left + 1

const (
	size    = 3
	Tested  = 255
	Shared  = 127
	unused  = 1
	divisor = -1
	tiny    = 1e-50
	wait    = 5 * time.Second
	largest = 9
	lower   = 8
	Flag    = true
)

func beforeTheArray() int { return array[size-1] }

var array [size]int

var names = [...]string{lower: "a", largest: "b", Red: "c"}

var _ [10]string = names

func colour(c int, f float32) int {
	const local = limit + 1
	switch c {
	case Red, Green:
		return c / divisor
	case Blue, Both:
		const limit = limit * 2
		return limit + local
	case right + 4:
		time.Sleep(wait)
	}
	if Flag && f > tiny {
		return int(third)
	}
	for range left {
		c += same(point{Tested - 1, lower}, len([2]int{left}))
	}
	return c
}
