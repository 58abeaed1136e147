package mutant_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/redhanded-go/redhanded/mutants/mutant"
)

func TestGapsHoldEachMissedMutantOnceInTheOrderOfRanks(t *testing.T) {
	outcome := func(id string, status mutant.Status, gap int) mutant.Outcome {
		o := mutant.Outcome{Gap: gap, Advice: "test " + id}
		o.ID = id
		o.Status = status
		return o
	}
	r := &mutant.Result{Outcomes: []mutant.Outcome{
		outcome("unranked", mutant.Survived, 0),
		outcome("accepted", mutant.Survived, 2),
		outcome("new", mutant.NoCoverage, 2),
		outcome("follower", mutant.Survived, 1),
		outcome("leader", mutant.Survived, 1),
		outcome("killed", mutant.Killed, 0),
		outcome("named", mutant.Survived, 0),
	}}
	r.Outcomes[1].Leads = true
	r.Outcomes[1].Accepted = true
	r.Outcomes[4].Leads = true
	r.Outcomes[6].Named = &mutant.Named{}

	var got []string
	for _, gap := range r.Gaps() {
		line := fmt.Sprint(gap.Rank, " ", gap.Advice, ":")
		for _, o := range gap.Mutants {
			line += " " + o.ID
		}
		got = append(got, line)
	}
	want := []string{"1 test leader: leader follower", "2 test new: new accepted", "3 test unranked: unranked"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
