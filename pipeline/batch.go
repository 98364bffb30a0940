package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/patchwinnow/winnow/internal/dataset/envs"
	"github.com/patchwinnow/winnow/internal/judge"
	"github.com/patchwinnow/winnow/verdict"
)

// BatchRequest is a whole benchmark: many instances, each with its pool. Its fields name files.
type BatchRequest struct {
	Instances   []string // files or folders of SWE-bench instances
	InstanceIDs []string // only these instances; none means all
	Predictions []string // files or folders of runs, or "gold"; every record is a candidate
	Repros      []string // reproduction tests by instance
	Envs        string   // how to run the tests; not needed with NoTests
	Repos       string   // the folder of clones
	Out         string   // the batch's folder; what it already holds is resumed

	Strategy verdict.Strategy // "" is Consensus
	Grade    bool             // also run the benchmark's own tests on every candidate
	RunID    string           // names SWE-bench's report files; "" is "winnow"

	// Engine, docker or podman, runs each instance in its own image. Envs and Repos are then not needed.
	Engine string
	// ImageDisk bounds the bytes of the images that are pulled for that. With 0 they all stay.
	ImageDisk int64

	// Launcher is a shell command that runs {command} in an instance's container.
	Launcher string
	// Worker is that command's first words: a program that passes its last argument to RunJob.
	Worker []string

	Shard Shard // the part to run here; the zero value is all of it

	Progress func(Progress)
	Options
}

// batch is a BatchRequest in progress.
type batch struct {
	BatchRequest
	envs   *envs.File
	host   *Host
	input  *batchInput
	pools  []*pooled // those of this shard
	totals *totals

	mu   sync.Mutex // guards done, and Progress
	done int
}

// Batch validates every instance that has predictions and picks its winner. An
// instance that fails is listed in the summary; an error stops the whole batch.
func Batch(ctx context.Context, request BatchRequest) (*verdict.Summary, error) {
	return runBatch(ctx, request, func(b *batch) error {
		if b.Engine != "" {
			if _, err := b.host.engineNamed(ctx, b.Engine); err != nil {
				return err
			}
		} else {
			b.dirtyCounts = &dirtyCounts{}
		}
		workers, inner := errgroup.WithContext(ctx)
		workers.SetLimit(b.Jobs)
		for n := 0; n < len(b.pools) && inner.Err() == nil; n++ {
			workers.Go(func() error { return b.runHere(inner, n) })
		}
		return cmp.Or(workers.Wait(), context.Cause(ctx))
	})
}

// runBatch does what comes before and after the instances, each of which runAll must record.
func runBatch(ctx context.Context, request BatchRequest, runAll func(*batch) error) (*verdict.Summary, error) {
	started := time.Now()
	b := &batch{BatchRequest: request, envs: &envs.File{}}
	if err := b.settle(); err != nil {
		return nil, err
	}
	folder, err := openFolder(ctx, b.Out, b.Progress)
	if err != nil {
		return nil, err
	}
	defer folder.close()
	if err := b.Shard.checkFolder(b.Out); err != nil {
		return nil, err
	}
	if b.input, err = readBatchInput(&b.BatchRequest, folder.spool); err != nil {
		return nil, err
	}
	b.warnOfUnusedTables()
	b.pools = filter(b.input.pools, func(p *pooled) bool { return b.Shard.holds(p.id) })
	b.totals = &totals{folder: folder, scope: scope{RunID: b.RunID, Grade: b.Grade, Instances: b.input.ids}, results: make([]instanceResult, len(b.pools))}
	if err := b.takeFolder(); err != nil {
		return nil, err
	}
	if err := runAll(b); err != nil {
		return nil, err
	}
	if err := b.writeShard(); err != nil {
		return nil, err
	}
	return b.totals.write(verdict.Summary{
		Strategy: b.Strategy, Shard: b.Shard.String(), Unknown: b.input.unknown, Unreadable: b.input.unreadable,
		Duration: judge.Rounded(time.Since(started).Seconds()),
	})
}

func (b *batch) settle() (err error) {
	if _, err := b.Options.settle(); err != nil {
		return err
	}
	b.Strategy, b.RunID = cmp.Or(b.Strategy, verdict.Consensus), cmp.Or(b.RunID, "winnow")
	if b.Fast {
		b.ConfirmBy = b.Strategy
	}
	if _, err := new(verdict.File).Vote(b.Strategy); err != nil {
		return err
	}
	switch {
	case b.UntilDecided && b.Strategy != verdict.Ladder:
		return errors.New("--until-decided knows only when the ladder's winner is safe: add --strategy ladder")
	case b.Envs == "" && b.Engine == "" && (!b.NoTests || b.Grade):
		return errors.New("--envs must say how to run the tests; only --engine, or --no-tests without --grade, does not need it")
	case b.ImageDisk != 0 && b.Engine == "":
		return errors.New("--image-disk needs --engine")
	case b.Shard != Shard{} && !b.Shard.valid():
		return fmt.Errorf("there is no shard %d of %d: they count from 0", b.Shard.Index, b.Shard.Count)
	case len(b.Instances) == 0:
		return errors.New("--instances must name a file")
	case b.Out == "":
		return errors.New("--out must name a folder")
	case b.Envs != "":
		if b.envs, err = readEnvs(b.Envs, b.Options); err != nil {
			return err
		}
	}
	if b.host, err = NewHost(HostOptions{
		Repos: b.Repos, Jobs: b.Jobs, CacheDir: b.CacheDir, Launcher: b.Launcher, Worker: b.Worker, Engine: b.Engine, ImageDisk: b.ImageDisk,
	}); err != nil {
		return err
	}
	b.Out, err = filepath.Abs(b.Out)
	return err
}

// readEnvs lets --timeout and --report outrank the file's [default], though not what it says of one repository or instance.
func readEnvs(path string, flags Options) (*envs.File, error) {
	file, err := envs.Read(path)
	if err != nil {
		return nil, err
	}
	d := &file.Default
	d.Timeout = cmp.Or(flags.Timeout.Seconds(), d.Timeout)
	if flags.Report != "auto" {
		d.Report = cmp.Or(flags.Report, d.Report)
	}
	return file, nil
}

func (b *batch) runHere(ctx context.Context, n int) error {
	started := time.Now()
	j, err := b.newJob(b.pools[n])
	if err != nil {
		return err
	}
	failure := b.host.run(ctx, j, b.Out)
	if ctx.Err() != nil || isDiskFull(failure) {
		return cmp.Or(context.Cause(ctx), failure)
	}
	return b.record(n, j, failure, time.Since(started))
}

// record works out an instance's result from the files that its job left.
func (b *batch) record(n int, j *job, failure error, took time.Duration) (err error) {
	result := &b.totals.results[n]
	row := &result.row
	*row = verdict.Instance{
		ID: j.Instance.ID, Tier: verdict.TierNone, Funnel: verdict.Funnel{Candidates: len(j.Predictions)}, Duration: judge.Rounded(took.Seconds()),
	}
	var file *verdict.File
	if failure == nil {
		row.Verdicts = verdictsPath(row.ID)
		if file, failure = row.Read(b.Out); failure == nil {
			err = b.pick(j, file, result)
		}
	}
	if failure != nil {
		row.Error, row.Verdicts, file = failure.Error(), "", nil
	}
	if err == nil && b.Grade {
		err = b.reportGrades(j, file, result)
	}
	b.announce(row)
	return err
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
		b.Progress(Progress{Done: b.done, Total: len(b.pools), Message: row.ID + ": " + message})
	}
}
