// Package rt is the run time of woven code. Its source is copied into each
// module under test, so it is written in the oldest Go that a module may ask
// for, and imports only syscall: tests must not see it allocate, hold a
// descriptor or start a goroutine.
//
// It takes its orders from a file, not from the environment, which a test may
// empty before it runs a program.
//
// Nothing here is synchronised, since that would hide the user's races from
// the detector. A lost update repeats a record or undercounts steps.
package rt

import "syscall"

// The kinds of record in the file of events. A record is three 32-bit numbers,
// little-endian: its kind, and two values.
const (
	Reached   = iota // a host, and nothing
	Differed         // a host, and one of its variants
	Stepped          // a counter, and more StepUnits than it has taken
	OverSteps        // nothing
)

// The modes, which the orders begin with. Next come a limit of CPU microseconds,
// a count, that many pairs of a host and the variant that it takes, and then pairs
// of a counter and its limit. All are decimal, each followed by a space.
const (
	Switching = iota
	Counting
	Tracing
	Excusing // traces too, and has tests pass over their checks
)

const (
	// FewSteps is the limit of a counter that is given none. Fewer are not recorded.
	FewSteps = 1024
	// StepUnit is the fewest steps between two checks.
	StepUnit = 64
)

// Woven code uses no predeclared name, since the user may have shadowed it.
type (
	// Int is int.
	Int = int
	// Bool is bool.
	Bool = bool
)

// NoProbe is nil.
var NoProbe func(Int) Bool

// State has for each host the variant to take, 0 for the original, or -1 while
// the host has something left to trace.
var State [hosts]int8

// Mode is that of the orders.
var Mode int64

var (
	// These are in microseconds: what the steps may take, what they have
	// taken, and the last reading.
	cpuLimit, cpuSpent, cpuSeen int64
	// left is how many steps each counter has until it is checked, and granted
	// how many it will then have taken.
	left, granted [counters]int64
	reached       [hosts]bool
	differed      [hosts]uint64
)

func init() {
	orders := readOrders()
	if len(orders) < 3 {
		orders = []int64{Switching, 1 << 62, 0}
	}
	Mode, cpuLimit = orders[0], orders[1]
	for i := 0; Mode >= Tracing && i < hosts; i++ {
		State[i] = -1
	}
	limits := 3 + 2*int(orders[2])
	for i := 3; i < limits; i += 2 {
		State[orders[i]] = int8(orders[i+1])
	}
	for i := range left {
		left[i] = FewSteps
	}
	for i := limits; i+1 < len(orders); i += 2 {
		left[orders[i]] = orders[i+1]
	}
	granted = left
}

func readOrders() (numbers []int64) {
	fd, err := syscall.Open(folder+"orders", syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	var (
		buf    [512]byte
		number int64
	)
	for {
		n, _ := syscall.Read(fd, buf[:])
		if n <= 0 {
			_ = syscall.Close(fd)
			return numbers
		}
		for _, c := range buf[:n] {
			if c == ' ' {
				numbers, number = append(numbers, number), 0
			} else {
				number = number*10 + int64(c-'0')
			}
		}
	}
}

// record ends the process if it cannot write: a lost record would pass for
// code that no test reaches.
//
//go:norace
func record(kind, a, b int) {
	var buf [12]byte
	for i, v := range [...]int{kind, a, b} {
		buf[4*i], buf[4*i+1], buf[4*i+2], buf[4*i+3] = byte(v), byte(v>>8), byte(v>>16), byte(v>>24)
	}
	fd, err := syscall.Open(folder+"events", syscall.O_WRONLY|syscall.O_APPEND|syscall.O_CLOEXEC, 0)
	if err == nil {
		_, err = syscall.Write(fd, buf[:])
		_ = syscall.Close(fd)
	}
	if err != nil {
		println("mutate: cannot record the trace:", err.Error())
		syscall.Exit(2)
	}
}

// Step counts a turn of a loop, or a call. Each has a counter of its own, since
// a loop whose turns are slow would take long to outrun all the others.
//
//go:norace
func Step(counter int) {
	if left[counter]--; left[counter] < 0 {
		check(counter)
	}
}

//go:norace
//go:noinline
func check(counter int) {
	left[counter] = granted[counter]/8 + StepUnit
	granted[counter] += left[counter]
	if Mode != Switching {
		record(Stepped, counter, int(granted[counter]/StepUnit+1))
		return
	}
	// A runaway spends its time evenly between checks. Time that went in one
	// lump went on something else, such as a slow test, and counts only in part.
	now := cpuMicroseconds()
	if lump := cpuLimit / 8; now-cpuSeen > lump {
		cpuSeen = now - lump
	}
	if cpuSpent, cpuSeen = cpuSpent+now-cpuSeen, now; cpuSpent > cpuLimit {
		record(OverSteps, 0, 0)
		syscall.Exit(2)
	}
}

// Trace records that a host is reached, and which of its variants would have
// another value than the original. differs, if it is not nil, tells that for
// the variants whose bits are in probed. Trace returns 0.
//
//go:norace
//go:noinline
func Trace(host int, probed uint64, differs func(variant int) bool) int {
	if !reached[host] {
		record(Reached, host, 0)
		reached[host] = true
	}
	left := probed &^ differed[host]
	if left == 0 {
		State[host] = 0
	}
	for variant := 0; left != 0; variant, left = variant+1, left>>1 {
		if left&1 != 0 && try(differs, variant) {
			record(Differed, host, variant)
			differed[host] |= 1 << uint(variant)
		}
	}
	return 0
}

// try counts a panic as a difference.
func try(differs func(int) bool, variant int) (result bool) {
	defer func() {
		if result {
			_ = recover()
		}
	}()
	result = true
	return differs(variant)
}

// Pick returns the variant that a host takes.
//
//go:norace
//go:noinline
func Pick(host int) int {
	if State[host] < 0 {
		return Trace(host, 0, nil)
	}
	return int(State[host])
}
