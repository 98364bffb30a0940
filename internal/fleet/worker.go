package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"runtime"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
	"gocloud.dev/gcerrors"

	"github.com/patchwinnow/winnow/internal/fleet/settings"
	"github.com/patchwinnow/winnow/pipeline"
)

const (
	// beatsPerLimit is how many heartbeats are due before a silent worker counts as lost.
	beatsPerLimit = 4
	// longestBeat bounds how long a cancellation, which comes as the answer to a heartbeat, takes to arrive.
	longestBeat = 5 * time.Second
	// stopLimit is how long a stopping worker may take to save its work.
	stopLimit = 30 * time.Second
)

var errStopped = errors.New("the worker was stopped")

// Work runs whatever the queue holds until ctx ends. It then saves its unfinished instances for other workers.
func Work(ctx context.Context, request settings.Worker) error {
	request.Jobs = cmp.Or(request.Jobs, min(runtime.GOMAXPROCS(0), pipeline.MaxJobs))
	host, err := pipeline.NewHost(request.HostOptions)
	if err != nil {
		return err
	}
	l, err := connect(ctx, request.Fleet, request.Progress)
	if err != nil {
		return err
	}
	defer l.close()
	fatal := make(chan error, 1)
	w := worker.New(l.temporal, l.queue, worker.Options{
		MaxConcurrentActivityExecutionSize: cmp.Or(request.AtOnce, request.Jobs),
		MaxHeartbeatThrottleInterval:       100 * time.Millisecond, // keepAlive sets the pace
		DeadlockDetectionTimeout:           8 * time.Second,        // tests keep every core busy
		WorkerStopTimeout:                  stopLimit,
		OnFatalError:                       func(err error) { fatal <- err },
	})
	w.RegisterWorkflowWithOptions(runSpan, workflow.RegisterOptions{Name: workflowName})
	w.RegisterActivityWithOptions((&runner{link: l, host: host}).runTask, activity.RegisterOptions{Name: activityName})
	if err := w.Start(); err != nil {
		return fmt.Errorf("cannot work on the queue %s: %w", l.queue, err)
	}
	defer w.Stop()
	l.say("taking instances from the queue %s at %s", l.queue, request.Address)
	select {
	case err := <-fatal:
		return err
	case <-ctx.Done():
		return nil
	}
}

type runner struct {
	*link
	host *pipeline.Host
}

// runTask is the activity. Its error makes Temporal try again, so it is only ever a machine's fault.
func (r *runner) runTask(ctx context.Context, ref taskRef) error {
	limit := activity.GetInfo(ctx).HeartbeatTimeout
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go keepAlive(ctx, min(limit/beatsPerLimit, longestBeat), cancel)
	err := r.attempt(ctx, ref, limit)
	if err == nil || ctx.Err() != nil && !errors.Is(context.Cause(ctx), errStopped) {
		return ctx.Err()
	}
	// A broken machine fails fast. Were it free at once, it would use up the attempts of the whole queue.
	select {
	case <-time.After(limit):
	case <-ctx.Done():
	}
	machine, _ := os.Hostname()
	return temporal.NewApplicationError(fmt.Sprintf("%s: %v", machine, err), "")
}

func keepAlive(ctx context.Context, interval time.Duration, cancel context.CancelCauseFunc) {
	for beats := time.Tick(interval); ; {
		select {
		case <-beats:
			activity.RecordHeartbeat(ctx)
		case <-activity.GetWorkerStopChannel(ctx):
			cancel(errStopped)
			return
		case <-ctx.Done():
			return
		}
	}
}

func (r *runner) attempt(ctx context.Context, ref taskRef, saveEvery time.Duration) (err error) {
	t := task{Instance: fmt.Sprintf("task %d", ref.Number)}
	defer func() {
		if err != nil {
			r.warn("%s: given back: %v", t.Instance, cmp.Or(context.Cause(ctx), err))
		}
	}()
	// An earlier attempt may have finished without Temporal hearing of it.
	if done, err := r.store.bucket.Exists(ctx, resultKey(ref.Run, ref.Number)); done || err != nil {
		return err
	}
	if err := r.store.read(ctx, taskKey(ref.Run, ref.Number), &t); gcerrors.Code(err) == gcerrors.NotFound {
		return errors.New("the worker's --store lacks the task: is it the one that submit was given?")
	} else if err != nil {
		return err
	}
	r.say("%s: started", t.Instance)
	finished, err := r.run(ctx, ref, t, saveEvery)
	if err == nil {
		err = r.store.write(ctx, resultKey(ref.Run, ref.Number), finished)
	}
	if err == nil {
		r.say("%s: %s", t.Instance, cmp.Or(finished.Failure, "done"))
	}
	return err
}

// run validates an instance in a folder of its own, whose files it saves to the store as they grow.
func (r *runner) run(ctx context.Context, ref taskRef, t task, saveEvery time.Duration) (finished result, err error) {
	started := time.Now()
	dir, err := os.MkdirTemp("", "winnow-fleet-")
	if err != nil {
		return result{}, err
	}
	defer os.RemoveAll(dir)
	job, err := r.store.get(ctx, t.Job)
	if err == nil {
		err = r.store.download(ctx, dir, t.Files)
	}
	if err != nil {
		return result{}, err
	}
	var saving sync.WaitGroup
	ended := make(chan struct{})
	saving.Go(func() {
		for saves := time.Tick(saveEvery); ; {
			select {
			case <-saves:
				r.save(ctx, ref, &t, dir)
			case <-ended:
				return
			}
		}
	})
	finished.Failure, err = r.host.Run(ctx, job, dir)
	close(ended)
	if saving.Wait(); err != nil {
		r.save(ctx, ref, &t, dir)
		return result{}, err
	}
	finished.Files, err = r.store.upload(ctx, dir, t.Files)
	finished.Took = time.Since(started)
	return finished, err
}

// save lets the next attempt resume from here. It outlasts ctx, whose end is the usual reason for a next attempt.
func (r *runner) save(ctx context.Context, ref taskRef, t *task, dir string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopLimit)
	defer cancel()
	now, err := r.store.upload(ctx, dir, t.Files)
	if err == nil && !maps.Equal(now, t.Files) {
		t.Files = now
		err = r.store.write(ctx, taskKey(ref.Run, ref.Number), t)
	}
	if err != nil {
		r.warn("%s: its verdicts so far were not saved: %v", t.Instance, err)
	}
}
