package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"path/filepath"
	"time"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/dataset/envs"
	"github.com/patchwinnow/winnow/internal/dataset/swebench"
	"github.com/patchwinnow/winnow/internal/judge"
	"github.com/patchwinnow/winnow/internal/sys/textio"
)

// A Task is one instance of any benchmark that a batch reads.
type Task struct{ instance swebench.Instance }

// ID is its instance_id.
func (t *Task) ID() string { return t.instance.ID }

// ParseTask reads one row of JSON.
func ParseTask(row []byte) (*Task, error) {
	instance, err := swebench.DecodeInstance(textio.Record{JSON: row})
	if err != nil {
		return nil, err
	}
	return &Task{instance}, nil
}

// ReadTasks streams the tasks of a file, or of a folder of shards. An error ends them.
func ReadTasks(path string) iter.Seq2[*Task, error] {
	return func(yield func(*Task, error) bool) {
		enough := errors.New("the caller has enough")
		files, err := expand([]string{path}, swebench.Files)
		if err == nil {
			err = eachInstance(files, func(instance swebench.Instance) error {
				if !yield(&Task{instance}, nil) {
					return enough
				}
				return nil
			})
		}
		if err != nil && !errors.Is(err, enough) {
			yield(nil, err)
		}
	}
}

// RewardStatus is one of the three answers.
type RewardStatus string

const (
	// RewardPassed means that every listed test holds.
	RewardPassed RewardStatus = "passed"
	// RewardFailed means that the patch is to blame.
	RewardFailed RewardStatus = "failed"
	// RewardUnjudged means that the task or the machine is.
	RewardUnjudged RewardStatus = "unjudged"
)

// Reward is the answer for one patch, with the parts from which rewards are shaped.
type Reward struct {
	Instance string       `json:"instance_id"`
	Status   RewardStatus `json:"status"`
	Reward   *int         `json:"reward"` // 1, 0, or nil if it is unjudged
	Reason   string       `json:"reason"`

	Applied    bool      `json:"applied"`
	Compiled   bool      `json:"compiled"` // its files parse, and the listed tests were built and loaded
	FailToPass TestShare `json:"fail_to_pass"`
	PassToPass TestShare `json:"pass_to_pass"`
	SetAside   []Unused  `json:"set_aside"`

	Cached  bool    `json:"cached"` // an equal patch had been run
	Seconds float64 `json:"seconds"`

	expires time.Time // of a failure that may have been the machine's
}

// TestShare is how much of one list of tests holds.
type TestShare struct {
	Passed  int      `json:"passed"`
	Total   int      `json:"total"`
	Share   float64  `json:"share"`
	Failing []string `json:"failing"` // the first few
}

// Unused is an edit that was set aside.
type Unused struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

func (r Reward) as(status RewardStatus, reason string) Reward {
	r.Status, r.Reason = status, reason
	r.Reward = map[RewardStatus]*int{RewardPassed: new(1), RewardFailed: new(0)}[status]
	return r
}

// RewardOptions say where and how tasks run. The first five mean what they do in a BatchRequest.
type RewardOptions struct {
	Repos, Envs, Engine string
	ImageDisk           int64
	Options             // of which those for commands, sandboxes and the guard count

	Repo         string // the clone for every task, in place of Repos
	TestCommand  string // in place of those in Envs
	SetupCommand string // likewise
	// WarmTasks is how many tasks keep their sandboxes and results at once; 0 is DefaultWarmTasks.
	WarmTasks int
	// Progress, if set, is told of each command that winnow chose and of each warning, from any goroutine.
	Progress func(Progress)
}

// DefaultWarmTasks is more than the tasks that a trainer's step usually has running on one machine.
const DefaultWarmTasks = 32

// A Rollout is one patch for a task.
type Rollout struct {
	Task  *Task
	Patch string // in any notation
	// Repo and TestCommand, if set, stand for those of the RewardOptions.
	Repo, TestCommand string
}

// Rewarder scores patches for training. It is safe for concurrent use, and its calls share its jobs.
type Rewarder struct {
	options RewardOptions
	envs    *envs.File
	host    *Host
	warm    *warmTasks
}

// NewRewarder checks the options. The caller closes it.
func NewRewarder(o RewardOptions) (r *Rewarder, err error) {
	r = &Rewarder{options: o, envs: &envs.File{}}
	if _, err := o.settle(); err != nil {
		return nil, err
	} else if o.WarmTasks < 0 {
		return nil, errors.New("--warm-tasks cannot be negative")
	}
	if o.Envs != "" {
		if r.envs, err = readEnvs(o.Envs, o.Options); err != nil {
			return nil, err
		}
	}
	r.warm = newWarmTasks(cmp.Or(o.WarmTasks, DefaultWarmTasks), o.CacheDir)
	r.host, err = NewHost(HostOptions{Repos: o.Repos, Jobs: o.Jobs, CacheDir: o.CacheDir, Engine: o.Engine, ImageDisk: o.ImageDisk})
	return r, err
}

// Jobs is how many commands run at once.
func (r *Rewarder) Jobs() int { return r.host.options.Jobs }

// Close frees the sandboxes. No call may be running.
func (r *Rewarder) Close() error { return r.warm.close() }

// Reward scores a patch. A fault of the task or the machine is an answer; an error is only the end of ctx.
func (r *Rewarder) Reward(ctx context.Context, rollout Rollout) (Reward, error) {
	return answered(ctx, rollout.Task, func() (reward Reward, err error) {
		err = r.withVerifier(ctx, rollout, func(v *verifier) (err error) {
			reward, err = v.reward(ctx, candidates.Parse([]byte(rollout.Patch)))
			return err
		})
		return reward, err
	})
}

// answered makes a whole answer of what scoring gives.
func answered(ctx context.Context, task *Task, score func() (Reward, error)) (Reward, error) {
	began := time.Now()
	reward, err := score()
	if ctx.Err() != nil {
		return Reward{}, context.Cause(ctx)
	} else if err != nil {
		reward = blankReward(&task.instance).as(RewardUnjudged, err.Error())
	}
	reward.Seconds = judge.Rounded(time.Since(began).Seconds())
	return reward, nil
}

func (r *Rewarder) withVerifier(ctx context.Context, rollout Rollout, use func(*verifier) error) error {
	j, err := r.job(rollout)
	if err != nil {
		return err
	}
	return r.warm.with(ctx, digest(j), func() (*verifier, error) { return r.open(ctx, j) }, use)
}

// rewardJob is a job that only grades.
type rewardJob struct {
	job
	Named bool // its clone was named by itself, so it is where the task was built
}

func (r *Rewarder) job(rollout Rollout) (j rewardJob, err error) {
	instance := rollout.Task.instance
	j.job = job{Instance: instance, Options: r.options.Options, Engine: r.options.Engine}
	j.Options.NoTests, j.Options.UntilDecided = true, false // it selects nothing
	j.Env = r.envs.For(instance.Repo, string(instance.Version), instance.ID)
	j.Env.GradeCmd = cmp.Or(rollout.TestCommand, r.options.TestCommand, j.Env.GradeCmd)
	j.Env.SetupCmd = cmp.Or(r.options.SetupCommand, j.Env.SetupCmd)
	repo := cmp.Or(rollout.Repo, r.options.Repo)
	if j.Named = j.Engine == "" && (repo != "" || j.Env.RepoDir == "" && r.options.Repos == ""); j.Named {
		if repo, err = filepath.Abs(repo); err != nil {
			return j, fmt.Errorf("--repo: %w", err)
		}
	}
	j.Env.RepoDir = cmp.Or(repo, j.Env.RepoDir)
	return j, r.host.adopt(&j.job)
}

func (r *Rewarder) say(p Progress) {
	if r.options.Progress != nil {
		r.options.Progress(p)
	}
}
