package pipeline

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/patchwinnow/winnow/internal/dataset/swebench"
	"github.com/patchwinnow/winnow/internal/harness"
	"github.com/patchwinnow/winnow/internal/judge"
	"github.com/patchwinnow/winnow/verdict"
)

// grading is one run over an instance's patches. It stores no grade until something has shown that a patch can pass here.
type grading struct {
	*grader
	path string

	mu      sync.Mutex
	all     *grades
	fresh   map[patchKey]*grade
	sound   bool
	base    *grade // or nil, as long as it has not run
	control *grade // of a patch that should resolve; likewise
}

// grade writes the grades of some patches to path, keeping those that are already there. For command, see newGrader.
// It reports whether each patch has a label. judged has, by patch, the diff that a pick would submit in its place,
// which is graded too if the harness refuses the patch or may have been fooled by it.
func (v *Validator) grade(ctx context.Context, instance *swebench.Instance, command string, judged map[string]string, path string) (bool, error) {
	patches := slices.Sorted(maps.Keys(judged))
	settings := digest([]any{v.settings.fingerprint(onCommands, v.subject.revision.Commit), command, instance.Answers, instance.TimeLimit()})
	all, err := readGrades(path)
	if err != nil || all.Settings != settings || all.Patches == nil {
		all = &grades{FormatVersion: verdict.FormatVersion, Settings: settings, Patches: map[patchKey]*grade{}}
	}
	all.Error, all.Control = "", nil
	g := &grading{path: path, all: all, fresh: map[patchKey]*grade{}}
	if g.grader, err = v.newGrader(instance, command); err == nil {
		all.Script = pack(g.probe.script)
		err = g.gradeMissing(ctx, patches)
	}
	var submitted []string
	for patch, diff := range judged {
		if known := all.Patches[keyOf(patch)]; diff != "" && known != nil && known.mayDifferOnceJudged() {
			submitted = append(submitted, diff)
		}
	}
	if err == nil {
		err = g.gradeMissing(ctx, distinct(submitted))
	}
	if err != nil && ctx.Err() == nil {
		all.Error = err.Error()
	}
	whole := err == nil && !slices.ContainsFunc(slices.Concat(patches, submitted), all.lacks)
	if !isMachineFault(err) {
		err = nil
	}
	return whole, cmp.Or(context.Cause(ctx), writeJSON(path, all), err)
}

func (all *grades) lacks(patch string) bool {
	known := all.Patches[keyOf(patch)]
	return known == nil || known.Infra
}

// controlFirst is how many patches make it pay to run the control before them: it warms the caches, and each grade
// can then be stored as it comes. With fewer, one that resolves may spare it.
const controlFirst = 3

func (g *grading) gradeMissing(ctx context.Context, patches []string) error {
	missing := slices.DeleteFunc(slices.Clone(patches), func(patch string) bool { return !g.all.lacks(patch) })
	if len(missing) == 0 {
		return nil
	}
	g.all.Warning = ""
	right := g.instance.Reference
	if at := slices.IndexFunc(patches, func(p string) bool { return !g.all.lacks(p) && g.all.Patches[keyOf(p)].Resolved() }); at >= 0 {
		right = patches[at]
	}
	// The user's environment, or an image at another commit, may not even have the bug.
	if g.probe.script == "" || !g.lab.settings.image.survey.AtBase {
		if err := g.runBase(ctx); err != nil {
			return err
		} else if g.base.Resolved() {
			return errors.New("the FAIL_TO_PASS tests pass at the base here, so they cannot grade")
		}
	}
	if len(missing) >= controlFirst {
		if err := g.vouch(ctx, right); err != nil {
			return err
		}
	}
	err := g.lab.each(ctx, len(missing), func(ctx context.Context, i int) (err error) {
		result := g.control
		if result == nil || missing[i] != right {
			if result, err = g.gradePatch(ctx, missing[i], false); err != nil {
				return err
			}
		}
		return g.add(missing[i], result)
	})
	if err == nil && !g.sound {
		g.control = cmp.Or(g.control, g.fresh[keyOf(right)])
		err = g.vouch(ctx, right)
	}
	if err != nil {
		return err
	}
	return g.conclude()
}

func (g *grading) add(patch string, result *grade) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.fresh[keyOf(patch)] = result
	if g.sound = g.sound || result.Resolved(); !g.sound {
		return nil
	}
	maps.Copy(g.all.Patches, g.fresh)
	return writeJSON(g.path, g.all)
}

func (g *grading) runBase(ctx context.Context) error {
	return g.lab.inSlot(ctx, func() (err error) {
		if g.base == nil {
			g.base, err = g.run(ctx, attempt{keepCaches: true})
		}
		return err
	})
}

// vouch tries to show that a patch can pass here: by one that should, or failing that, by what the listed tests have done.
func (g *grading) vouch(ctx context.Context, right string) error {
	if strings.TrimSpace(right) != "" {
		err := g.lab.inSlot(ctx, func() (err error) {
			if g.control == nil {
				g.control, err = g.gradePatch(ctx, right, right == g.instance.Reference)
			}
			return err
		})
		if err != nil || !g.control.unapplied() {
			g.sound = err == nil && g.control.Resolved()
			return err
		}
	}
	err := g.runBase(ctx)
	g.sound = err == nil && g.unproven() == ""
	return err
}

// unproven says what stands in the way of any patch, as far as the runs so far can tell, or is "".
func (g *grading) unproven() string {
	if lack := lackedData(g.instance); lack != "" {
		return lack
	}
	var runs []*grade
	for _, run := range append(slices.Collect(maps.Values(g.fresh)), g.base) {
		if run.Result != nil && run.Result.TestsStatus != nil {
			runs = append(runs, run)
		}
	}
	passed := map[string]bool{}
	for _, run := range runs {
		for _, name := range slices.Concat(run.Result.TestsStatus.FailToPass.Success, run.Result.TestsStatus.PassToPass.Success) {
			passed[name] = true
		}
	}
	unseen := slices.DeleteFunc(slices.Clone(g.instance.FailToPass), func(name string) bool {
		return passed[name] || slices.ContainsFunc(runs, func(run *grade) bool { return run.listed.Failed(name) })
	})
	failing := slices.DeleteFunc(slices.Clone(g.instance.PassToPass), func(name string) bool { return passed[name] })
	cause := ""
	if g.base.Reason != "" {
		cause = "; at the base, " + g.base.Reason
	}
	switch {
	case len(runs) == 0:
		return "no run gave results" + cause
	case len(unseen) > 0:
		return "FAIL_TO_PASS tests ran neither at the base nor with any patch: " + judge.List(unseen) + cause
	case len(failing) > 0:
		return "PASS_TO_PASS tests pass neither at the base nor with any patch: " + judge.List(failing) + cause
	}
	return ""
}

// lackedData says what the test patch cannot supply, or is "".
func lackedData(instance *swebench.Instance) string {
	if stubs := instance.BinaryStubs(); len(stubs) > 0 {
		return "the test patch names binary files without their data: " + judge.List(stubs)
	}
	return ""
}

// shortfall says why a patch does not resolve.
func shortfall(g harness.Outcome) string {
	if g.Reason != "" || g.Result == nil || g.Result.TestsStatus == nil {
		return g.Reason
	}
	return "these do not pass: " + judge.List(g.Result.TestsStatus.Failures())
}

func (g *grading) conclude() error {
	switch controlFails := g.control != nil && !g.control.Resolved() && !g.control.unapplied(); {
	case controlFails && !g.sound:
		g.all.Control = g.control.Output
		return errors.New("no patch could pass here, since one that is known to be right does not: " + shortfall(g.control.Outcome))
	case !g.sound:
		g.all.Control = g.base.Output
		return errors.New("nothing shows that a patch could pass here: " + g.unproven())
	case controlFails:
		g.all.Warning = "a patch that is known to be right does not pass here: " + shortfall(g.control.Outcome)
	case g.base != nil && g.base.Resolved():
		g.all.Warning = "the listed tests pass at the base, so a patch that changes nothing resolves the instance"
	case g.limit < g.instance.TimeLimit() && slices.ContainsFunc(slices.Collect(maps.Values(g.fresh)), (*grade).timedOut):
		g.all.Warning = "a patch timed out after " + g.limit.String() + ", where the benchmark allows " + g.instance.TimeLimit().String()
	}
	maps.Copy(g.all.Patches, g.fresh)
	return nil
}

func (g *grade) mayDifferOnceJudged() bool {
	return g.unapplied() || g.Resolved() && len(g.Result.Doubts) > 0
}

func (g *grade) timedOut() bool { return g.Result == nil && !g.Infra && g.Output != nil }

func (g *grade) unapplied() bool { return strings.HasPrefix(g.Reason, errNotApplied.Error()) }
