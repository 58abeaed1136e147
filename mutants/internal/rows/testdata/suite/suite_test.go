package suite

import (
	"math/rand"
	"runtime"
	"testing"
)

type row struct {
	n    int
	want string
}

var table = []row{{3, "many"}, {1, "ONE"}, {2, "TWO"}}

func check(t *testing.T, r row) {
	if Name(r.n) != r.want {
		t.Fail()
	}
}

func TestSkipsLoop(t *testing.T) {
	for _, r := range table {
		r := r
		if Name(r.n) == r.want {
			continue
		}
		t.Fail()
	}
}

func TestSkipsSubtests(t *testing.T) {
	t.Run("many", func(t *testing.T) { check(t, table[0]) })
	t.Run("one", func(t *testing.T) { check(t, table[1]) })
}

func TestSkipsMap(t *testing.T) {
	for name, r := range map[string]row{"a": table[0], "b": table[1], "c": table[2]} {
		t.Run(name, func(t *testing.T) { check(t, r) })
	}
}

func TestSkipsNested(t *testing.T) {
	for _, rows := range [][]row{table[:1], table} {
		for i := 0; i < len(rows); i++ {
			check(t, rows[i])
		}
	}
}

func TestSkipsWithGoroutine(t *testing.T) {
	for _, r := range table {
		done := make(chan bool)
		go func(r row) { defer close(done); check(t, r) }(r)
		<-done
	}
}

func TestSkipsWithFunctions(t *testing.T) {
	for _, f := range []func() bool{
		func() bool { return Name(3) == "many" },
		func() bool { return Name(1) == "ONE" },
	} {
		if !f() {
			t.Fail()
		}
	}
}

func TestSkipsUntilALocalChanges(t *testing.T) {
	counter := 0
	t.Run("borrow", func(t *testing.T) { Borrow(&counter) })
	t.Run("check", func(t *testing.T) {
		if counter != 0 {
			t.Fail()
		}
	})
	t.Run("other", func(t *testing.T) { check(t, table[1]) })
}

func TestSkipsUntilAVariableChanges(t *testing.T) {
	t.Run("other", func(t *testing.T) { check(t, table[1]) })
	t.Run("lend", func(t *testing.T) { Lend() })
	t.Run("check", func(t *testing.T) {
		if lent != 0 {
			t.Fail()
		}
	})
	lent = 0
}

func TestSkipsUntilALocalIsCopied(t *testing.T) {
	counter := 0
	t.Run("other", func(t *testing.T) { check(t, table[0]) })
	t.Run("borrow", func(t *testing.T) { Borrow(&counter) })
	t.Run("one", func(t *testing.T) { check(t, table[1]) })
	lent = counter
	t.Run("check", func(t *testing.T) {
		if lent != 0 {
			t.Fail()
		}
	})
}

func TestRowFailsAStandIn(t *testing.T) {
	standIn := new(testing.T)
	t.Run("first", func(*testing.T) { check(standIn, row{3, "few"}) })
	t.Run("second", func(t *testing.T) {
		if Name(1) == "ONE" {
			standIn.Fail()
		}
		if !standIn.Failed() {
			t.Fail()
		}
	})
}

func TestCountsAllocations(t *testing.T) {
	if testing.AllocsPerRun(1, func() {
		list := make([]int, 2)
		for i := range list {
			Borrow(&list[i])
		}
	}) > 0 {
		t.Fail()
	}
}

func TestRowFillsAQueue(t *testing.T) {
	var queue []int
	t.Run("fill", func(*testing.T) { queue = append(queue, 1) })
	t.Run("peek", func(*testing.T) { Head(queue, 3) })
}

func TestClosureHidesAQueue(t *testing.T) {
	var queue []int
	fill := func() { queue = append(queue, 1) }
	t.Run("fill", func(*testing.T) { fill() })
	t.Run("peek", func(*testing.T) { Head(queue, 3) })
}

func TestVariableChangesBetweenRows(t *testing.T) {
	defer func() { loud = false }()
	for _, loud = range []bool{false, true, false} {
		if got := Say("a"); loud && got != "a!" {
			t.Fail()
		}
	}
}

func TestRowLeavesAGoroutine(t *testing.T) {
	before := runtime.NumGoroutine()
	t.Run("start", func(*testing.T) { go func() { select {} }() })
	t.Run("check", func(t *testing.T) { check(t, table[1]) })
	if runtime.NumGoroutine() == before {
		t.Fail()
	}
}

func TestRowAddsACleanup(t *testing.T) {
	for _, r := range table {
		r := r
		t.Cleanup(func() { check(t, r) })
	}
}

func TestRowDefers(t *testing.T) {
	for _, r := range table {
		defer check(t, r)
	}
}

func TestRowBreaks(t *testing.T) {
	for _, r := range []row{table[1], {}, {5, "never checked"}} {
		if r.n == 0 {
			break
		}
		check(t, r)
	}
}

func TestRowReturns(t *testing.T) {
	for _, r := range []row{table[1], {}, {5, "never checked"}} {
		if r.n == 0 {
			return
		}
		check(t, r)
	}
}

func TestMutantRunsOutsideTheRows(t *testing.T) {
	original = []int{1}
	clone := Clone(original)
	t.Run("write", func(t *testing.T) {
		if clone[0]++; original[0] != 1 {
			t.Fail()
		}
		clone[0]--
	})
}

var original []int

func TestRandomRows(t *testing.T) {
	for i := 0; i < 250; i++ {
		if n := rand.Intn(8); n == 0 && Rare(n) != 7 && i >= 0 {
			t.Fail()
		}
	}
}
