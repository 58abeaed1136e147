//go:build linux

package targets_test

import (
	"context"
	"fmt"
	"log"

	"github.com/redhanded-go/redhanded/probes"
	"github.com/redhanded-go/redhanded/probes/targets"
)

// This target answers its first request, to say that it has no store to open.
func ExampleExternal() {
	chosen, err := probes.Select("LIVE_PID")
	if err != nil {
		log.Fatal(err)
	}
	target := targets.External(`read request; echo '{"id": 1, "unsupported": "only a runner"}'`)
	res := probes.Battery{Probes: chosen}.Run(context.Background(), target).Results[0]
	fmt.Printf("%s (%s)\n", res.Verdict, res.Reason)
	// Output: skip (open: unsupported: only a runner)
}
