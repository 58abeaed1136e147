package hard

import (
	"fmt"
	"io"
	"strings"
	"unsafe"
)

// Observe writes all that can be seen of the package, which is not mutated here.
func Observe(w io.Writer) {
	see := func(values ...any) {
		for _, v := range values {
			if err, ok := v.(error); ok {
				v = fmt.Sprint(err)
			}
			fmt.Fprintf(w, "%T %v; ", v, v)
		}
	}
	n := 2
	for _, step := range []func(){
		func() { see(Late(1)) },
		func() { see(LateDefine(1), first, second, Stride) },
		func() { see(Frame(3)) },
		func() { see(Lines(2, 2), Lines(0, 1)) },
		func() { see(Header(5), Header(0), Header(3)) },
		func() { see(Kinds(1), Kinds("ab"), Kinds(nil)) },
		func() { see(Select(make(chan int, 1), 1), Select(nil, 1)) },
		func() { see(Sum([]int{1, 2}), Sum([]float64{0.5}), Shadowed(1, 3, true)) },
		func() { see(Shift(40, &n)) },
		func() { see(Orphans(strings.NewReader("a b"))) },
		func() { see(check(3), check(4)) },
		func() { see(Redeclared(1)); see(Redeclared(9)) },
		func() { see(Labels([][Size]int{{1, -1, 5}, {2, 0, 5}, {9}})) },
		func() { see(Slices([]byte("xyz"), map[int]Level{})) },
		func() { see(LateGlobal()) },
		func() { see(LateField(&cell{})) },
		func() { see(LatePointer(new(int))) },
		func() { see(LateElement([]int{1})) },
		func() { see(LateReceiver(1)) },
		func() { see(LateNested(1)) },
		func() { see(LateLogic(1)) },
		func() { see(LateArgument(1)) },
		func() { see(EarlyArgument(1)) },
		func() { see(LateAlias([]int{1})) },
		func() { see(LateThenRead(1)) },
		func() { see(LateResult(1)) },
		func() { see(Counted(), Doubled(1, 1)) },
		func() { see(LateMap(map[int]int{})) },
		func() { see(LateCaptured(1)) },
		func() { see(Effects(make(chan int, 2), 1)) },
		func() { see(Zero(0, -1)) },
		func() { see(Guarded([]int{1}, 1, nil)) },
		func() { see(Unsafe(unsafe.Add(nil, 1<<30), 0)) },
		func() { see(Unsafe(unsafe.Pointer(&n), 1)) },
		func() { see(Idle(1, map[int]int{}, nil)) },
		func() { see(Boxed(127)) },
		func() { see(Rescued()) },
		func() { see(Jumps(0)) },
	} {
		func() {
			defer func() { fmt.Fprintln(w, recover()) }()
			step()
		}()
	}
}
