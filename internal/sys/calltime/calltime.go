// Package calltime limits how long a call may work, with extra time that only indexing can use.
package calltime

import (
	"context"
	"fmt"
	"sync"
	"time"
)

type clockKey struct{}

type clock struct {
	mu       sync.Mutex
	timer    *time.Timer
	deadline time.Time     // with the grace that has been used
	grace    time.Duration // what is left
}

// Limit returns a context that ends after limit, not counting up to grace of Indexing. Its cause names both.
func Limit(ctx context.Context, limit, grace time.Duration) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	c := &clock{deadline: time.Now().Add(limit), grace: grace}
	c.timer = time.AfterFunc(limit, func() {
		cancel(fmt.Errorf("the call was stopped at its limit of %v (--call-limit), plus up to %v for indexing (--recache-grace); "+
			"what it indexed is kept, so try again or ask for less", limit, grace))
	})
	return context.WithValue(ctx, clockKey{}, c), func() {
		c.timer.Stop()
		cancel(nil)
	}
}

// Indexing spends the context's grace, if it has one, until done is called.
func Indexing(ctx context.Context) (done func()) {
	c, limited := ctx.Value(clockKey{}).(*clock)
	if !limited {
		return func() {}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	began := time.Now()
	c.timer.Reset(time.Until(c.deadline.Add(c.grace)))
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		used := min(time.Since(began), c.grace)
		c.deadline, c.grace = c.deadline.Add(used), c.grace-used
		c.timer.Reset(time.Until(c.deadline))
	}
}
