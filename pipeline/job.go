package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/semaphore"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/code/testfiles"
	"github.com/patchwinnow/winnow/internal/dataset/envs"
	"github.com/patchwinnow/winnow/internal/dataset/predictions"
	"github.com/patchwinnow/winnow/internal/dataset/swebench"
	"github.com/patchwinnow/winnow/internal/judge"
	"github.com/patchwinnow/winnow/internal/shell/placeholder"
	"github.com/patchwinnow/winnow/sandbox"
)

// job is all that one instance's validation needs, in a form that can cross into a container.
type job struct {
	Instance    swebench.Instance
	Predictions []prediction
	Repros      []swebench.Repro
	Env         envs.Env
	Options     Options
	Clone, Out  string
	Grade       bool
	Engine      string
	Fault       string // why it cannot run on any machine
}

type prediction struct {
	Instance, ID, Model, Patch string
	Fault                      string // why it could not be read
}

func (b *batch) newJob(pool *pooled) (*job, error) {
	instances, err := unspool[swebench.Instance](b.input.spool, pool.instance)
	if err != nil {
		return nil, err
	}
	j := &job{Instance: instances[0], Options: b.Options, Grade: b.Grade, Engine: b.Engine}
	j.Env = b.envs.For(j.Instance.Repo, string(j.Instance.Version), j.Instance.ID)
	if j.Env.TestCmd == "" && j.Engine == "" && (!b.NoTests || b.Grade && j.Env.GradeCmd == "") {
		j.Fault = fmt.Sprintf("%s has no test_cmd for the repository %s", b.Envs, j.Instance.Repo)
	}
	if j.Predictions, err = unspool[prediction](b.input.spool, pool.predictions...); err != nil {
		return nil, err
	}
	for i := range j.Predictions {
		j.Predictions[i].ID = pool.candidates[i]
	}
	j.Repros, err = unspool[swebench.Repro](b.input.spool, pool.repros...)
	return j, err
}

func (j *job) placeholders() map[string][]string {
	values := map[string][]string{
		"instance_id": {j.Instance.ID}, "repo": {j.Instance.Repo}, "version": {string(j.Instance.Version)},
		"base_commit": {j.Instance.BaseCommit}, "image": {j.Instance.Image}, "clone": {j.Clone},
	}
	values["python"] = []string{cmp.Or(placeholder.FillText(j.Env.Python, values), j.Options.Python, "python3")}
	return values
}

func (j *job) run(ctx context.Context, slots *semaphore.Weighted) error {
	request := j.request()
	request.slots, request.asBuilt = slots, j.Env.RepoDir != ""
	v, err := NewValidator(ctx, request)
	if err != nil {
		return err
	}
	defer v.Close() // the next run sweeps what is left behind
	_, err = j.runWith(ctx, v)
	return err
}

// runWith validates and then grades. It reports whether another run would have nothing to add.
func (j *job) runWith(ctx context.Context, v *Validator) (whole bool, err error) {
	file, err := v.Validate(ctx, v.settings.pool())
	if err != nil {
		return false, err
	}
	if whole = file.Run.NoTests || isWhole(&file.Run) && !file.Run.BudgetTruncated; !j.Grade {
		return whole, nil
	}
	judged := map[string]string{}
	for _, c := range file.Candidates {
		if p := j.Predictions[c.Index]; p.Fault == "" && !p.isEmpty() {
			judged[p.Patch] = c.Diff
		}
	}
	graded, err := v.grade(ctx, &j.Instance, j.gradeCommand(), judged, filepath.Join(j.Out, gradesPath(j.Instance.ID)))
	return whole && graded, err
}

// gradeCommand is "" for the instance's own script, which runs only in its image.
func (j *job) gradeCommand() string {
	if j.Env.GradeCmd == "" && j.Engine != "" && j.Instance.EvalScript != "" {
		return ""
	}
	return j.fill(cmp.Or(j.Env.GradeCmd, j.Env.TestCmd))
}

func (j *job) fill(command string) string { return placeholder.Fill(command, j.placeholders()) }

// request is what selection may know. The instance's answers are not in it.
func (j *job) request() Request {
	request := Request{
		Repo: j.Clone, Base: j.Instance.BaseCommit, Instance: j.Instance.ID, Output: filepath.Join(j.Out, verdictsPath(j.Instance.ID)),
		TestCommand: j.fill(j.Env.TestCmd), SetupCommand: j.fill(j.Env.SetupCmd), Options: j.Options,
		manner: manner{workDir: j.Instance.WorkDir, preparers: 1, untrustedRepros: true, startOver: true},
	}
	request.Resume, request.Carry = true, slices.Concat(request.Carry, j.Env.Carry)
	request.Report, request.Timeout = cmp.Or(j.Env.Report, request.Report), cmp.Or(seconds(j.Env.Timeout), request.Timeout)
	request.Python = cmp.Or(placeholder.FillText(j.Env.Python, j.placeholders()), request.Python)
	for _, name := range slices.Sorted(maps.Keys(j.Env.Variables)) {
		request.variables = append(request.variables, name+"="+placeholder.FillText(j.Env.Variables[name], j.placeholders()))
	}
	for _, p := range j.Predictions {
		entry := candidates.NewEntry(p.ID, p.Patch)
		if p.Fault != "" {
			entry = candidates.UnreadableEntry(p.ID, errors.New(p.Fault))
		}
		request.Candidates = append(request.Candidates, entry)
	}
	var names predictions.Names
	seen := map[swebench.Repro]bool{}
	for _, repro := range j.Repros {
		name := cmp.Or(repro.Model, "repro")
		if repro.Model = ""; !seen[repro] && !request.NoTests {
			seen[repro] = true
			request.Reproductions = append(request.Reproductions, j.reproduction(names.Next(name), repro, &request))
		}
	}
	return request
}

// reproduction runs a test diff with the test command, and a script by itself.
// Agentless's scripts come as diffs that create one file.
func (j *job) reproduction(name string, repro swebench.Repro, request *Request) Reproduction {
	result := Reproduction{Name: name, Command: request.TestCommand, Supplied: suppliedBy(repro.TestPatch)}
	script := cmp.Or(repro.Path, "reproduce_bug.py")
	if repro.TestPatch == "" {
		result.Files = []sandbox.File{{Path: script, Content: []byte(repro.Script), Mode: 0o644}}
	} else if edits := candidates.Parse([]byte(repro.TestPatch)).Edits(); len(edits) == 1 && edits[0].Search == "" && !testfiles.NamedAsTest(edits[0].Path) {
		script = edits[0].Path
	} else {
		return result
	}
	values := j.placeholders()
	values["script"] = []string{script}
	result.Command = placeholder.Fill(cmp.Or(j.Env.ScriptCmd, "{python} {script}"), values)
	result.Markers = strings.Contains(repro.Script+repro.TestPatch, judge.Resolved)
	return result
}
