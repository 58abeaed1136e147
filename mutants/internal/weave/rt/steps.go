package rt

import (
	"runtime"
	"syscall"
)

const (
	// FewSteps is the limit of a step counter for which the settings give none.
	// Smaller counts are not recorded.
	FewSteps = 1024
	// StepUnit is the smallest number of steps between two checks of a counter.
	StepUnit = 64
	// farOver is the number of checks after which a counter has taken 100 times its
	// limit. Each check grants an eighth more steps.
	farOver = 40
	// fewGoroutines is the number of goroutines in a test with three levels of subtests, and one more.
	fewGoroutines = 6
)

// A budget holds the times of a weave.Budget, in microseconds.
type budget struct{ earlyCPU, cpu, lateCPU, lapCPU, elapsed int64 }

// steps is the state of the step counters. Its times are in microseconds.
var steps struct {
	// left is how many steps each counter may take before its next check, and
	// granted is how many it will have taken by then.
	left, granted [counters]int64
	// checks counts the checks of each counter.
	checks [counters]int32
	// cpuSpent is the CPU time that is charged to counters that are over their
	// limits, and cpuSeen is the last reading of the CPU time.
	cpuSpent, cpuSeen int64
	// lapStart and lapCPUStart are the clocks at the start of the current lap. With a mutant,
	// lapCPUStart is the CPU time at the lap's first check, and zero before.
	lapStart, lapCPUStart, longestLap int64
	// gaveUp is the CPU time at which the run was found to be endless, or zero.
	gaveUp int64
	// openEndedOver is set once an open-ended loop is over its limit.
	openEndedOver bool
	budget
	// slowLaps holds pairs of a test and the time that replaces lapCPU for it.
	slowLaps []int64
	// notBefore is the earliest time at which the process may be ended.
	notBefore int64
	// overLimit, if it is not nil, replaces the checks. See Search.
	overLimit func(openEnded bool)
}

// setLimits applies the limits of the settings file.
func setLimits(b budget, counterLimits []int64) {
	steps.budget, steps.checks, steps.openEndedOver, steps.gaveUp = b, [counters]int32{}, false, 0
	steps.cpuSpent, steps.cpuSeen = 0, cpuMicroseconds()
	steps.lapStart, steps.lapCPUStart, steps.longestLap = 0, 0, 0
	steps.notBefore = microseconds() + b.elapsed
	for i := range steps.left {
		steps.left[i] = FewSteps
	}
	for i := 0; i+1 < len(counterLimits); i += 2 {
		steps.left[counterLimits[i]] = counterLimits[i+1]
	}
	steps.granted = steps.left
}

// Step counts an iteration of a loop, or a call. Each loop and function has its
// own counter, so that an endless loop with slow iterations is noticed early.
// A loop is open-ended unless it ranges over something or counts up or down.
//
//go:norace
func Step(counter int, openEnded bool) {
	steps.left[counter]--
	if steps.left[counter] < 0 {
		checkSteps(counter, openEnded)
	}
}

// Lap marks the start of a test or subtest. A lap lasts from one such mark to the next.
// Without a mutant, its length is the greater of its elapsed time and its CPU time.
//
//go:norace
func Lap() {
	if Mode < Counting {
		steps.lapCPUStart = 0
		return
	}
	now, cpu := microseconds(), cpuMicroseconds()
	for _, length := range [...]int64{now - steps.lapStart, cpu - steps.lapCPUStart} {
		if steps.lapStart > 0 && length > steps.longestLap {
			steps.longestLap = length
		}
	}
	steps.lapStart, steps.lapCPUStart = now, cpu
}

// checkSteps handles a counter that has used up its steps. Without a mutant it
// records the count. With a mutant it ends the process once both limits on time
// have passed too. CPU time alone is not enough: goroutines that spin while a
// test waits use a lot of it, and the test still ends on time.
//
//go:norace
//go:noinline
func checkSteps(counter int, openEnded bool) {
	if steps.overLimit != nil {
		steps.overLimit(openEnded)
	}
	steps.left[counter] = steps.granted[counter]/8 + StepUnit
	steps.granted[counter] += steps.left[counter]
	if Mode >= Counting {
		record(Stepped, counter, int(steps.granted[counter]/StepUnit+1), 0)
		return
	}
	// An endless loop spends its time evenly between checks. A long time between
	// two checks went on something else, such as a slow test, so it counts only in part.
	now := cpuMicroseconds()
	spent := now - steps.cpuSeen
	if spent > steps.cpu/8 && spent > steps.cpuSpent/4 {
		spent = steps.cpu/8 + steps.cpuSpent/8
	}
	steps.cpuSpent += spent
	steps.cpuSeen = now
	if steps.lapCPUStart == 0 {
		steps.lapCPUStart = now
	}
	steps.checks[counter]++
	steps.openEndedOver = steps.openEndedOver || openEnded
	endless := steps.cpuSpent > steps.lateCPU ||
		steps.cpuSpent > steps.cpu && (steps.openEndedOver || inDeepRecursion()) ||
		steps.cpuSpent > steps.earlyCPU && openEnded && steps.checks[counter] > farOver
	// Where many tests run in parallel, a lap is not the time of any one of them.
	endlessLap := steps.lapCPU > 0 && now-steps.lapCPUStart > lapLimit()+schedulingDelay() &&
		runtime.NumGoroutine() <= fewGoroutines && (steps.openEndedOver || inDeepRecursion())
	if endlessLap || endless && microseconds() > steps.notBefore+schedulingDelay() {
		giveUp(now)
	}
}

// lapLimit returns the CPU time that a lap of the running tests may take.
//
//go:norace
func lapLimit() int64 {
	limit := steps.lapCPU
	for i := 0; i < len(steps.slowLaps); i += 2 {
		if suite.tests[steps.slowLaps[i]+1].running && steps.slowLaps[i+1] > limit {
			limit = steps.slowLaps[i+1]
		}
	}
	return limit
}

// unwindTime is the number of microseconds of CPU time in which a panic must end an endless run.
const unwindTime = 20000

// giveUp ends an endless run. It ends the process too, unless that is reused. There it
// panics, for as long as that may still end the test.
func giveUp(now int64) {
	if steps.gaveUp == 0 {
		steps.gaveUp = now
		record(OverSteps, currentTest().number, 0, 0)
		if watching() {
			look()
		}
	}
	if reuse.guarded && now < steps.gaveUp+unwindTime {
		panic("the mutant has used up its steps")
	}
	syscall.Exit(2)
}

// schedulingDelay returns the microseconds for which goroutines that spin can keep a
// test from stopping them. Each of them runs for 10 ms at a time.
func schedulingDelay() int64 {
	const testGoroutines, maxDelay = 3, 500000 // those of main, a test and a subtest
	n := int64(runtime.NumGoroutine())
	if n <= testGoroutines {
		return 0
	}
	if n*20000 > maxDelay {
		return maxDelay
	}
	return n * 20000
}

// inDeepRecursion reports whether the stack has more than 10,000 frames.
func inDeepRecursion() bool {
	var frame [1]uintptr
	return runtime.Callers(10000, frame[:]) > 0
}
