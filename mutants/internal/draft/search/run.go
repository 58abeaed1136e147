package search

import (
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"
)

const (
	// usualSteps is how often one loop or function may run in a try. A call that needs
	// more than endlessSteps in an open-ended loop, or endlessDepth in a recursion, is reported.
	usualSteps   = 5_000
	endlessSteps = 2_000_000
	endlessDepth = 100_000
)

// These values in place of the index of a mutant run the original.
const (
	original = -1 - iota
	traced
	// tracedCall leaves the making of the arguments out of the trace.
	tracedCall
)

// overLimit is the value of the panic that ends a try which takes too many steps.
type overLimit struct{ openEnded, deep bool }

// An ending says how a try ended.
type ending int

const (
	returned ending = iota
	unmade          // an argument could not be made
	panicked
	overran
)

// An outcome is what one try did.
type outcome struct {
	ending ending
	checks []Check
	err    error
	// cause is the value of the panic, and place is where it began.
	cause any
	place string
}

// A runner makes tries.
type runner struct {
	*catalog
	journal   *journal
	mutants   []Mutant
	seen      []uint64
	stepsLeft []int64
	limit     int64
	careful   bool
	// overran is set once the try has used up its steps, in case the code recovers from the panic.
	overran *overLimit
}

// try runs an input with a mutant, or on the original.
func (r *runner) try(in *input, mutant int) (o outcome) {
	r.journal.note(in, mutant)
	r.switchTo(mutant)
	for _, i := range in.Flipped {
		variable := r.Switches[i].Value.(*bool)
		*variable = !*variable
		defer func() { *variable = !*variable }()
	}
	inSetup := true
	defer func() {
		cause := recover()
		switch {
		case inSetup && (cause != nil || r.overran != nil):
			o = outcome{ending: unmade}
		case r.overran != nil:
			o = outcome{ending: overran, cause: *r.overran}
		case cause != nil:
			o = outcome{ending: panicked, cause: cause, place: panicPlace()}
		}
	}()
	f := r.funcs[in.Call.Index]
	args := r.arguments(in.Call, reflect.Value{})
	if mutant == tracedCall {
		r.switchTo(traced)
	}
	inSetup = false
	results := f.call(args)
	inSetup = true
	observer := observer{catalog: r.catalog, careful: r.careful}
	observer.observe(f, in.Call, args, results)
	o.checks = observer.checks
	if f.fails {
		o.err, _ = results[len(results)-1].Interface().(error)
	}
	return o
}

func (r *runner) switchTo(mutant int) {
	r.overran = nil
	for i := range r.stepsLeft {
		r.stepsLeft[i] = r.limit
	}
	clear(r.State)
	switch mutant {
	case original, tracedCall:
	case traced:
		clear(r.seen)
		for i := range r.State {
			r.State[i] = -1
		}
	default:
		for _, s := range r.mutants[mutant].Settings {
			r.State[s.Point] = int8(s.Variant)
		}
	}
}

func (r *runner) onLimit(openEnded bool) {
	var frame [1]uintptr
	r.overran = &overLimit{openEnded, runtime.Callers(int(r.limit/2), frame[:]) > 0}
	panic(*r.overran)
}

// panicPlace returns the file and line at which the current panic began.
func panicPlace() string {
	var stack [32]uintptr
	frames := runtime.CallersFrames(stack[:runtime.Callers(3, stack[:])])
	for {
		frame, more := frames.Next()
		if !strings.HasPrefix(frame.Function, "runtime.") || !more {
			return fmt.Sprintf("%s:%d", frame.File[strings.LastIndex(frame.File, "/")+1:], frame.Line)
		}
	}
}

// progress returns how near the last traced try came to a mutant.
func (r *runner) progress(mutant int) (p Progress) {
	for _, s := range r.mutants[mutant].Settings {
		switch seen := r.seen[s.Point]; {
		case seen == 0:
		case !s.Checked || seen&(1<<s.Variant) != 0:
			return Differed
		default:
			p = Reached
		}
	}
	return p
}

// failing returns the indexes of the checks that do not hold in another outcome.
func failing(checks []Check, other outcome) (indexes []int) {
	for i, c := range checks {
		if !c.holds(other.checks) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// differs reports whether a test that makes the checks fails if the call has another outcome.
func differs(checks []Check, other outcome) bool {
	return other.ending != returned || slices.ContainsFunc(checks, func(c Check) bool { return !c.holds(other.checks) })
}

// steady runs an input on the original several times, and returns the outcome with the
// checks that never varied. It reports whether there are any, and the call always or never failed.
func (r *runner) steady(in *input, times int) (outcome, bool) {
	first := r.try(in, original)
	for ; times > 1 && first.ending == returned; times-- {
		again := r.try(in, original)
		if again.ending != returned || (again.err == nil) != (first.err == nil) {
			return first, false
		}
		first.checks = slices.DeleteFunc(first.checks, func(c Check) bool {
			other, ok := c.in(again.checks)
			return !ok || other.Want != c.Want
		})
	}
	return first, first.ending == returned && len(first.checks) > 0
}
