// Package hard has the syntax at which weaving and generating go wrong.
package hard

import (
	"errors"
	"fmt"
	"io"
	. "math"
	"runtime"
	"strings"
	"time"
)

type (
	Flag  bool
	Level uint8
	Pair  struct{ A, B int }
)

const (
	Size          = 4
	Twice         = Size * 2
	Top     Level = 255
	Ratio         = 0.5
	Verbose       = false
	Wait          = 3 * time.Millisecond
	Step          = 1
	Stride        = Step + 1
)

var table = [...]int8{0: 127, 1: -128, 2: Size}

var first, second = 1 + len(table), Pair{A: Twice, B: 2}

func bump(n *int) int { *n += 10; return 1 }

// Late reads n after the call.
func Late(n int) (int, int, bool) {
	return n + 1, bump(&n), n > 5
}

func LateDefine(n int) int {
	a, b := n*2, bump(&n)
	return a + b
}

func Frame(n int) string {
	name := caller(n+1-n) + "!"
	return name
}

func caller(skip int) string {
	pc, _, line, _ := runtime.Caller(skip)
	return fmt.Sprint(runtime.FuncForPC(pc).Name(), ":", line)
}

func Lines(a, b int) (at string) {
	if a > 0 && // why
		b > 0 {
		a--
		b = a +
			b
	}
	return caller(1) + fmt.Sprint(b)
}

func Header(n int) (sum int) {
	for i, j := 0, n-1; i < j; i, j = i+1, j-1 {
		sum += i * j
	}
	if sum++; sum > 3 {
		sum <<= 1
	} else if half := sum / 2; half == 1 {
		sum = -sum
	} else {
		sum ^= 1
	}
	switch sum -= 1; sum % 3 {
	case 0:
		sum += 2
		fallthrough
	case Step:
		sum *= 3
	case Stride:
	default:
		sum = 0
	}
	return
}

func Kinds(v any) (out any) {
	switch v := v.(type) {
	case int:
		return v + 1
	case string:
		out = len(v) > 1
	case nil:
		return 1
	}
	return out
}

func Select(c chan int, n int) int {
	select {
	case c <- n + 1:
		n++
	case got, ok := <-c:
		if !ok {
			break
		}
		n = got
	default:
	}
	return n
}

func Sum[T ~int | ~float64](xs []T) T {
	var sum T
	for _, x := range xs {
		sum = sum + x*2
	}
	return sum
}

func Shadowed(int, string uint8, true Flag) (bool Flag) {
	type local struct{ n uint16 }
	l := local{n: 7}
	bool = true && int+1 < string || l.n-1 == 0
	return bool
}

func Shift(n uint, p *int) (uint64, int) {
	var wide uint64 = 1 << n
	return wide | 1<<(n-1), 6**p - -1
}

func Orphans(r io.Reader) (Pair, error) {
	all, err := io.ReadAll(r)
	if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
		return Pair{}, fmt.Errorf("100%% sure: %w", err)
	}
	fields := strings.Fields(string(all))
	n := len(fields)
	return Pair{n, int(Sqrt(float64(Size) * Ratio * 2))}, check(n)
}

func check(n int) error {
	if n >= Size {
		return io.EOF
	}
	return nested(n)
}

func nested(n int) (err error) {
	m, err := n+1, error(nil)
	defer func() {
		if recover() != nil && m > 0 {
			err = io.ErrShortWrite
		}
	}()
	_ = table[m-1]
	return
}

// A := that is copied into an inner block must still set the result.
func Redeclared(n int) (m int, err error) {
	defer func() {
		if err != nil {
			m = -1
		}
	}()
	k, err := checked(n)
	m = k + 1
	return
}

func checked(n int) (int, error) { return n, check(n) }

func Labels(rows [][Size]int) (n int) {
outer:
	for _, row := range rows {
		for i := range row {
			switch {
			case row[i] < 0:
				continue outer
			case row[i] == 0:
				break outer
			}
			n += row[i]
		}
	}
	for {
		if n%2 == 0 {
			return n
		}
		n++
		continue
	}
}

func Slices(s []byte, m map[int]Level) (string, Level, time.Duration) {
	m[1]++
	if Verbose {
		m[2] = Top
	}
	return string(s[1:2]) + "abc"[2:], m[1] / 1, Wait + time.Duration(len(s))*time.Second
}
