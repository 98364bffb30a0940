// Package hooks holds the edit gates, which judge a coding agent's tool call before it runs.
// A gate that cannot judge a call lets it run, and logs it as degraded.
package hooks

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/patchwinnow/winnow/internal/agent/agents"
)

// A gate's work has until the deadline, and then the grace in which to store what it has parsed.
// Together they are short of the 15 s after which the installed hook is killed.
const (
	deadline = 10 * time.Second
	grace    = 2 * time.Second
)

// bounded turns a panic, or work that outlasts ctx or the deadline, into an error.
func bounded[T any](ctx context.Context, work func(context.Context) (T, error)) (none T, _ error) {
	ctx, cancel := context.WithTimeoutCause(ctx, deadline, fmt.Errorf("no answer within %v; if the repository is large, run winnow index", deadline))
	defer cancel()
	var value T
	var err error
	done := make(chan struct{})
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("internal error: %v", cause)
			}
			close(done)
		}()
		value, err = work(ctx)
	}()
	select {
	case <-done:
		if ctx.Err() == nil {
			return value, err
		}
	case <-ctx.Done():
		select {
		case <-done:
		case <-time.After(grace):
		}
	}
	return none, context.Cause(ctx)
}

// variable reads WINNOW_name, or else agentless-mcp's AGENTLESS_name.
func variable(name string) string {
	return cmp.Or(os.Getenv("WINNOW_"+name), os.Getenv("AGENTLESS_"+name))
}

// appendLog adds records to the log that a variable names, if any. A log that cannot be written changes no decision.
func appendLog[T any](hook, name string, p agents.Payload, records ...T) {
	path := variable(name)
	if path == "" {
		return
	}
	for _, record := range records {
		if err := agents.AppendLine(path, record); err != nil {
			agents.Degraded(hook, p, fmt.Errorf("its log was not written: %w", err))
			return
		}
	}
}

func epochSeconds(t time.Time) float64 { return float64(t.UnixMicro()) / 1e6 }

func isBeforeCall(p agents.Payload) bool { return p.Event == "" || p.Event == agents.PreToolUse }

// lostSetting returns a warning that says that a whole file of settings, or the named key, is not in force.
func lostSetting(warnings []string, key string) string {
	i := slices.IndexFunc(warnings, func(w string) bool {
		return strings.Contains(w, " was ignored: ") || strings.Contains(w, ": "+key+": ")
	})
	if i < 0 {
		return ""
	}
	return warnings[i]
}
