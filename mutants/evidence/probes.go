package evidence

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
)

// A probesReport has the fields that this package needs from a report of probes run --json.
type probesReport struct {
	Format   int           `json:"format"`
	Target   string        `json:"target"`
	Revision string        `json:"revision"`
	Results  []probeResult `json:"results"`
}

type probeResult struct {
	Probe   string `json:"probe"`
	Case    string `json:"case"`
	Verdict string `json:"verdict"`
	Reason  string `json:"reason,omitempty"`
}

var probeVerdicts = []string{"pass", "skip", "gap", "error"}

func readProbes(file string) (*probesReport, error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, largestText))
	if err != nil {
		return nil, err
	}
	var r probesReport
	if err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &r); err != nil {
		return nil, fmt.Errorf("not a report of probes run --json, of at most %d MiB: %w", largestText>>20, err)
	}
	unknown := func(result probeResult) bool { return !slices.Contains(probeVerdicts, result.Verdict) }
	if r.Format != 1 || len(r.Results) == 0 || slices.ContainsFunc(r.Results, unknown) {
		return nil, errors.New("not a report of probes run --json: it needs format 1, and results with known verdicts")
	}
	return &r, nil
}

func (r *probesReport) count(verdict string) (n int) {
	for _, result := range r.Results {
		if result.Verdict == verdict {
			n++
		}
	}
	return n
}

// isOf reports whether the report was made at commit, and with uncommitted edits
// if and only if dirty is set.
func (r *probesReport) isOf(commit string, dirty bool) bool {
	id, edited := strings.CutSuffix(r.Revision, "-dirty")
	return len(id) >= 7 && strings.HasPrefix(commit, id) && edited == dirty
}
