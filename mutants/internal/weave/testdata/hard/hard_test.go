package hard

import (
	"fmt"
	"strings"
	"testing"
)

func is(t *testing.T, want string, got ...any) {
	t.Helper()
	if text := strings.TrimSpace(fmt.Sprintln(got...)); text != want {
		t.Errorf("got %s, want %s", text, want)
	}
}

func TestOrder(t *testing.T) {
	a, b, c := Late(1)
	is(t, "12 1 true 23", a, b, c, LateDefine(1))
}

func TestFrames(t *testing.T) {
	is(t, "example.com/hard.Frame:48! example.com/hard.Lines:64 3", Frame(3), strings.Replace(Lines(2, 2), "64", "64 ", 1))
}

func TestStatements(t *testing.T) {
	is(t, "21 0 2 true 1", Header(5), Header(0), Kinds(1), Kinds("ab"), Kinds(nil))
	is(t, "2 1 4", Select(make(chan int, 1), 1), Select(nil, 1), Labels([][Size]int{{1, -1, 5}, {2, 0, 5}, {9}}))
}

func TestTypes(t *testing.T) {
	n := 2
	wide, product := Shift(40, &n)
	is(t, "6 true 1649267441664 13 4 {8 2}", Sum([]int{1, 2}), Shadowed(1, 3, true), wide, product, first, second)
	text, level, wait := Slices([]byte("xyz"), map[int]Level{})
	is(t, "yc 1 3.003s 2", text, level, wait, Stride)
}

func TestErrors(t *testing.T) {
	pair, err := Orphans(strings.NewReader("a b"))
	is(t, "{2 2} <nil> short write EOF", pair, err, check(3), check(4))
}
