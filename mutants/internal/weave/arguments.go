package weave

import "slices"

// Arguments summarizes the values that one parameter of a woven function has had in a test.
type Arguments struct {
	// Parameter is the number of the parameter in the woven build. Sum depends on all the values.
	Parameter, Sum uint32
	// Values holds the hashes of the distinct values. It is empty if there were more than a few.
	Values []uint32
}

// Differences holds, by parameter, the number of values that one trace of a test has and another lacks.
type Differences map[uint32]int

// DifferentArguments compares two traces of a test. ok is set if they are known to have the same path,
// and to differ only in that some values of some parameters take the place of as many others.
func (t TestTrace) DifferentArguments(other TestTrace) (_ Differences, ok bool) {
	if t.Path == 0 || t.Path != other.Path || len(t.Arguments) != len(other.Arguments) {
		return nil, false
	}
	differences := Differences{}
	for i, a := range t.Arguments {
		b := other.Arguments[i]
		if a.Parameter == b.Parameter && a.Sum == b.Sum {
			continue
		}
		inOther := func(value uint32) bool { return slices.Contains(b.Values, value) }
		lacking := slices.DeleteFunc(slices.Clone(a.Values), inOther)
		if a.Parameter != b.Parameter || len(lacking) == 0 || len(a.Values) != len(b.Values) {
			return nil, false
		}
		differences[a.Parameter] += len(lacking)
	}
	return differences, true
}
