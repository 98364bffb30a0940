package pipeline

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/patchwinnow/winnow/internal/dataset/swebench"
	"github.com/patchwinnow/winnow/internal/engine"
	"github.com/patchwinnow/winnow/internal/sys/version"
)

// HostOptions are the settings of a BatchRequest that belong to one machine.
type HostOptions struct {
	Repos    string
	Jobs     int
	CacheDir string
	Launcher string
	Worker   []string
	// Engine runs the jobs that ask for one; "" is the one that each names.
	Engine    string
	ImageDisk int64
}

// Host runs a batch's instances on this machine. Concurrent runs share its jobs.
type Host struct {
	options HostOptions
	slots   *semaphore.Weighted

	opening sync.Mutex
	engines map[string]*engine.Engine
}

// NewHost checks the options.
func NewHost(o HostOptions) (*Host, error) {
	settled := Options{Jobs: o.Jobs}
	if _, err := settled.settle(); err != nil {
		return nil, err
	}
	if o.Launcher != "" && len(o.Worker) == 0 {
		return nil, errors.New("a launcher needs a worker command")
	}
	if o.Engine != "" && o.Launcher != "" {
		return nil, errors.New("--engine starts the containers itself, so it cannot go with --launcher")
	} else if err := engine.CheckName(o.Engine); err != nil && o.Engine != "" {
		return nil, err
	} else if o.ImageDisk < 0 {
		return nil, errors.New("--image-disk cannot be negative")
	}
	if info, err := os.Stat(o.Repos); o.Repos != "" && (err != nil || !info.IsDir()) {
		return nil, fmt.Errorf("--repos: %s is not a folder", o.Repos)
	}
	o.Jobs = settled.Jobs
	return &Host{options: o, slots: semaphore.NewWeighted(int64(o.Jobs)), engines: map[string]*engine.Engine{}}, nil
}

// Run runs what Jobs.Pack made. It resumes from the job's files in dir, and leaves them there.
// A failure is the instance's own, such as a set-up command that fails. An error is this
// machine's, such as a full disk, so the job is worth running again.
func (h *Host) Run(ctx context.Context, packed []byte, dir string) (failure string, err error) {
	var p packedJob
	if err := json.Unmarshal(packed, &p); err != nil {
		return "", fmt.Errorf("not a job: %w", err)
	}
	// Another version might drop an option that it does not know.
	if p.Winnow != version.String() {
		return "", fmt.Errorf("the job is from winnow %s, but this is %s", p.Winnow, version.String())
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Join(dir, verdictsFolder), 0o777); err != nil {
		return "", err
	}
	if err = h.run(ctx, &p.Job, dir); err == nil || ctx.Err() != nil || isMachineFault(err) {
		return "", cmp.Or(context.Cause(ctx), err)
	}
	return err.Error(), nil
}

func (h *Host) run(ctx context.Context, j *job, out string) error {
	if j.Fault != "" {
		return errors.New(j.Fault)
	}
	j.Out = out
	switch err := h.adopt(j); {
	case err != nil:
		return err
	case j.Engine != "":
		return h.runInImage(ctx, j)
	case h.options.Launcher != "":
		return h.launch(ctx, j)
	}
	return j.run(ctx, h.slots)
}

// adopt fills in what a job takes from this machine.
func (h *Host) adopt(j *job) (err error) {
	j.Options.Jobs, j.Options.CacheDir = h.options.Jobs, h.options.CacheDir
	if j.Clone = j.Env.RepoDir; j.Engine != "" {
		j.Clone = cmp.Or(j.Clone, j.Instance.WorkDir)
	} else if j.Clone == "" {
		j.Clone, err = findClone(h.options.Repos, j.Instance.Repo)
	}
	return err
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
