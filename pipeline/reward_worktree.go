package pipeline

import (
	"context"
	"errors"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/code/changes"
)

// RewardWorkTree is Reward for what the repository's working tree has changed since the task's base. The tree is only read.
func (r *Rewarder) RewardWorkTree(ctx context.Context, rollout Rollout) (Reward, error) {
	if r.options.Engine != "" {
		return Reward{}, errors.New("with --engine the repository is the image's, so pass the candidate with --patch")
	}
	return answered(ctx, rollout.Task, func() (Reward, error) {
		j, err := r.job(rollout)
		if err != nil {
			return Reward{}, err
		}
		j.Named = true // its edits are the candidate's, and no part of the base
		reward, err := r.rewardWorkTree(ctx, j, false)
		if err != nil || reward.Status == RewardUnjudged { // the agent's ignored files may be what spoils the controls
			if bare, err := r.rewardWorkTree(ctx, j, true); err == nil && bare.Status != RewardUnjudged {
				return bare, nil
			}
		}
		return reward, err
	})
}

// rewardWorkTree shows the tests the tree's ignored files, which they may need, unless those could judge or it is bare.
func (r *Rewarder) rewardWorkTree(ctx context.Context, j rewardJob, bare bool) (Reward, error) {
	v, err := r.open(ctx, j)
	if err != nil {
		return Reward{}, err
	}
	defer v.Close() // the next run sweeps what is left behind
	v.executor.(*sandboxes).options.Hide = func(name string) bool { return bare || v.subject.guard.Judges(name) }
	diff, err := v.workTreeDiff(ctx)
	if isMachineFault(err) {
		return Reward{}, err
	} else if err != nil { // the base could be read, so the fault is in what the agent left
		return v.reward(ctx, candidates.UnreadableEntry("", err).Parse())
	}
	return v.reward(ctx, candidates.Parse([]byte(diff)))
}

func (v *verifier) workTreeDiff(ctx context.Context) (string, error) {
	set, err := changes.Open(ctx, changes.Request{Repo: v.subject.repo.Root, Since: v.subject.revision.Commit, SkipInstalled: true})
	if err != nil {
		return "", err
	}
	defer set.Close()
	change, err := set.Change(0)
	if err != nil {
		return "", err
	}
	return change.Diff(), change.Err()
}
