// Package parallel spreads work over all cores.
package parallel

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// Each visits the numbers below count until ctx ends. A panic comes back to the caller, who can recover it.
func Each(ctx context.Context, count int, visit func(i int)) error {
	var next atomic.Int64
	var panicked atomic.Pointer[any]
	worker := func() {
		defer func() {
			if cause := recover(); cause != nil {
				panicked.Store(&cause)
			}
		}()
		for i := int(next.Add(1)) - 1; i < count && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
			visit(i)
		}
	}
	var others sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), count) - 1 {
		others.Go(worker)
	}
	worker()
	others.Wait()
	if cause := panicked.Load(); cause != nil {
		panic(*cause)
	}
	return context.Cause(ctx)
}

// Runs is Each for items that are handed out in runs of a given length.
func Runs[T any](ctx context.Context, items []T, length int, work func(run []T)) error {
	return Each(ctx, (len(items)+length-1)/length, func(i int) { work(items[i*length : min((i+1)*length, len(items))]) })
}
