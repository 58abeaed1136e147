package drain_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"time"

	"github.com/redhanded-go/redhanded/drain"
)

func Example() {
	// cmd.Run would wait an hour for sleep to close the pipe.
	cmd := exec.Command("sh", "-c", "echo first; setsid sleep 3600 & echo last")
	cmd.Stdout = os.Stdout
	res, err := drain.Run(context.Background(), cmd, drain.Grace(50*time.Millisecond))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("complete:", res.Complete, "killed:", len(res.Killed))
	// Output:
	// first
	// last
	// complete: true killed: 1
}

func ExampleSupervisor() {
	drain.Init() // Call this first in main.
	s, err := drain.NewSupervisor()
	if err != nil {
		log.Fatal(err)
	}
	defer s.Close()

	// This daemon holds no pipe, so only a supervisor can find it.
	res, err := drain.Run(context.Background(), exec.Command("sh", "-c", "setsid sleep 3600 &"), drain.Under(s))
	fmt.Println(len(res.Killed), err)
	// Output: 1 <nil>
}

func ExampleKillWriters() {
	r, w, err := os.Pipe()
	if err != nil {
		log.Fatal(err)
	}
	defer r.Close()
	cmd := exec.Command("sh", "-c", "setsid sleep 3600 & echo done")
	cmd.Stdout = w
	began := time.Now()
	if err := cmd.Run(); err != nil {
		log.Print(err)
	}
	w.Close()

	n, err := drain.KillWriters(context.Background(), began, r)
	out, _ := io.ReadAll(r)
	fmt.Printf("%d %v %q\n", n, err, out)
	// Output: 1 <nil> "done\n"
}
