package ops

import "os"

func statement(c chan int, n int) int {
	m := n + 1
	c <- m         // want `if false { c <- m }`
	n++            // want ``
	defer close(c) // want ``
	for i := 0; i < n; i++ {
		os.Exit(i) // want `if false { os.Exit(i) }`
	}
	panic(n)
}
