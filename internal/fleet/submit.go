package fleet

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"golang.org/x/sync/errgroup"

	"github.com/patchwinnow/winnow/internal/fleet/settings"
	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/internal/sys/atomicfile"
	"github.com/patchwinnow/winnow/pipeline"
	"github.com/patchwinnow/winnow/verdict"
)

const (
	// pendingName, in the batch's folder, names the run whose results have not all been collected.
	pendingName = ".fleet-run"
	// transfers is how many instances go to or from the store at once.
	transfers   = 16
	maxAttempts = 1000
)

// submission is a batch on its way through the fleet.
type submission struct {
	*link
	request   settings.Submission
	jobs      pipeline.Jobs
	run       string // also the id of its root workflow
	collected []bool
}

// Submit is pipeline.Batch with workers running the instances. The end of ctx cancels them. If this
// process dies they go on, and the same request later joins the run in progress.
func Submit(ctx context.Context, request settings.Submission) (*verdict.Summary, error) {
	if request.Attempts < 1 || request.Attempts > maxAttempts || request.LostAfter < time.Second {
		return nil, fmt.Errorf("--attempts must be from 1 to %d, and --lost-after at least a second", maxAttempts)
	}
	l, err := connect(ctx, request.Fleet, request.Progress)
	if err != nil {
		return nil, err
	}
	defer l.close()
	request.Progress = l.report
	return pipeline.Dispatch(ctx, request.BatchRequest, func(jobs pipeline.Jobs) error {
		s := &submission{link: l, request: request, jobs: jobs, collected: make([]bool, jobs.Len())}
		run, err := s.start(ctx)
		if err == nil && request.Detach {
			return settings.ErrDetached
		} else if err == nil {
			err = s.follow(ctx, run)
		}
		if err != nil && ctx.Err() != nil && s.run != "" {
			s.abandon(ctx)
		}
		return err
	})
}

// start returns the run of these jobs, which is a new one unless the folder names one that fits.
func (s *submission) start(ctx context.Context) (client.WorkflowRun, error) {
	if err := s.checkWorkers(ctx); err != nil {
		return nil, err
	}
	prefix, err := s.runPrefix(ctx)
	if err != nil {
		return nil, err
	}
	pending, err := os.ReadFile(s.pendingPath())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	earlier := strings.TrimSpace(string(pending))
	if strings.HasPrefix(earlier, prefix) && s.inStore(ctx, earlier) {
		s.run = earlier
		s.say("joining the workflow %s", s.run)
	} else if err := s.replace(ctx, earlier, prefix+strings.ToLower(rand.Text()[:10])); err != nil {
		return nil, err
	}
	// For a workflow that exists, open or closed, this returns that one.
	return s.temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: s.run, TaskQueue: s.queue, WorkflowIDReusePolicy: enums.WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE,
	}, workflowName, span{Run: s.run, To: s.jobs.Len(), Attempts: s.request.Attempts, LostAfter: s.request.LostAfter})
}

func (s *submission) checkWorkers(ctx context.Context) error {
	queue, err := s.temporal.DescribeTaskQueue(ctx, s.queue, enums.TASK_QUEUE_TYPE_WORKFLOW)
	if err != nil {
		return fmt.Errorf("cannot use the queue %s: %w", s.queue, err)
	}
	if len(queue.GetPollers()) == 0 {
		s.warn("no worker is on the queue %s yet; the batch waits for one", s.queue)
	}
	return nil
}

// runPrefix starts the name of every run of just these jobs on this queue.
func (s *submission) runPrefix(ctx context.Context) (string, error) {
	hashes := make([]hash, s.jobs.Len())
	err := forEach(ctx, len(hashes), func(_ context.Context, n int) error {
		job, err := s.jobs.Pack(n)
		hashes[n] = hashOf(job)
		return err
	})
	return fmt.Sprintf("winnow-%.16s-", hashOf(fmt.Append(nil, s.queue, hashes))), err
}

// inStore is false only if the store is known to have lost the run, or is another one.
func (s *submission) inStore(ctx context.Context, run string) bool {
	exists, err := s.store.bucket.Exists(ctx, taskKey(run, 0))
	return exists || err != nil
}

// replace fills the store for a new run. Whatever the folder holds goes along, to be resumed.
func (s *submission) replace(ctx context.Context, earlier, run string) error {
	if earlier != "" {
		s.warn("cancelling the workflow %s, which had other inputs or settings", earlier)
		if err := s.cancel(ctx, earlier); err != nil {
			return err
		}
	}
	err := forEach(ctx, s.jobs.Len(), func(ctx context.Context, n int) error {
		t := task{Instance: s.jobs.Instance(n), Files: s.filesOf(n, nil)}
		job, err := s.jobs.Pack(n)
		if err != nil {
			return err
		}
		if t.Job, err = s.store.put(ctx, job); err != nil {
			return err
		}
		if t.Files, err = s.store.upload(ctx, s.request.Out, t.Files); err != nil {
			return err
		}
		return s.store.write(ctx, taskKey(run, n), t)
	})
	if err != nil {
		return err
	}
	s.run = run
	s.say("starting the workflow %s, with %s", run, render.Count(s.jobs.Len(), "instance"))
	return atomicfile.Write(s.pendingPath(), func(w io.Writer) error {
		_, err := fmt.Fprintln(w, run)
		return err
	})
}

// filesOf are job n's files, with their contents as a record has them. The record cannot add others.
func (s *submission) filesOf(n int, recorded files) files {
	own := files{}
	for _, name := range s.jobs.Files(n) {
		own[name] = recorded[name]
	}
	return own
}

func (s *submission) pendingPath() string { return filepath.Join(s.request.Out, pendingName) }

func (s *submission) cancel(ctx context.Context, run string) error {
	err := s.temporal.CancelWorkflow(ctx, run, "")
	if _, gone := errors.AsType[*serviceerror.NotFound](err); err != nil && !gone {
		return fmt.Errorf("cannot cancel the workflow %s: %w", run, err)
	}
	return nil
}

// abandon cancels the run after ctx has ended, and keeps what had finished by then.
func (s *submission) abandon(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopLimit)
	defer cancel()
	err := s.cancel(ctx, s.run)
	if err == nil {
		err = errors.Join(s.collect(ctx), os.RemoveAll(s.pendingPath()))
	}
	if err != nil {
		s.warn("%v", err)
	}
}

func forEach(ctx context.Context, count int, do func(ctx context.Context, n int) error) error {
	group, inner := errgroup.WithContext(ctx)
	group.SetLimit(transfers)
	for n := 0; n < count && inner.Err() == nil; n++ {
		group.Go(func() error { return do(inner, n) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return context.Cause(ctx)
}
