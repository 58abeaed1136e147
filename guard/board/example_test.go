//go:build unix

package board_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/redhanded-go/redhanded/guard"
	"github.com/redhanded-go/redhanded/guard/board"
	_ "github.com/redhanded-go/redhanded/guard/board/postgres"
)

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "board")
	must(err)
	defer os.RemoveAll(dir)
	b, err := board.Open(ctx, filepath.Join(dir, "board.db"), board.Options{})
	must(err)
	defer b.Close()

	must(b.Add(ctx, board.Task{
		Name:    "greet",
		Command: []string{"sh", "-c", `echo "hello, $GUARD_PARAM_who"`},
		Params:  map[string]string{"who": "world"},
	}))
	pass, err := b.Dispatch(ctx, board.DispatchOptions{Stdout: os.Stdout})
	must(err)
	must(pass.Wait())

	task, err := b.Task(ctx, "greet")
	must(err)
	fmt.Println(task.Status)
	// Output:
	// hello, world
	// done
}

// Machines share a board through PostgreSQL. Open accepts a URL because the
// program imports package guard/board/postgres.
func ExampleOpen_postgres() {
	ctx := context.Background()
	b, err := board.Open(ctx, "postgres://guard@db.example.com/jobs", board.Options{Machine: "build-7"})
	must(err)
	defer b.Close()
	must(b.Serve(ctx, board.DispatchOptions{Limit: 4, Stdout: os.Stdout, Stderr: os.Stderr}))
}

// A run that was reported as failed still holds its task while its worker is alive.
func ExampleBoard_Claim() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "board")
	must(err)
	defer os.RemoveAll(dir)
	b, err := board.Open(ctx, filepath.Join(dir, "board.db"), board.Options{})
	must(err)
	defer b.Close()
	must(b.Add(ctx, board.Task{Name: "sync"}))

	run, err := b.Claim(ctx, "sync", board.ReadyDoor)
	must(err)
	worker := exec.Command("sleep", "60")
	worker.Env = append(os.Environ(), run.Environ()...)
	must(worker.Start())
	spawn, err := guard.NewSpawn(worker.Process.Pid)
	must(err)
	must(b.RecordSpawn(ctx, run.ID, spawn))
	must(b.Finish(ctx, run.ID, board.Failed, "no answer"))

	_, err = b.Claim(ctx, "sync", board.ReadyDoor)
	if held, ok := errors.AsType[*board.HeldError](err); ok {
		fmt.Println("held by run", held.Holders[0].Run)
	}

	must(worker.Process.Kill())
	_ = worker.Wait()
	run, err = b.Claim(ctx, "sync", board.ReadyDoor)
	must(err)
	fmt.Println("claimed as run", run.ID)
	// Output:
	// held by run 1
	// claimed as run 2
}
