package pipeline

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/dataset/swebench"
	"github.com/patchwinnow/winnow/internal/harness"
	"github.com/patchwinnow/winnow/internal/judge"
	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/internal/runner"
	"github.com/patchwinnow/winnow/sandbox"
	"github.com/patchwinnow/winnow/verdict"
)

// grades are one instance's results under the benchmark's own tests. They are
// kept apart from the verdicts, so that no vote can see them.
type grades struct {
	FormatVersion int    `json:"format_version"`
	Settings      string `json:"settings"` // a hash of all that they depend on
	Error         string `json:"error,omitempty"`
	Warning       string `json:"warning,omitempty"`
	Base          grade  `json:"base"`
	// Changes is keyed by execution group.
	Changes map[candidates.ExecutionKey]grade `json:"changes"`
}

type grade struct {
	Status *harness.Status `json:"tests_status,omitempty"`
	Reason string          `json:"reason,omitempty"` // why there is no Status
}

func readGrades(path string) (*grades, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var g grades
	return &g, json.Unmarshal(data, &g)
}

// grader runs the benchmark's own tests.
type grader struct {
	lab     *lab
	probe   *probe
	answers swebench.Answers
}

// grade writes the grades of every change to path, keeping those that are already there.
func (v *Validator) grade(ctx context.Context, changes []*change, command string, answers swebench.Answers, path string) error {
	g := &grader{lab: v.newLab(func(string, time.Duration) {}), answers: answers}
	g.lab.deadline = time.Time{} // a grade that was cut short would be a wrong one
	settings := digest([]any{v.settings.fingerprint(onCommands, v.subject.revision.Commit), command, answers})
	all, err := readGrades(path)
	if err != nil || all.Settings != settings || all.Error != "" {
		all = &grades{FormatVersion: verdict.FormatVersion, Settings: settings, Changes: map[candidates.ExecutionKey]grade{}}
	}
	if err = g.gradeMissing(ctx, changes, command, all); err != nil && ctx.Err() == nil {
		all.Error = err.Error()
	}
	return errors.Join(writeJSON(path, all), context.Cause(ctx))
}

func (g *grader) gradeMissing(ctx context.Context, changes []*change, command string, all *grades) error {
	missing := slices.DeleteFunc(slices.Clone(changes), func(c *change) bool { _, graded := all.Changes[c.key]; return graded })
	if len(missing) == 0 && all.Base.Status != nil {
		return nil
	}
	if len(g.answers.FailToPass) == 0 {
		return errors.New("the instance has no FAIL_TO_PASS tests")
	}
	supplied, err := g.lab.subject.suppliedFiles(Supplied{Patch: g.answers.TestPatch})
	if err != nil {
		return err
	}
	g.probe = g.lab.subject.newProbe("grade", runner.FillTests(command, g.namedTestFiles(supplied)), g.lab.settings.spec, supplied)
	if err := g.lab.inSlot(ctx, func() error { return g.checkBase(ctx, all) }); err != nil {
		return err
	}
	var mu sync.Mutex
	return g.lab.each(ctx, len(missing), func(ctx context.Context, i int) error {
		result, err := g.gradeChange(ctx, missing[i])
		if err == nil {
			mu.Lock()
			defer mu.Unlock()
			all.Changes[missing[i].key] = result
		}
		return err
	})
}

// namedTestFiles are the files to run: those of the test patch, and those that the expected tests name.
func (g *grader) namedTestFiles(supplied []sandbox.File) []string {
	files := g.lab.subject.testsAmong(supplied)
	for _, name := range slices.Concat(g.answers.FailToPass, g.answers.PassToPass) {
		if file, _, found := strings.Cut(name, "::"); found && !slices.Contains(files, file) {
			if info, err := g.lab.subject.files.Stat(file); err == nil && !info.IsDir() && !slices.ContainsFunc(supplied, func(f sandbox.File) bool { return f.Path == file }) {
				files = append(files, file)
			}
		}
	}
	return files
}

func (g *grader) gradeOf(o *judge.Observation) grade {
	if o.TimedOut || o.OverMemory {
		return grade{Reason: "the tests " + o.Ending()}
	}
	// SWE-bench does not trust a log whose failing exit status no test accounts for.
	if o.ExitCode != 0 && len(o.Report.Tests) > 0 && !judge.Expect(o.Tests(), false).Red() {
		return grade{Reason: "the tests " + o.Ending() + " though none failed"}
	}
	status := g.answers.Grade(o.Report.Verbatim, g.sources(o))
	if len(o.Report.Tests) == 0 && status.Resolved() { // a fail_only instance would pass on silence
		return grade{Reason: "no test ran"}
	}
	return grade{Status: status}
}

// sources are the files of the tests that ran, the supplied ones last so that their docstrings win.
func (g *grader) sources(o *judge.Observation) (sources [][]byte) {
	for _, name := range o.Report.Files() {
		if source, err := g.lab.subject.files.ReadFile(name); err == nil {
			sources = append(sources, source)
		}
	}
	for _, f := range g.probe.supplied {
		sources = append(sources, f.Content)
	}
	return sources
}

// checkBase makes sure that this environment can grade at all, and warms its caches.
func (g *grader) checkBase(ctx context.Context, all *grades) error {
	o, err := g.lab.observe(ctx, g.probe, attempt{keepCaches: true})
	if err != nil {
		return err
	}
	g.probe.atBase, all.Base = o.Duration, g.gradeOf(o)
	switch status := all.Base.Status; {
	case o.Report.Runner == "" || o.Silent() && !o.TimedOut:
		return fmt.Errorf("at the base the command %s and gave no per-test results%s", o.Ending(), render.LastLine(o.Stderr))
	case status == nil:
		all.Warning = "at the base " + all.Base.Reason
	case status.Resolved():
		return errors.New("the FAIL_TO_PASS tests pass at the base here, so they cannot grade")
	case len(status.PassToPass.Failure) > 0 && len(o.Report.Broken) == 0:
		all.Warning = "PASS_TO_PASS tests do not pass at the base here: " + judge.List(status.PassToPass.Failure)
	}
	return nil
}

func (g *grader) gradeChange(ctx context.Context, c *change) (grade, error) {
	judged, err := g.lab.subject.judged(c)
	if err != nil {
		return grade{}, err
	}
	t := &trial{lab: g.lab, change: c, files: filesOf(judged)}
	o, err := t.observe(ctx, g.probe, attempt{})
	if err == nil && o.Crowded && !o.Succeeded() {
		t.alone = true
		o, err = t.observe(ctx, g.probe, attempt{})
	}
	if errors.Is(err, sandbox.ErrBadPath) {
		return grade{Reason: err.Error()}, nil
	} else if err != nil {
		return grade{}, err
	}
	return g.gradeOf(o), nil
}
