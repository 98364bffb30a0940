package fleet

import (
	"errors"
	"fmt"
	"maps"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"
)

const (
	workflowName = "winnow.batch"
	activityName = "winnow.instance"

	// fanOut is the most activities or children of one workflow, and so bounds its history.
	fanOut = 100
	// attemptLimit only satisfies Temporal: commands have their own time-outs, and heartbeats find lost workers.
	attemptLimit = 30 * 24 * time.Hour
)

// span is a workflow's input: the tasks of a run from From up to, but not including, To.
type span struct {
	Run       string
	From, To  int
	Attempts  int
	LostAfter time.Duration
}

// taskRef is an activity's input.
type taskRef struct {
	Run    string
	Number int
}

// faults say why tasks ran out of attempts. A workflow reports at most fanOut of them.
type faults map[int]string

// split cuts a span into at most fanOut parts: single tasks, or spans for child workflows.
func (s span) split() (parts []span) {
	size := 1
	for size*fanOut < s.To-s.From {
		size *= fanOut
	}
	for part := s; part.From < s.To; part.From = part.To {
		part.To = min(part.From+size, s.To)
		parts = append(parts, part)
	}
	return parts
}

// runSpan queues all of its tasks at once. A tree of workflows, unlike a chain
// of pages, never leaves workers idle behind one slow instance.
func runSpan(ctx workflow.Context, s span) (faults, error) {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: attemptLimit, HeartbeatTimeout: s.LostAfter,
		RetryPolicy: &temporal.RetryPolicy{MaximumAttempts: int32(s.Attempts)},
		// An eager activity would go to this workflow's worker ahead of the queue.
		DisableEagerExecution: true,
	})
	parts := s.split()
	futures := make([]workflow.Future, len(parts))
	for i, part := range parts {
		if part.To-part.From == 1 {
			futures[i] = workflow.ExecuteActivity(ctx, activityName, taskRef{Run: s.Run, Number: part.From})
			continue
		}
		futures[i] = workflow.ExecuteChildWorkflow(workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{
			WorkflowID:        fmt.Sprintf("%s/%d-%d", s.Run, part.From, part.To-1),
			ParentClosePolicy: enums.PARENT_CLOSE_POLICY_REQUEST_CANCEL,
		}), workflowName, part)
	}
	all := faults{}
	for i, future := range futures {
		var below faults
		if err := future.Get(ctx, &below); ctx.Err() != nil {
			return nil, ctx.Err()
		} else if err != nil {
			below = faults{parts[i].From: describeFault(err)}
		}
		if len(all)+len(below) <= fanOut {
			maps.Copy(all, below)
		}
	}
	return all, nil
}

func describeFault(err error) string {
	if _, silent := errors.AsType[*temporal.TimeoutError](err); silent {
		return "its worker was lost"
	}
	if failure, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		return fmt.Sprintf("%.500s", failure.Message())
	}
	return fmt.Sprintf("%.500s", err)
}
