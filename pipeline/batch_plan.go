package pipeline

import (
	"cmp"
	"errors"

	"github.com/patchwinnow/winnow/internal/dataset/envs"
	"github.com/patchwinnow/winnow/internal/harness"
	"github.com/patchwinnow/winnow/internal/output/render"
)

// Planned is how a batch would treat one instance.
type Planned struct {
	ID           string  `json:"instance_id"`
	Image        string  `json:"image"`
	WorkDir      string  `json:"workdir"`
	Candidates   int     `json:"candidates"`
	GradeCommand string  `json:"grade_cmd"` // of an eval_script, the part that runs the tests
	LogParser    string  `json:"log_parser,omitempty"`
	Timeout      float64 `json:"timeout"` // seconds, for grading one patch
	Gradable     bool    `json:"gradable"`
	Reason       string  `json:"reason,omitempty"` // why not, and what to supply
}

// Plan reads a batch's inputs, and describes each instance of its shard. It needs no predictions, folder, clone or engine.
func Plan(request BatchRequest) (plans []Planned, err error) {
	b := &batch{BatchRequest: request, envs: &envs.File{}}
	b.Grade = true
	if len(b.Instances) == 0 {
		return nil, errors.New("--instances must name a file")
	}
	if b.Envs != "" {
		if b.envs, err = envs.Read(b.Envs); err != nil {
			return nil, err
		}
	}
	spool, err := newSpool("")
	if err != nil {
		return nil, err
	}
	defer spool.Close()
	b.input = newBatchInput(spool)
	if err := b.input.read(&b.BatchRequest); err != nil {
		return nil, err
	}
	b.warnOfUnusedTables()
	b.warn("predictions for instances that --instances lacks would be left out", b.input.unknown)
	b.warn("records would be left out", b.input.unreadable)
	for _, id := range b.input.ids {
		if !b.Shard.holds(id) {
			continue
		}
		j, err := b.newJob(b.input.byID[id])
		if err != nil {
			return nil, err
		}
		plans = append(plans, j.plan())
	}
	return plans, nil
}

func (j *job) plan() Planned {
	instance := &j.Instance
	p := Planned{ID: instance.ID, Image: instance.Image, WorkDir: cmp.Or(j.Env.RepoDir, instance.WorkDir), Candidates: len(j.Predictions)}
	// With no command of the user's, only an engine could grade, so the plan is for one.
	if p.GradeCommand = j.gradeCommand(); p.GradeCommand == "" {
		p.GradeCommand, p.LogParser, p.Reason = harness.TestCommand(instance.Spec()), instance.LogParser, instance.Ungradable()
	} else if len(instance.FailToPass) == 0 {
		p.Reason = errNoFailToPass.Error()
	}
	p.Timeout = cmp.Or(j.Env.Timeout, j.Options.Timeout.Seconds(), instance.TimeLimit().Seconds())
	p.Gradable = p.Reason == ""
	return p
}

func (b *batch) warnOfUnusedTables() {
	b.warn("tables of "+b.Envs+" match no instance", b.envs.Unused(b.input.subjects))
}

func (b *batch) warn(about string, items []string) {
	if len(items) > 0 && b.Progress != nil {
		b.Progress(Progress{Message: about + ": " + render.Some(items, 5), Warning: true})
	}
}
