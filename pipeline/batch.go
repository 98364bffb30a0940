package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/patchwinnow/winnow/internal/envs"
	"github.com/patchwinnow/winnow/internal/swebench"
	"github.com/patchwinnow/winnow/verdict"
)

// BatchRequest is a whole benchmark: many instances, each with its pool. Its fields name files.
type BatchRequest struct {
	Instances   string   // SWE-bench instances
	Predictions []string // every record is a candidate
	Repros      []string // reproduction tests by instance
	Envs        string   // how to run the tests; not needed with NoTests
	Repos       string   // the folder of clones
	Out         string   // the batch's folder; what it already holds is resumed

	Strategy verdict.Strategy // "" is Consensus
	Grade    bool             // also run the benchmark's own tests on every candidate
	RunID    string           // names SWE-bench's report files; "" is "winnow"

	// Launcher is a shell command that runs {command} in an instance's container.
	Launcher string
	// Worker is that command's first words: a program that passes its last argument to RunJob.
	Worker []string

	Progress func(Progress)
	Options
}

// batch is a BatchRequest in progress.
type batch struct {
	BatchRequest
	input *batchInput
	envs  *envs.File
	slots *semaphore.Weighted

	mu      sync.Mutex // guards what follows, and Progress
	done    int
	picks   []spooled // the lines of all_preds.jsonl, by instance
	labels  []spooled
	reports map[string]*swebench.RunReport // by candidate id
}

// Batch validates every instance that has predictions and picks its winner. An
// instance that fails is listed in the summary; an error stops the whole batch.
func Batch(ctx context.Context, request BatchRequest) (*verdict.Summary, error) {
	started := time.Now()
	b := &batch{BatchRequest: request, envs: &envs.File{}, reports: map[string]*swebench.RunReport{}}
	if err := b.settle(); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(b.Out, ".lock"))
	if held, err := lock.TryLock(); err != nil || !held {
		return nil, cmp.Or(err, fmt.Errorf("another batch is writing %s", b.Out))
	}
	defer lock.Close()
	var err error
	if b.input, err = readBatchInput(&b.BatchRequest); err != nil {
		return nil, err
	}
	defer b.input.spool.Close()
	// From here on the old summary would describe files that are being replaced.
	if err := removeAll(b.Out, verdict.SummaryName, picksName, labelsName); err != nil {
		return nil, err
	}

	pools := b.input.pools
	summary := &verdict.Summary{
		FormatVersion: verdict.FormatVersion, Strategy: b.Strategy, Instances: make([]verdict.Instance, len(pools)),
		Unknown: b.input.unknown, Unreadable: b.input.unreadable,
	}
	b.picks, b.labels = make([]spooled, len(pools)), make([]spooled, len(pools))
	workers, inner := errgroup.WithContext(ctx)
	workers.SetLimit(b.Jobs)
	for i := 0; i < len(pools) && inner.Err() == nil; i++ {
		workers.Go(func() error { return b.instance(inner, i, &summary.Instances[i]) })
	}
	if err := cmp.Or(workers.Wait(), context.Cause(ctx)); err != nil {
		return nil, err
	}
	summary.Duration = rounded(time.Since(started).Seconds())
	return summary, b.writeTotals(summary)
}

func (b *batch) settle() (err error) {
	if _, err := b.Options.settle(); err != nil {
		return err
	}
	b.Strategy, b.RunID, b.slots = cmp.Or(b.Strategy, verdict.Consensus), cmp.Or(b.RunID, "winnow"), semaphore.NewWeighted(int64(b.Jobs))
	if _, err := new(verdict.File).Vote(b.Strategy); err != nil {
		return err
	}
	switch {
	case b.UntilDecided && b.Strategy != verdict.Ladder:
		return errors.New("--until-decided knows only when the ladder's winner is safe: add --strategy ladder")
	case b.Envs == "" && (!b.NoTests || b.Grade):
		return errors.New("--envs must say how to run the tests; only --no-tests without --grade does not need it")
	case b.Launcher != "" && len(b.Worker) == 0:
		return errors.New("a launcher needs a worker command")
	case b.Out == "":
		return errors.New("--out must name a folder")
	case b.Envs != "":
		if b.envs, err = envs.Read(b.Envs); err != nil {
			return err
		}
	}
	if info, err := os.Stat(b.Repos); b.Repos != "" && (err != nil || !info.IsDir()) {
		return fmt.Errorf("--repos: %s is not a folder", b.Repos)
	}
	if b.Out, err = filepath.Abs(b.Out); err != nil {
		return err
	}
	return os.MkdirAll(filepath.Join(b.Out, verdictsFolder), 0o777)
}

// instance runs one pool and fills in its row of the summary.
func (b *batch) instance(ctx context.Context, n int, row *verdict.Instance) error {
	started := time.Now()
	j, err := b.newJob(b.input.pools[n])
	if err != nil {
		return err
	}
	*row = verdict.Instance{ID: j.Instance.ID, Tier: verdict.TierNone, Funnel: verdict.Funnel{Candidates: len(j.Predictions)}}
	failure := b.runJob(ctx, j)
	if ctx.Err() != nil || errors.Is(failure, syscall.ENOSPC) {
		return cmp.Or(context.Cause(ctx), failure)
	}
	var file *verdict.File
	if failure == nil {
		row.Verdicts = j.verdictsPath()
		if file, failure = row.Read(b.Out); failure == nil {
			err = b.pick(n, j, file, row)
		}
	}
	if failure != nil {
		row.Error, row.Verdicts = failure.Error(), ""
	}
	if err == nil && b.Grade {
		err = b.reportGrades(n, j, file, row)
	}
	row.Duration = rounded(time.Since(started).Seconds())
	b.announce(row)
	return err
}

func (b *batch) runJob(ctx context.Context, j *job) (err error) {
	if j.Env.TestCmd == "" && (!b.NoTests || b.Grade && j.Env.GradeCmd == "") {
		return fmt.Errorf("%s has no test_cmd for the repository %s", b.Envs, j.Instance.Repo)
	}
	if j.Clone = j.Env.RepoDir; j.Clone == "" {
		if j.Clone, err = findClone(b.Repos, j.Instance.Repo); err != nil {
			return err
		}
	}
	if b.Launcher != "" {
		return b.launch(ctx, j)
	}
	return j.run(ctx, b.slots)
}

func findClone(repos, repo string) (string, error) {
	long, short := swebench.FileName(repo), swebench.FileName(filepath.Base(repo))
	for _, name := range []string{long, long + ".git", short, short + ".git"} {
		dir := filepath.Join(repos, name)
		// A plain folder would otherwise pass for whatever repository is around it.
		for _, mark := range []string{".git", "objects"} {
			if _, err := os.Stat(filepath.Join(dir, mark)); err == nil {
				return filepath.Abs(dir)
			}
		}
	}
	return "", fmt.Errorf("there is no clone of %s at %s or %s", repo, filepath.Join(repos, short), filepath.Join(repos, long))
}

func (b *batch) announce(row *verdict.Instance) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.done++
	message := "no winner"
	if row.Winner != nil {
		message = fmt.Sprintf("%s (%s)", *row.Winner, row.Tier)
	}
	if row.Error != "" {
		message += "; FAILED: " + row.Error
	}
	if b.Progress != nil {
		b.Progress(Progress{Done: b.done, Total: len(b.input.pools), Message: row.ID + ": " + message})
	}
}
