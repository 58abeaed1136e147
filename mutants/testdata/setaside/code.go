// Package code has a mutant on each marked line. The mark gives the mutant as
// "before → after", and says whether it must be set aside or kept. Each kept mutant
// is a near miss: a small step from one that is set aside.
package code

import (
	"errors"
	"log"
	"math"
	"strings"
)

type point struct {
	x, y int
	next *point
}

func (p point) X() int { return p.x }

var (
	global  int
	keep    *point
	verbose bool
)

func touch() { global++ }

func excluded(a, b int, f, g float64) int {
	if a == b || f == g {
		return 0
	}
	if a > b { // equivalent: a > b → a >= b
		touch()
	}
	if f > g {
		return 2
	}
	if f < g && verbose { // kept: f < g && verbose → verbose
		touch()
	}
	a++
	if b > a { // kept: b > a → b >= a
		touch()
	}
	return 1
}

func implied(u uint, i int, list []int) {
	if u > 0 || i > 0 {
		return
	}
	if u == 0 && verbose { // equivalent: u == 0 && verbose → verbose
		touch()
	}
	if i == 0 && verbose { // kept: i == 0 && verbose → verbose
		touch()
	}
	for k := range list {
		if len(list) > 1 && k < len(list)-1 { // equivalent: len(list) > 1 → len(list) >= 1
			touch()
		}
	}
}

func overflow(n int) bool {
	if n > 0 {
		return false
	}
	return n-1 < 0 && verbose // kept: n-1 < 0 && verbose → verbose
}

func memory(p, q *point) {
	if p.X() != 3 || global != 3 {
		return
	}
	if p.x == 3 && verbose { // equivalent: p.x == 3 && verbose → verbose
		q.x = 4
	}
	if p.x == 3 && verbose { // kept: p.x == 3 && verbose → verbose
		return
	}
}

func called() bool {
	if global != 3 {
		return false
	}
	touch()
	return global == 3 && verbose // kept: global == 3 && verbose → verbose
}

func captured(n int) bool {
	change := func() { n++ }
	if n != 3 {
		return false
	}
	change()
	return n == 3 && verbose // kept: n == 3 && verbose → verbose
}

func pointed(n int) bool {
	p := &n
	if n != 3 {
		return false
	}
	*p = 4
	return n == 3 && verbose // kept: n == 3 && verbose → verbose
}

func looped(n int) {
	if n != 3 {
		return
	}
	for range 2 {
		if n == 3 && verbose { // kept: n == 3 && verbose → verbose
			touch()
		}
		n = global
	}
}

func jumped() {
	n := 0
again:
	if n == 0 && verbose { // kept: n == 0 && verbose → verbose
		n = 1
		goto again
	}
}

func guard(p *point) bool {
	return p != nil && (p.x > 0 || p.x <= 0) // kept: p != nil && (p.x > 0 || p.x <= 0) → (p.x > 0 || p.x <= 0)
}

func resized(m map[int]int) bool {
	if len(m) != 0 {
		return false
	}
	m[1] = 1
	return len(m) == 0 && verbose // kept: len(m) == 0 && verbose → verbose
}

func dead(s, o string) int {
	if s == o {
		return 0
	}
	if s == "" {
		if o != "" {
			return 2 // kept: 2 → 3
		}
		return 4 // equivalent: 4 → 5
	}
	switch {
	case len(s) == 0:
		return 6 // equivalent: 6 → 7
	case len(o) == 0:
		return 8 // kept: 8 → 9
	}
	return 1
}

func fallen(n int) {
	switch {
	case n > 0:
		fallthrough
	case n < 0:
		if n > 0 {
			touch() // kept: touch() →
		}
	}
}

func stored() *point {
	p := &point{y: 1}
	touch()
	p.x = 0 // equivalent: p.x = 0 →
	p.y = 0 // kept: p.y = 0 →
	keep = p
	touch()
	p.x = 0 // kept: p.x = 0 →
	return p
}

func copied(v point, f float64) (point, float64) {
	w := v
	if v.x == 0 && f == 0 {
		w.x = 0 // equivalent: w.x = 0 →
		w.y = 0 // kept: w.y = 0 →
		f = 0   // kept: f = 0 →
	}
	return w, math.Copysign(1, f)
}

func boxed(p *point) (*point, any) {
	if p != nil {
		return p, 1
	}
	var box any = p
	if box != nil {
		touch() // kept: touch() →
	}
	if verbose {
		return p, nil // equivalent: p → nil
	}
	return nil, p // kept: p → nil
}

func larger(a, b, c int) int {
	n := a
	if b > a { // equivalent: b > a → b >= a
		n = b
	}
	if c > a { // kept: c > a → c >= a
		n = c
	}
	if n < c { // equivalent: n < c → n <= c
		return c
	}
	return n
}

func empty(list []string, s string) string {
	if list == nil { // equivalent: { → { }
		return s
	}
	for range list {
		s += "."
	}
	return s
}

func emptyDiffers(list []string, s string) string {
	if list == nil { // kept: { → { }
		return "none"
	}
	for range list {
		s += "."
	}
	return s
}

func note(message string) {
	if !verbose {
		return
	}
	log.Print(message)
}

func noteAndCount(message string) {
	global++
	log.Print(message)
}

type Logger interface {
	Infof(string, ...any)
	Fatalf(string, ...any)
}

func logged(l Logger, list []int) (n int) {
	note("start")         // noise: note("start") →
	noteAndCount("start") // kept: noteAndCount("start") →
	l.Infof("start")      // noise: l.Infof("start") →
	l.Fatalf("start")     // kept: l.Fatalf("start") →
	l.Infof("%d", next()) // kept: l.Infof("%d", next()) →
	skipped, counted := 0, 0
	for _, v := range list {
		skipped++  // noise: skipped++ →
		counted++  // kept: counted++ →
		if v > 3 { // kept: v > 3 → v >= 3
			note("large")
			continue
		}
		switch {
		case v > 1: // kept: v > 1 → v >= 1
			note("medium")
		default:
			n++
		}
	}
	log.Print(skipped, counted)
	return n + counted
}

func next() int {
	global++
	return global
}

func sized(a, b int) ([]int, chan int) {
	room := a * b   // noise: a * b → a / b
	length := a + b // kept: a + b → a - b
	queue := a - b  // kept: a - b → a + b
	return make([]int, length, room+length), make(chan int, queue)
}

func searched(list []string, visit func(string) bool) (found bool, last string) {
	for _, s := range list {
		if strings.HasPrefix(s, "a") {
			found = true
			break // noise: break → continue
		}
	}
	for _, s := range list {
		if visit(s) {
			found = true
			break // kept: break → continue
		}
	}
	for _, s := range list {
		last = s
		if s == "" {
			found = true
			break // kept: break → continue
		}
	}
	return found, last
}

func lists() ([]error, []string) {
	if verbose {
		return []error{errors.ErrUnsupported}, []string{} // kept: []string{} → nil
	}
	return []error{}, nil // noise: []error{} → nil
}

func returnsFunc() func() {
	return func() {} // kept: func() {} → nil
}

func unread(n int, list []int, p *point) (result int) {
	for step := 0; n < len(list); n += step { // equivalent: 0 → 1
		step = list[n]
	}
	for step := 0; n < len(list); n += step { // kept: 0 → 1
		if verbose {
			step = list[n]
		}
	}
	var a, b = 3, n + 1 // equivalent: 3 → 4
	a, b = n*2, b+7     // kept: 7 → 8
	global = a + b
	a++            // equivalent: a++ → a--
	a = p.x        // kept: a = p.x →
	a = list[2]    // kept: 2 → 3
	a = n * b      // kept: n * b → n / b
	a = global / n // kept: a = global / n →
	b = n + 5      // equivalent: n + 5 → n - 5
	n *= global    // kept: n *= global → n /= global
	result = 4     // kept: 4 → 5
	touch()
	return 0
}

func readLater(n int, list []int, in chan int) {
	last, i, got, seen := 0, 0, 0, 0
	for range n {
		global = last
		last = 5 // kept: 5 → 6
	}
	got = 6 // kept: 6 → 7
	select {
	case got = <-in:
	default:
	}
	global = got
	i = 7 // kept: 7 → 8
	i += n
	list[i] = n
	defer func() { global = seen }()
	seen = 8 // kept: 8 → 9
}

func readByRange(list []int) {
	i := 0
	for list[i] = range 3 {
		i = 2 // kept: 2 → 3
	}
}

func neutral(n int, f float64, counts map[int]int) {
	const unit, none = 1, 0
	one, two := 1, 2
	global = n * one // equivalent: n * one → n / one
	touch()
	global = n * two // kept: n * two → n / two
	touch()
	global *= unit    // equivalent: global *= unit →
	global += unit    // kept: global += unit →
	counts[n] += none // kept: counts[n] += none →
	f += none         // kept: f += none →
	verbose = math.Signbit(f)
}
