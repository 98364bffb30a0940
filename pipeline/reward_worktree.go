package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/code/changes"
	"github.com/patchwinnow/winnow/internal/sys/git"
)

// RewardWorkTree is Reward for what the repository's working tree has changed since the task's base. The tree is only read.
func (r *Rewarder) RewardWorkTree(ctx context.Context, rollout Rollout) (Reward, error) {
	if r.options.Engine != "" {
		return Reward{}, errors.New("with --engine the repository is the image's, so pass the candidate with --patch")
	} else if r.options.Repos != "" && cmp.Or(rollout.Repo, r.options.Repo) == "" { // a fresh clone holds the real fix
		return Reward{}, errors.New("pass the candidate with --patch, or name its working tree with --repo")
	}
	return answered(ctx, rollout.Task, func() (Reward, error) {
		j, err := r.job(rollout)
		if err != nil {
			return Reward{}, err
		}
		j.Named = true // its edits are the candidate's, and no part of the base
		if _, err := git.Open(ctx, j.Clone); isSpoilt(err) {
			return blankReward(&j.Instance).as(RewardFailed, "its repository is gone or spoilt: "+err.Error()), nil
		}
		reward, err := r.rewardWorkTree(ctx, j, false)
		if err != nil || reward.Status == RewardUnjudged { // the agent's ignored files may be what spoils the controls
			if bare, err := r.rewardWorkTree(ctx, j, true); err == nil && bare.Status != RewardUnjudged {
				return bare, nil
			}
		}
		return reward, err
	})
}

// isSpoilt tells what an agent can do to .git from a folder that is missing, or that git distrusts for its owner.
func isSpoilt(err error) bool {
	failure, refused := errors.AsType[*git.Error](err)
	return errors.Is(err, git.ErrNoRepository) || refused && !strings.Contains(failure.Stderr, "safe.directory")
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
	if len(change.Files) == 0 && len(change.Gaps) > 0 && change.Gaps[0].Reason != "no_change" {
		return "", fmt.Errorf("%s: %s", change.Gaps[0].Path, change.Gaps[0].Message)
	}
	return change.Diff(), change.Err()
}
