package ops

import (
	"context"
	"sync"
)

func concurrency(ctx context.Context, mu *sync.Mutex, f func(context.Context)) { // want `{ go f(ctx) }`
	mu.Lock()
	defer mu.Unlock()
	go f(ctx) // want `f(ctx)` `context.Background()`
}
