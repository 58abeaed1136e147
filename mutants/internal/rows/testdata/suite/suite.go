// Package suite has tests whose rows depend on each other in many ways.
package suite

import "strings"

// Name has a branch for each row of the simple tests.
func Name(n int) string {
	switch n {
	case 1:
		return strings.ToUpper("one")
	case 2:
		return strings.ToUpper("two")
	}
	return "many"
}

// Head has a mutant that panics only if the queue is empty.
func Head(queue []int, n int) int {
	if n > 3 {
		return queue[0]
	}
	return 0
}

// Borrow leaves the counter as it was, unless it is mutated.
func Borrow(counter *int) {
	*counter++
	*counter--
}

var lent int

// Lend is Borrow for a package-level variable.
func Lend() {
	lent++
	lent--
}

var loud bool

// Say reaches its last statement only while loud is set.
func Say(word string) string {
	if !loud {
		return word
	}
	return word + "!"
}

// Clone has mutants that return an equal slice with the same array.
func Clone(list []int) []int {
	if len(list) > 0 {
		list = append(make([]int, 0, len(list)), list...)
	}
	return list
}

// Rare has a branch that random rows take only sometimes.
func Rare(n int) int {
	if n == 0 {
		return n + 7
	}
	return n
}
