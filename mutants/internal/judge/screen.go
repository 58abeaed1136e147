package judge

import (
	"slices"
	"sort"
)

// A combined run may fail in a quick test after it has paid for the slow ones. Two of its mutants
// clash, or one of them is killed only sometimes. Once that has happened in a suite, the mutants of each
// further run must first pass their quick tests together. Those runs count for no verdict.

// screen removes mutants from a group until the rest pass their quick tests together. It returns both
// parts. w is the first of the group.
func (w *waiter) screen(group []*waiter) (passing, removed []*waiter, err error) {
	s := w.suite
	var quick, slow []int
	for _, member := range group {
		quick, slow = union(quick, member.tests), union(slow, member.slow)
	}
	if quick = without(quick, slow); len(quick) == 0 || 8*w.Advisor.Cost(s, quick) > w.Advisor.Cost(s, slow) {
		return group, nil, nil
	}
	c := w.controls.of(s, quick, w.wovenSelection(s, quick))
	if usable, err := w.passesUnmutated(w.ctx, w.run, c); !usable {
		return group, nil, err
	}
	// failsUpTo reports whether the mutants up to and including the last fail together.
	failsUpTo := func(last int) bool {
		if err != nil {
			return false
		}
		result, runErr := w.run(w.ctx, w.combinedRequest(c, group[:last+1]))
		err = runErr
		return err == nil && result.Failed()
	}
	for len(group) > 1 && failsUpTo(len(group)-1) {
		i := sort.Search(len(group)-1, failsUpTo)
		if group[i].setbacks++; i == 0 {
			group[i].setbacks = maxSetbacks // it has failed without the others
		}
		removed = append(removed, group[i])
		group = slices.Delete(group, i, i+1)
	}
	return group, removed, err
}
