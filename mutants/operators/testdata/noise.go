package ops

import (
	"log"
	"log/slog"
	"strings"
)

const (
	low  = iota + 1
	flag = 1 << iota
)

var _ = 1 + 2

func noise(b *strings.Builder, s []byte, n int) {
	_ = s[n+1]
	if n > 5 {
		log.Printf("%d", n+1)
	}
	slog.Info("n", "n", n-1)
	b.Grow(n * 2)
	var _ []int = make([]int, n, n+64)
	var _ map[int]int = make(map[int]int, 8)
	var _ chan int = make(chan int, 1)
	var _ [2 + 3]int
}
