package pipeline

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/dataset/swebench"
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
	Status *swebench.Status `json:"tests_status,omitempty"`
	Reason string           `json:"reason,omitempty"` // why there is no Status
}

func readGrades(path string) (*grades, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var g grades
	return &g, json.Unmarshal(data, &g)
}

// grade writes the grades of every change to path, keeping those that are already there.
func (r *run) grade(ctx context.Context, command string, answers swebench.Answers, path string) error {
	r.RunTimeout = 0 // a grade that was cut short would be a wrong one
	settings := fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q %v %q %v %v %v",
		r.file.Run.Base, command, r.SetupCommand, r.spec, r.variables, r.Timeout, r.Memory, answers)))
	g, err := readGrades(path)
	if err != nil || g.Settings != settings || g.Error != "" {
		g = &grades{FormatVersion: verdict.FormatVersion, Settings: settings, Changes: map[candidates.ExecutionKey]grade{}}
	}
	err = r.gradeMissing(ctx, command, answers, g)
	if err != nil && ctx.Err() == nil {
		g.Error = err.Error()
	}
	return errors.Join(writeJSON(path, g), context.Cause(ctx))
}

func (r *run) gradeMissing(ctx context.Context, command string, answers swebench.Answers, g *grades) error {
	missing := slices.DeleteFunc(slices.Clone(r.changes), func(c *change) bool { _, graded := g.Changes[c.key]; return graded })
	if len(missing) == 0 && g.Base.Status != nil {
		return nil
	}
	if len(answers.FailToPass) == 0 {
		return errors.New("the instance has no FAIL_TO_PASS tests")
	}
	supplied, err := r.suppliedFiles(Supplied{Patch: answers.TestPatch})
	if err == nil {
		err = r.openPool(ctx)
	}
	if err != nil {
		return err
	}
	grader := &grader{run: r, answers: answers, probe: &probe{stage: "grade", supplied: supplied, spec: r.spec, shared: r.sharedFiles(supplied)}}
	grader.probe.command = fillPaths(command, r.namedTestFiles(supplied, answers))
	if err := r.inSlot(ctx, func() error { return grader.checkBase(ctx, g) }); err != nil {
		return err
	}
	var mu sync.Mutex
	workers, inner := errgroup.WithContext(ctx)
	for _, c := range missing {
		workers.Go(func() error {
			return r.inSlot(inner, func() error {
				result, err := grader.gradeChange(inner, c)
				if mu.Lock(); err == nil {
					g.Changes[c.key] = result
				}
				mu.Unlock()
				return err
			})
		})
	}
	return workers.Wait()
}

// namedTestFiles are the files to run: those of the test patch, and those that the expected tests name.
func (r *run) namedTestFiles(supplied []sandbox.File, answers swebench.Answers) []string {
	files := r.testsAmong(supplied)
	for _, name := range slices.Concat(answers.FailToPass, answers.PassToPass) {
		if file, _, found := strings.Cut(name, "::"); found && !slices.Contains(files, file) {
			if info, err := r.base.Stat(file); err == nil && !info.IsDir() && !slices.ContainsFunc(supplied, func(f sandbox.File) bool { return f.Path == file }) {
				files = append(files, file)
			}
		}
	}
	return files
}

type grader struct {
	*run
	probe   *probe
	answers swebench.Answers
}

func (g *grader) judge(o *observation) grade {
	if o.TimedOut || o.OverMemory {
		return grade{Reason: "the tests " + o.ending()}
	}
	// SWE-bench does not trust a log whose failing exit status no test accounts for.
	if o.ExitCode != 0 && len(o.report.Tests) > 0 && !expect(o.tests()).red() {
		return grade{Reason: "the tests " + o.ending() + " though none failed"}
	}
	status := g.answers.Grade(o.report.Tests, g.sources(o))
	if len(o.report.Tests) == 0 && status.Resolved() { // a fail_only instance would pass on silence
		return grade{Reason: "no test ran"}
	}
	return grade{Status: status}
}

// sources are the files of the unittest tests that ran, the supplied ones last so that their docstrings win.
func (g *grader) sources(o *observation) (sources [][]byte) {
	modules := map[string]bool{}
	for name := range o.report.Tests {
		if parts := strings.Split(name, "."); len(parts) > 2 && strings.Contains(o.report.Runner, "unittest") {
			modules[strings.Join(parts[:len(parts)-2], "/")+".py"] = true
		}
	}
	for _, module := range slices.Sorted(maps.Keys(modules)) {
		for _, name := range []string{module, "tests/" + module} {
			if source, err := g.base.ReadFile(name); err == nil {
				sources = append(sources, source)
			}
		}
	}
	for _, f := range g.probe.supplied {
		sources = append(sources, f.Content)
	}
	return sources
}

// checkBase makes sure that this environment can grade at all, and warms its caches.
func (g *grader) checkBase(ctx context.Context, all *grades) error {
	o, err := g.observe(ctx, g.probe, attempt{keepCaches: true})
	if err != nil {
		return err
	}
	g.probe.atBase, all.Base = o.Duration, g.judge(o)
	switch status := all.Base.Status; {
	case o.report.Runner == "" || len(o.report.Tests)+len(o.report.Broken) == 0 && !o.TimedOut:
		return fmt.Errorf("at the base the command %s and gave no per-test results%s", o.ending(), lastLine(o.Stderr))
	case status == nil:
		all.Warning = "at the base " + all.Base.Reason
	case status.Resolved():
		return errors.New("the FAIL_TO_PASS tests pass at the base here, so they cannot grade")
	case len(status.PassToPass.Failure) > 0 && len(o.report.Broken) == 0:
		all.Warning = "PASS_TO_PASS tests do not pass at the base here: " + listOf(status.PassToPass.Failure)
	}
	return nil
}

func (g *grader) gradeChange(ctx context.Context, c *change) (grade, error) {
	judged, err := g.judged(c)
	if err != nil {
		return grade{}, err
	}
	o, err := g.observeTrial(ctx, &trial{change: c, files: filesOf(judged)}, g.probe, attempt{})
	if errors.Is(err, sandbox.ErrBadPath) {
		return grade{Reason: err.Error()}, nil
	} else if err != nil {
		return grade{}, err
	}
	return g.judge(o), nil
}
