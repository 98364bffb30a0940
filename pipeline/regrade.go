package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/patchwinnow/winnow/internal/dataset/logs"
	"github.com/patchwinnow/winnow/internal/dataset/swebench"
	"github.com/patchwinnow/winnow/internal/harness"
	"github.com/patchwinnow/winnow/internal/output/outputs"
	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/internal/sys/atomicfile"
	"github.com/patchwinnow/winnow/internal/sys/textio"
)

// RegradeRequest grades the logs that SWE-bench's harness left.
type RegradeRequest struct {
	Instances []string // files, or folders of them
	Logs      []string // folders with RUN/MODEL/INSTANCE/test_output.txt at any depth
	Out       string
}

// Label is the grade of one log folder.
type Label struct {
	Instance string   `json:"instance_id"`
	Model    string   `json:"model_name_or_path"` // as its folder is named
	RunID    string   `json:"run_id"`
	Resolved *bool    `json:"resolved"`         // nil if no label can be given
	Reason   string   `json:"reason,omitempty"` // why no test was counted
	Doubts   []string `json:"doubts,omitempty"` // how the harness may have been fooled
	Log      string   `json:"log"`
}

// Regraded is what Regrade found.
type Regraded struct {
	Labels   []Label  `json:"labels"`
	Ungraded []Label  `json:"ungraded"`
	Unknown  []string `json:"unknown_instances"` // have logs, and are not among the instances
}

// regrading is one log folder on its way to a label.
type regrading struct {
	logs.Folder
	id       string
	spec     harness.Spec
	outcome  harness.Outcome
	labelled bool
}

func (g *regrading) reportPath() string { return logPath(g.Run, g.Model, g.id, reportName) }

// Regrade writes labels.jsonl, each report.json and each run's totals. It runs nothing, and leaves the logs as they are.
func Regrade(ctx context.Context, request RegradeRequest) (*Regraded, error) {
	if request.Out == "" {
		return nil, errors.New("--out must name a folder")
	}
	all, ids, unknown, err := request.read()
	if err != nil {
		return nil, err
	}
	if err := request.checkOut(all); err != nil {
		return nil, err
	}
	workers, inner := errgroup.WithContext(ctx)
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for n := 0; n < len(all) && inner.Err() == nil; n++ {
		workers.Go(func() error { return all[n].grade(request.Out) })
	}
	if err := cmp.Or(workers.Wait(), context.Cause(ctx)); err != nil {
		return nil, err
	}
	result := &Regraded{Labels: []Label{}, Ungraded: []Label{}, Unknown: unknown}
	totals := map[string]*harness.Totals{}
	for _, g := range all {
		name := modelReportPath(g.Run, g.Model)
		totals[name] = cmp.Or(totals[name], &harness.Totals{})
		outcome := g.outcome
		outcome.Reason = "" // the harness's totals name only symptoms
		totals[name].Add(g.id, outcome)
		if label := g.label(); g.labelled {
			result.Labels = append(result.Labels, label)
		} else {
			result.Ungraded = append(result.Ungraded, label)
		}
	}
	for name, run := range totals {
		if err := writeJSON(filepath.Join(request.Out, name), run.Document(ids)); err != nil {
			return nil, err
		}
	}
	return result, atomicfile.Create(filepath.Join(request.Out, labelsName), func(w io.Writer) error { return textio.WriteLines(w, result.Labels) })
}

// read pairs the log folders with their instances. ids are those of all instances.
func (r *RegradeRequest) read() (all []*regrading, ids, unknown []string, err error) {
	folders, err := logs.Find(r.Logs)
	if err != nil {
		return nil, nil, nil, err
	}
	waiting := map[string][]logs.Folder{}
	for _, folder := range folders {
		waiting[folder.Instance] = append(waiting[folder.Instance], folder)
	}
	if r.Instances, err = expand(r.Instances, swebench.Files); err != nil {
		return nil, nil, nil, err
	}
	err = eachInstance(r.Instances, func(instance swebench.Instance) error {
		name := swebench.FileName(instance.ID)
		instance.EvalScript = "" // the largest part, and it has run
		for _, folder := range waiting[name] {
			all = append(all, &regrading{Folder: folder, id: instance.ID, spec: instance.Spec()})
		}
		delete(waiting, name)
		ids = append(ids, instance.ID)
		return nil
	})
	unknown = append([]string{}, slices.Sorted(maps.Keys(waiting))...)
	if err == nil && len(all) == 0 {
		err = fmt.Errorf("no log folder is named as an instance of %s; there are %s", render.Some(r.Instances, 5), render.Some(unknown, 5))
	}
	return all, ids, unknown, err
}

// checkOut refuses to replace anything but an earlier result, such as the harness's own reports.
func (r *RegradeRequest) checkOut(all []*regrading) error {
	c := claim{labelsName: outputs.Regraded}
	for _, g := range all {
		c[g.reportPath()], c[modelReportPath(g.Run, g.Model)] = outputs.InstanceReport, outputs.ModelReport
	}
	return c.check(r.Out, func(string) []string { return r.Instances })
}

func (g *regrading) grade(out string) error {
	g.outcome, g.labelled = g.Grade(g.spec)
	path := filepath.Join(out, g.reportPath())
	if g.outcome.Result == nil {
		return removeFile(path)
	}
	g.outcome.Result = withDoubtsOfPatch(g.outcome.Result, g.Patch())
	err := writeJSON(path, g.outcome.Result.Document(g.id))
	g.outcome.Result.TestsStatus = nil // the totals do not need its long lists
	return err
}

func (g *regrading) label() Label {
	label := Label{Instance: g.id, Model: g.Model, RunID: g.Run, Reason: g.outcome.Reason, Log: g.Path}
	if g.labelled {
		label.Resolved = new(g.outcome.Resolved())
	}
	if g.outcome.Result != nil {
		label.Doubts = g.outcome.Result.Doubts
	}
	return label
}
