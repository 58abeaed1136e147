package ops

import (
	"log"
	"os"
	"testing"
)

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

func Print() {}

// These look like noise, and are not.
func loud(t *testing.T, l *log.Logger) {
	Print()        // want ``
	t.Log()        // want ``
	l.SetFlags(0)  // want ``
	defer t.Fail() // want ``
	l.Print()
	defer l.Print()
}
