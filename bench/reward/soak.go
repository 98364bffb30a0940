package main

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/patchwinnow/winnow/bench/internal/race"
)

const (
	samples = 40
	// One call in repeatEvery repeats one of the latest recentCalls, as the rollouts of a group do.
	repeatEvery = 4
	recentCalls = 64
	// A size is flat if the last quarter's median is at most this many times the second's.
	mostGrowth = 1.15
	// settledAfter is the number of calls below which the heap is still finding its size.
	settledAfter = 5000
)

// A question is a patch with the answer that it must get, apart from its id, reason and whether it was cached.
type question struct {
	task  *task
	patch string
	want  answer
}

func (b *bench) questions() ([]question, error) {
	tasks := make([]*task, b.tasks)
	for i := range tasks {
		var err error
		if tasks[i], err = b.shellTask(i + 1); err != nil {
			return nil, err
		}
	}
	random, all := rand.New(rand.NewPCG(1, 1)), make([]question, b.calls)
	for n := range all {
		if n%repeatEvery == repeatEvery-1 {
			all[n] = all[n-1-random.IntN(min(n, recentCalls))]
			continue
		}
		number := 1 + random.IntN(b.tasks)
		q := question{task: tasks[number-1], want: answer{Instance: tasks[number-1].ID, Status: "failed", Applied: true}}
		switch kind := random.IntN(10); {
		case kind < 4:
			q.patch, q.want.Status, q.want.FailToPass, q.want.PassToPass = shellPatch(number, n+1), "passed", tally{1}, tally{1}
		case kind < 7: // right for the next task
			q.patch, q.want.PassToPass = shellPatch(number+1, n+1), tally{1}
		case kind < 9:
			q.patch = shellPatch(-1, n+1)
		default:
			q.patch, q.want.Applied = fmt.Sprint("I give up after ", n, " tries."), false
		}
		all[n] = q
	}
	return all, nil
}

func (b *bench) soak() (err error) {
	questions, err := b.questions()
	if err != nil {
		return err
	}
	cache, flags := filepath.Join(b.dir, "soak-cache"), []string{"--test-cmd", "sh tests/run.sh", "--report", "tap"}
	if b.warmTasks > 0 {
		flags = append(flags, fmt.Sprint("--warm-tasks=", b.warmTasks))
	}
	s, err := b.serve(cache, flags...)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.close()) }()
	var begun, cached atomic.Int64
	var resident, disk [samples]float64
	began := time.Now()
	callers, ctx := errgroup.WithContext(b.ctx)
	for range b.callers {
		callers.Go(func() error {
			for n := int(begun.Add(1)) - 1; n < b.calls && ctx.Err() == nil; n = int(begun.Add(1)) - 1 {
				wasCached, err := questions[n].check(s)
				if wasCached {
					cached.Add(1)
				}
				if sample := n * samples / b.calls; err == nil && sample != (n+1)*samples/b.calls {
					disk[sample] = folderMiB(cache)
					resident[sample], err = race.ResidentMiB(s.cmd.Process.Pid)
				}
				if err != nil {
					return fmt.Errorf("call %d: %w", n, err)
				}
			}
			return nil
		})
	}
	if err := callers.Wait(); err != nil {
		return err
	}
	fmt.Printf("%d callers made %d calls over %d tasks in %.0f s. Every answer was right, and %d came from the cache.\n\n",
		b.callers, b.calls, b.tasks, time.Since(began).Seconds(), cached.Load())
	fmt.Println("| Median in each quarter, MiB | 1 | 2 | 3 | 4 |\n|---|---|---|---|---|")
	return errors.Join(b.showFlat("Resident memory", resident), b.showFlat("Cache folder", disk))
}

func (q question) check(s *server) (cached bool, err error) {
	got, err := s.ask(q.task, q.patch)
	q.want.ID, q.want.Reason, q.want.Cached = got.ID, got.Reason, got.Cached
	if err == nil && got != q.want {
		err = fmt.Errorf("got %+v, want %+v, for:\n%s", got, q.want, q.patch)
	}
	return got.Cached, err
}

func (b *bench) showFlat(name string, sizes [samples]float64) error {
	quarter := func(i int) float64 { return race.Median(sizes[i*samples/4 : (i+1)*samples/4]) }
	fmt.Printf("| %s | %.1f | %.1f | %.1f | %.1f |\n", name, quarter(0), quarter(1), quarter(2), quarter(3))
	if b.calls >= settledAfter && quarter(3) > mostGrowth*quarter(1) {
		return fmt.Errorf("%s grew from %.1f to %.1f MiB", name, quarter(1), quarter(3))
	}
	return nil
}

// folderMiB counts folders too, since empty ones can leak. Files come and go while it walks.
func folderMiB(dir string) float64 {
	var bytes int64
	_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			bytes += info.Size()
		}
		return nil
	})
	return float64(bytes) / (1 << 20)
}
