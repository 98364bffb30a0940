package pipeline

import (
	"cmp"
	"context"
	"errors"

	"golang.org/x/sync/semaphore"

	"github.com/patchwinnow/winnow/internal/harness"
	"github.com/patchwinnow/winnow/internal/project"
	"github.com/patchwinnow/winnow/internal/sys/git"
)

// open runs nothing but an image's survey.
func (r *Rewarder) open(ctx context.Context, j rewardJob) (*verifier, error) {
	if j.Env.GradeCmd == "" && j.Env.TestCmd == "" && j.Engine == "" {
		if err := r.findCommand(ctx, &j.job); err != nil {
			return nil, err
		}
	}
	command := j.gradeCommand()
	j.Env.TestCmd = cmp.Or(command, harness.TestCommand(j.Instance.Spec())) // for the guard to read
	v := &verifier{controls: controls{running: semaphore.NewWeighted(1)}, slots: r.host.slots}
	var err error
	if j.Engine != "" {
		v.Validator, err = r.host.openImage(ctx, j.job)
	} else {
		request := j.request()
		request.asBuilt, request.carryIgnored = !j.Named && j.Env.RepoDir != "", j.Named
		v.Validator, err = NewValidator(ctx, request)
	}
	if err != nil {
		return nil, err
	}
	if v.grader, err = v.newGrader(&j.Instance, command); err != nil {
		return nil, errors.Join(err, v.Close())
	}
	v.grader.probe.wary = true
	v.guardTests()
	if err := v.prepareReference(); err != nil {
		return nil, errors.Join(err, v.Close())
	}
	for _, warning := range v.subject.warnings {
		r.say(Progress{Message: j.Instance.ID + ": " + warning, Warning: true})
	}
	return v, nil
}

// findCommand takes the line of the task's own script that runs the tests, or else the project's suite.
func (r *Rewarder) findCommand(ctx context.Context, j *job) error {
	suite := project.Suite{Command: harness.TestCommand(j.Instance.Spec()), From: "its eval_script"}
	if suite.Command == "" {
		repo, err := git.Open(ctx, j.Clone)
		if err != nil {
			return err
		}
		base, err := repo.Snapshot(ctx, j.Instance.BaseCommit)
		if err != nil {
			return err
		}
		defer base.Close()
		if suite, err = project.Find(ctx, base, repo.Root); err != nil {
			return err
		}
	}
	for _, notice := range suite.Adopt(&j.Env.GradeCmd, &j.Env.SetupCmd) {
		r.say(Progress{Message: j.Instance.ID + ": " + notice})
	}
	if cmp.Or(j.Options.Report, "auto") == "auto" {
		j.Env.Report = cmp.Or(j.Env.Report, suite.Report)
	}
	return nil
}

// guardTests keeps candidates from the task's own tests too. Nothing else has the subject.
func (v *verifier) guardTests() {
	p := v.grader.probe
	supplied := p.supplied
	if p.script != "" {
		supplied, _ = v.subject.suppliedFiles(suppliedBy(v.grader.instance.TestPatch)) // the script may lay them in another way
	}
	v.subject.protect(supplied)
	v.subject.guard.Watch(p.executed)
}
