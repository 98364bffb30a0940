package calltime

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyIndexingUsesTheGrace(t *testing.T) {
	for _, c := range []struct{ indexing, want time.Duration }{{0, 30}, {10, 40}, {45, 75}, {70, 90}, {200, 90}} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			ctx, stop := Limit(t.Context(), 30, 60)
			defer stop()
			time.AfterFunc(c.indexing, Indexing(ctx))
			<-ctx.Done()
			if got := time.Since(began); got != c.want {
				t.Errorf("after %v of indexing the call ended at %v, want %v", c.indexing, got, c.want)
			}
			if cause := context.Cause(ctx).Error(); !strings.Contains(cause, "30ns") || !strings.Contains(cause, "60ns") {
				t.Errorf("the cause lacks a limit: %s", cause)
			}
		})
	}
}
