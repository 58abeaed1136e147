package probes

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// stopTime is how long a target has to return once its context is done.
const stopTime = 5 * time.Second

// A call is a call into the target. It runs in its own goroutine, so that a
// target that panics or ignores its context fails one case and not the battery.
type call[T any] struct {
	name  string
	done  chan struct{}
	value T
	err   error
}

func startCall[T any](ctx context.Context, name string, f func(context.Context) (T, error)) *call[T] {
	c := &call[T]{name: name, done: make(chan struct{}), err: errors.New("the call never returned")}
	go func() {
		defer close(c.done)
		defer func() {
			if p := recover(); p != nil {
				c.err = fmt.Errorf("panic: %v", p)
			}
		}()
		c.value, c.err = f(ctx)
	}()
	return c
}

func (c *call[T]) returned() bool {
	select {
	case <-c.done:
		return true
	default:
		return false
	}
}

// wait reports whether the call returns in the time given.
func (c *call[T]) wait(limit time.Duration) bool {
	select {
	case <-c.done:
	case <-time.After(limit):
	}
	return c.returned()
}

// result waits for the call, and ends the case if it failed.
func (c *call[T]) result(s *Scene) T {
	select {
	case <-c.done:
	case <-s.ctx.Done():
	}
	if cause := context.Cause(s.ctx); cause != nil {
		c.wait(stopTime) // Give the target time to end its processes.
		s.Fatalf("%s: %v", c.name, cause)
	}
	if c.err != nil {
		s.Check(fmt.Errorf("%s: %w", c.name, c.err))
	}
	return c.value
}

// callTarget calls the target and waits for its answer.
func callTarget[T any](s *Scene, name string, f func(context.Context) (T, error)) T {
	return startCall(s.ctx, name, f).result(s)
}

// noValue adapts a call that returns only an error.
func noValue(f func(context.Context) error) func(context.Context) (struct{}, error) {
	return func(ctx context.Context) (struct{}, error) { return struct{}{}, f(ctx) }
}
