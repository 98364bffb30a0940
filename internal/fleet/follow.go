package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"gocloud.dev/gcerrors"
	"google.golang.org/grpc/codes"

	"github.com/patchwinnow/winnow/internal/output/render"
)

// The store is asked for new results often at first, and less as a run gets long.
const (
	shortestPoll = 250 * time.Millisecond
	longestPoll  = 10 * time.Second
)

// follow collects results as they come, until the workflow ends. It waits out a server or store that is down.
func (s *submission) follow(ctx context.Context, run client.WorkflowRun) error {
	var gaveUp faults
	ended := make(chan error, 1)
	go func() { ended <- s.await(ctx, run, &gaveUp) }()
	for started := time.Now(); ; {
		select {
		case err := <-ended:
			return cmp.Or(context.Cause(ctx), s.conclude(ctx, err, gaveUp))
		case <-time.After(min(shortestPoll+time.Since(started)/50, longestPoll)):
			if err := s.collect(ctx); err != nil && ctx.Err() == nil {
				s.warn("cannot collect results yet: %v", err)
			}
		}
	}
}

func (s *submission) await(ctx context.Context, run client.WorkflowRun, gaveUp *faults) error {
	passing := []codes.Code{codes.Unavailable, codes.DeadlineExceeded, codes.ResourceExhausted, codes.Canceled, codes.Internal}
	for {
		err := run.Get(ctx, gaveUp)
		if ctx.Err() != nil || !slices.Contains(passing, serviceerror.ToStatus(err).Code()) && !errors.Is(err, context.DeadlineExceeded) {
			return err
		}
		s.warn("waiting for Temporal: %v", err)
		time.Sleep(time.Second)
	}
}

// conclude settles every instance once the wait for the workflow has ended with err.
func (s *submission) conclude(ctx context.Context, err error, gaveUp faults) error {
	if collectErr := s.collect(ctx); collectErr != nil {
		return fmt.Errorf("cannot collect the results, which the same command will try again: %w", collectErr)
	}
	if _, closed := errors.AsType[*temporal.WorkflowExecutionError](err); closed {
		how := "was terminated or failed"
		if temporal.IsCanceledError(err) {
			how = "was cancelled"
		}
		return errors.Join(fmt.Errorf("the workflow %s %s; the same command runs what is left", s.run, how), os.Remove(s.pendingPath()))
	} else if err != nil {
		return fmt.Errorf("lost sight of the workflow %s, which the same command takes up again: %w", s.run, err)
	}
	if err := forEach(ctx, len(s.collected), func(ctx context.Context, n int) error { return s.settle(ctx, n, gaveUp[n]) }); err != nil {
		return err
	}
	return os.Remove(s.pendingPath())
}

// settle asks for a result by name before calling it missing, since a network folder's listing may be stale.
func (s *submission) settle(ctx context.Context, n int, fault string) error {
	if s.collected[n] {
		return nil
	}
	if exists, err := s.store.bucket.Exists(ctx, resultKey(s.run, n)); err != nil {
		return err
	} else if exists {
		return s.take(ctx, n)
	}
	failure := "no worker finished it in " + render.Count(s.request.Attempts, "attempt")
	if fault != "" {
		failure += ": " + fault
	}
	return s.jobs.Finish(n, failure, 0)
}

// collect takes each instance's result once, however many attempts wrote one.
func (s *submission) collect(ctx context.Context) error {
	finished, err := s.store.finished(ctx, s.run)
	if err != nil {
		return err
	}
	finished = slices.DeleteFunc(finished, func(n int) bool { return n < 0 || n >= len(s.collected) || s.collected[n] })
	return forEach(ctx, len(finished), func(ctx context.Context, i int) error { return s.take(ctx, finished[i]) })
}

func (s *submission) take(ctx context.Context, n int) error {
	var r result
	err := s.store.read(ctx, resultKey(s.run, n), &r)
	if err == nil {
		err = s.store.download(ctx, s.request.Out, s.filesOf(n, r.Files))
	}
	// No retry would bring these back. Submitting again runs the instance anew.
	if errors.Is(err, errDamaged) || gcerrors.Code(err) == gcerrors.NotFound {
		r.Failure, err = "its result is damaged or missing in the store", nil
	}
	if err == nil {
		err = s.jobs.Finish(n, r.Failure, r.Took)
	}
	s.collected[n] = err == nil
	return err
}
