package targets

import (
	"time"

	"github.com/redhanded-go/redhanded/probes"
)

// protocolVersion is sent in the first request to each process.
const protocolVersion = 1

// The types in this file are the wire format of docs/probes-protocol.md.

type request struct {
	ID          int          `json:"id"`
	Op          string       `json:"op"`
	Protocol    int          `json:"protocol,omitempty"`
	Dir         string       `json:"dir,omitempty"`
	Task        string       `json:"task,omitempty"`
	Lever       probes.Lever `json:"lever,omitempty"`
	Key         string       `json:"key,omitempty"`
	Value       string       `json:"value,omitempty"`
	MaxRuntime  float64      `json:"max_runtime,omitempty"`
	MaxWorkers  int          `json:"max_workers,omitempty"`
	MaxFailures int          `json:"max_failures,omitempty"`
	Command     []string     `json:"command,omitempty"`
	Output      string       `json:"output,omitempty"`
	*history
}

type history struct {
	Door    probes.Door       `json:"door"`
	Params  map[string]string `json:"params"`
	Claimed bool              `json:"claimed"`
	Runs    []wireRun         `json:"runs"`
}

type wireRun struct {
	ClaimedAt  *float64    `json:"claimed_at"`
	ExpiresAt  *float64    `json:"expires_at"`
	EndedAt    *float64    `json:"ended_at"`
	MaxRuntime *float64    `json:"max_runtime"`
	Spawns     []wireSpawn `json:"spawns"`
}

type wireSpawn struct {
	PID        int      `json:"pid"`
	RecordedAt *float64 `json:"recorded_at"`
	IdentityOf *int     `json:"identity_of"`
}

// A reply uses pointers where a missing field must be told from a zero value.
type reply struct {
	ID          int     `json:"id"`
	Unsupported *string `json:"unsupported"`
	Error       *string `json:"error"`
	Said        string  `json:"said"`
	Open        *bool   `json:"open"`
	PIDs        *[]int  `json:"pids"`
}

// seedRequest returns a request that has every field, which is simpler for a
// target to read. A missing value is null, but a list or an object is never
// null.
func seedRequest(task probes.Task) request {
	h := &history{Door: task.Door, Params: task.Params, Claimed: task.Claimed, Runs: []wireRun{}}
	if h.Params == nil {
		h.Params = map[string]string{}
	}
	for _, run := range task.Runs {
		spawns := []wireSpawn{}
		for _, s := range run.Spawns {
			spawns = append(spawns, wireSpawn{s.PID, unixSeconds(s.RecordedAt), nonZero(s.IdentityOf)})
		}
		h.Runs = append(h.Runs, wireRun{
			ClaimedAt:  unixSeconds(run.ClaimedAt),
			ExpiresAt:  unixSeconds(run.ExpiresAt),
			EndedAt:    unixSeconds(run.EndedAt),
			MaxRuntime: nonZero(run.MaxRuntime.Seconds()),
			Spawns:     spawns,
		})
	}
	return request{Op: "seed", Task: task.Name, Command: task.Command, history: h}
}

func unixSeconds(t time.Time) *float64 {
	if t.IsZero() {
		return nil
	}
	return new(float64(t.UnixMicro()) / 1e6)
}

func nonZero[T int | float64](v T) *T {
	if v == 0 {
		return nil
	}
	return &v
}
