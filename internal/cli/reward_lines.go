package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/patchwinnow/winnow/internal/sys/textio"
	"github.com/patchwinnow/winnow/pipeline"
)

// lineWriter prints whole JSON lines from many goroutines.
type lineWriter struct {
	mu  sync.Mutex
	out io.Writer
}

func (w *lineWriter) write(value any) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return textio.WriteLines(w.out, []any{value})
}

const defaultRepeats = 3

func checkTasks(ctx context.Context, cmd *cobra.Command, r *pipeline.Rewarder, tasks []*pipeline.Task, repeats int) error {
	out := &lineWriter{out: cmd.OutOrStdout()}
	var unfit atomic.Int64
	checks, ctx := errgroup.WithContext(ctx)
	checks.SetLimit(r.Jobs())
	for i := 0; i < len(tasks) && ctx.Err() == nil; i++ {
		checks.Go(func() error {
			check, err := r.Check(ctx, pipeline.Rollout{Task: tasks[i]}, cmp.Or(repeats, defaultRepeats))
			if err != nil {
				return err
			} else if !check.OK {
				unfit.Add(1)
			}
			return out.write(check)
		})
	}
	if err := checks.Wait(); err != nil || unfit.Load() == 0 {
		return err
	}
	return no("%d of %d tasks are unfit", unfit.Load(), len(tasks))
}

type rewardRequest struct {
	ID       json.RawMessage `json:"id"`
	Task     json.RawMessage `json:"task"`
	Instance string          `json:"instance_id"`
	Patch    json.RawMessage `json:"patch"`
	Repo     string          `json:"repo"`
	TestCmd  string          `json:"test_cmd"`
}

type rewardAnswer struct {
	ID    json.RawMessage `json:"id"`
	Error string          `json:"error,omitempty"`
	*pipeline.Reward
}

// requestsPerJob bounds the requests in hand, and so the memory. The rest wait in the pipe.
const requestsPerJob = 32

func serveRewards(ctx context.Context, cmd *cobra.Command, r *pipeline.Rewarder, tasks []*pipeline.Task) error {
	known := map[string]*pipeline.Task{}
	for _, task := range tasks {
		known[task.ID()] = task
	}
	if len(tasks) == 1 {
		known[""] = tasks[0]
	}
	out := &lineWriter{out: cmd.OutOrStdout()}
	calls, ctx := errgroup.WithContext(ctx)
	calls.SetLimit(requestsPerJob * r.Jobs())
	// A read of stdin cannot be interrupted, so it goes through a pipe that can be closed.
	in, feed := io.Pipe()
	go func() {
		_, err := io.Copy(feed, cmd.InOrStdin())
		feed.CloseWithError(err)
	}()
	defer context.AfterFunc(ctx, func() { feed.CloseWithError(context.Cause(ctx)) })()
	for line, err := range textio.Lines(in) {
		if err != nil {
			return cmp.Or(calls.Wait(), err)
		}
		calls.Go(func() error {
			id, rollout, err := readRequest(line, known)
			if err != nil {
				return out.write(rewardAnswer{ID: id, Error: err.Error()})
			}
			reward, err := r.Reward(ctx, rollout)
			if err != nil {
				return err
			}
			return out.write(rewardAnswer{ID: id, Reward: &reward})
		})
	}
	return calls.Wait()
}

func readRequest(line textio.Record, known map[string]*pipeline.Task) (id json.RawMessage, rollout pipeline.Rollout, err error) {
	var request rewardRequest
	if err := cmp.Or(line.Err, json.Unmarshal(line.JSON, &request)); err != nil {
		return request.ID, rollout, fmt.Errorf("line %d is not a request: %w", line.Number, err)
	}
	rollout = pipeline.Rollout{Task: known[request.Instance], Repo: request.Repo, TestCommand: request.TestCmd}
	switch {
	case json.Unmarshal(request.Patch, &rollout.Patch) != nil:
		err = errors.New(`the request needs a "patch", which is text or null`)
	case bytes.HasPrefix(request.Task, []byte("{")):
		if rollout.Task, err = pipeline.ParseTask(request.Task); err != nil {
			err = fmt.Errorf("task: %w", err)
		}
	case request.Task == nil && request.Instance != "" && rollout.Task == nil:
		err = fmt.Errorf("the server was given no task %q: send the task itself, or list it in --task", request.Instance)
	case request.Task != nil || rollout.Task == nil:
		err = errors.New(`the request needs a "task" that is an object, or the "instance_id" of one in --task`)
	}
	return request.ID, rollout, err
}
