package pipeline

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/patchwinnow/winnow/internal/sys/version"
	"github.com/patchwinnow/winnow/verdict"
)

// Dispatch is Batch for instances that run on other machines. send must take
// each job to a Host, bring its files back to request.Out, and Finish it.
// The end of ctx ends the wait for another batch that is writing request.Out.
func Dispatch(ctx context.Context, request BatchRequest, send func(Jobs) error) (*verdict.Summary, error) {
	return runBatch(ctx, request, func(b *batch) error {
		if err := send(Jobs{b}); err != nil {
			return err
		}
		for n, result := range b.totals.results {
			if result.row.ID == "" {
				return fmt.Errorf("the job of %s was never finished", b.pools[n].id)
			}
		}
		return nil
	})
}

// Jobs are the instances of a batch, numbered from 0. Different ones may be handled at once.
type Jobs struct{ batch *batch }

type packedJob struct {
	Winnow string
	Job    job
}

// Len is the number of jobs.
func (js Jobs) Len() int { return len(js.batch.pools) }

// Instance is the id of job n's instance.
func (js Jobs) Instance(n int) string { return js.batch.pools[n].id }

// Pack returns job n for Host.Run. The same inputs give the same bytes on any machine.
func (js Jobs) Pack(n int) ([]byte, error) {
	j, err := js.batch.newJob(js.batch.pools[n])
	if err != nil {
		return nil, err
	}
	j.Options = j.Options.portable()
	return json.Marshal(packedJob{Winnow: version.String(), Job: *j})
}

// Files are the paths that job n writes and resumes from, relative to the batch's folder.
func (js Jobs) Files(n int) []string {
	files := []string{verdictsPath(js.Instance(n)), gradesPath(js.Instance(n))}
	if js.batch.Engine != "" {
		files = append(files, finishedPath(js.Instance(n)))
	}
	return files
}

// Finish picks job n's winner, or records its failure unless that is "".
func (js Jobs) Finish(n int, failure string, took time.Duration) error {
	j, err := js.batch.newJob(js.batch.pools[n])
	if err != nil {
		return err
	}
	var cause error
	if failure != "" {
		cause = errors.New(failure)
	}
	return js.batch.record(n, j, cause, took)
}

// portable leaves out the options that change no result.
func (o Options) portable() Options {
	o.Jobs, o.CacheDir, o.Resume = 0, "", false
	return o
}
