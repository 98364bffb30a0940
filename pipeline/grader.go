package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/dataset/swebench"
	"github.com/patchwinnow/winnow/internal/engine"
	"github.com/patchwinnow/winnow/internal/harness"
	"github.com/patchwinnow/winnow/internal/judge"
	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/internal/runner"
	"github.com/patchwinnow/winnow/sandbox"
)

var errNoFailToPass = errors.New("the instance has no FAIL_TO_PASS tests")

const stageGrade = "grade"

// grader runs an instance's listed tests. It is safe for concurrent use.
type grader struct {
	lab      *lab
	probe    *probe
	instance *swebench.Instance
	limit    time.Duration
}

// newGrader grades by the instance's own script if command is "", and otherwise by command, over the test patch.
func (v *Validator) newGrader(instance *swebench.Instance, command string) (*grader, error) {
	g := &grader{lab: v.newLab(func(string, time.Duration) {}), instance: instance, limit: cmp.Or(v.settings.Timeout, instance.TimeLimit())}
	g.lab.deadline = time.Time{} // a grade that was cut short would be a wrong one
	if command == "" {
		if why := instance.Ungradable(); why != "" {
			return nil, errors.New(why)
		}
		g.probe = &probe{stage: stageGrade, script: harness.Script(instance.Spec())}
		return g, nil
	}
	if len(instance.FailToPass) == 0 {
		return nil, errNoFailToPass
	}
	supplied, err := v.subject.suppliedFiles(suppliedBy(instance.TestPatch))
	if err != nil {
		return nil, err
	}
	g.probe = v.subject.newProbe(stageGrade, runner.FillTests(command, g.namedTestFiles(supplied)), v.settings.spec, supplied)
	return g, nil
}

// namedTestFiles are the files to run: those of the test patch, and those that the expected tests name.
func (g *grader) namedTestFiles(supplied []sandbox.File) []string {
	files := g.lab.subject.testsAmong(supplied)
	for _, name := range slices.Concat(g.instance.FailToPass, g.instance.PassToPass) {
		if file, _, found := strings.Cut(name, "::"); found && !slices.Contains(files, file) {
			if info, err := g.lab.subject.files.Stat(file); err == nil && !info.IsDir() && !slices.ContainsFunc(supplied, func(f sandbox.File) bool { return f.Path == file }) {
				files = append(files, file)
			}
		}
	}
	return files
}

// gradePatch gives the harness a diff as it was written, and any other notation as the diff that it comes to.
// The caller holds a slot.
func (g *grader) gradePatch(ctx context.Context, patch string, trusted bool) (*grade, error) {
	a := attempt{patch: patch, keepCaches: trusted && g.probe.script != ""} // a sandbox keeps only the base's
	parsed := candidates.Parse([]byte(patch))
	if parsed.Format != candidates.UnifiedDiff && parsed.Format != "" {
		change, err := parsed.Apply(g.lab.subject.files)
		if err != nil {
			return &grade{Outcome: harness.Outcome{Reason: errNotApplied.Error() + ": " + render.Refusal(err.Error())}}, nil
		}
		a.patch = change.Diff()
	}
	result, err := g.run(ctx, a)
	if err != nil {
		return nil, err
	}
	if result.Result = withDoubtsOfPatch(result.Result, a.patch); a.patch != patch {
		result.Diff = pack(a.patch)
	}
	return result, nil
}

// run grades the tree that an attempt's files and patch make. The caller holds a slot.
func (g *grader) run(ctx context.Context, a attempt) (*grade, error) {
	a.log, a.timeout = new(transcript), g.limit
	if a.files == nil && a.patch != "" {
		a.files = []sandbox.File{} // it is not the base
	}
	report, o, err := g.observe(ctx, a)
	if err != nil {
		return nil, err
	}
	output := a.log.text.String()
	if o.TimedOut {
		output += harness.TimeoutNote(o.Limit)
		report.Symptom = harness.Symptom(output)
	}
	return &grade{Outcome: report.Outcome, Applying: pack(a.log.applying), Output: pack(output), listed: report.Listed}, nil
}

// observe says what the harness would of an attempt, which needs a log if the probe is a script.
// The observation is empty where no command ran to its end.
func (g *grader) observe(ctx context.Context, a attempt) (report harness.Report, _ *judge.Observation, _ error) {
	o, err := g.lab.observe(ctx, g.probe, a)
	if err == nil && o.Crowded && !o.Succeeded() {
		a.alone = true
		o, err = g.lab.observe(ctx, g.probe, a)
	}
	switch {
	case errors.Is(err, errNotApplied) || errors.Is(err, sandbox.ErrBadPath):
		report.Reason = err.Error()
	case errors.Is(err, engine.ErrMemory) || errors.Is(err, errNoPatch):
		report.Infra, report.Reason = true, err.Error()
	case err != nil:
		return report, nil, err
	case o.TimedOut:
		report.Reason = "the tests " + o.Ending()
	case g.probe.script == "":
		report = g.reportOf(o)
	case a.log.cut:
		report.Infra, report.Reason = true, fmt.Sprintf("the tests printed more than %d MB", longestLog>>20)
	default:
		report = harness.Grade(g.instance.Spec(), a.log.text.String())
	}
	return report, cmp.Or(o, &judge.Observation{Result: sandbox.Result{ExitCode: -1}}), nil
}

// reportOf grades by what the hooks heard, since the user's command need not print what a log parser reads.
func (g *grader) reportOf(o *judge.Observation) harness.Report {
	if o.OverMemory || o.SuggestsTheMachine() && (o.Silent() || o.Report.Cut) {
		return harness.Report{Outcome: harness.Outcome{Infra: true, Reason: "the tests " + o.Ending() + render.LastLine(o.Stderr)}}
	}
	exit := o.ExitCode
	if g.probe.wary && len(o.Report.Broken) == 0 && !o.Report.Cut {
		exit = 0 // a reward goes by the tests, whatever a linter or a coverage floor says after them
	}
	report := g.instance.Grade(o.Report, exit)
	if o.Silent() {
		report.Reason = "the command " + o.Ending() + " and gave no per-test results" + render.LastLine(o.Stderr)
	} else if len(o.Report.Broken) > 0 && !report.Resolved() {
		name := o.Report.Broken[0]
		report.Reason = strings.TrimSuffix(name+" does not load: "+o.Report.Errors[name], ": ")
	}
	return report
}
