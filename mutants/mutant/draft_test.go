// These tests began as drafts of mutate draft.

package mutant_test

import (
	"reflect"
	"testing"

	"github.com/redhanded-go/redhanded/mutants/mutant"
)

func TestGateAccept(t *testing.T) {
	gate := mutant.Gate{Renamed: func(*mutant.Result) map[string]bool { return map[string]bool{"old": true} }}
	result := &mutant.Result{Outcomes: []mutant.Outcome{{Mutant: mutant.Mutant{ID: "old"}}}}
	gate.Accept(result)
	want := &mutant.Result{Outcomes: []mutant.Outcome{{Mutant: mutant.Mutant{ID: "old"}, Accepted: true}}}
	if !reflect.DeepEqual(result, want) {
		t.Errorf("Accept(): result = %+v, want %+v", result, want)
	}
}
