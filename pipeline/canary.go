package pipeline

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/sandbox"
	"github.com/patchwinnow/winnow/verdict"
)

// unusable is an error in every language and data format that we know.
const (
	unusable      = "\x01) ] } \" " + unusableWords + "\n"
	unusableWords = "winnow made this file unusable on purpose"
)

// checkCanary catches tests that do not run the patched code, as when they
// import an installed copy: every candidate then "passes".
func (r *run) checkCanary(ctx context.Context, testedNow bool) error {
	touched := r.touchedIfNothingDiffers()
	if r.NoCanary || len(touched) == 0 {
		return nil
	}
	if earlier := r.journal.earlier; !testedNow && earlier != nil && earlier.Run.Canary == verdict.CanarySeen {
		r.file.Run.Canary = verdict.CanarySeen
		return nil
	}
	if err := r.openPool(ctx); err != nil {
		return err
	}
	var seen, outOfTime bool
	err := r.inSlot(ctx, func() (err error) {
		seen, outOfTime, err = r.noticesBreaking(ctx, touched)
		return err
	})
	switch {
	case err != nil:
		return err
	case outOfTime:
		r.warn("no candidate changed any result, and --run-timeout left no time to check that the tests see the patches")
	case seen:
		r.file.Run.Canary = verdict.CanarySeen
	default:
		r.declareBlind(touched)
	}
	return nil
}

// touchedIfNothingDiffers lists the files of the tested changes, unless one of them already showed an effect.
func (r *run) touchedIfNothingDiffers() []string {
	touched := map[string]bool{}
	for _, c := range r.changes {
		t := c.result
		differs := t.regression == verdict.Failed || t.regression == verdict.Timeout || t.tests != nil && t.tests.NewlyPassingCount > 0
		if differs || slices.ContainsFunc(t.repros, func(r verdict.ReproResult) bool { return r.Status == verdict.Passed || len(r.Fixed) > 0 }) {
			return nil
		}
		if t.regression == verdict.Passed {
			maps.Copy(touched, setOf(c.paths))
		}
	}
	return slices.Sorted(maps.Keys(touched))
}

func (r *run) noticesBreaking(ctx context.Context, touched []string) (seen, outOfTime bool, err error) {
	var files []sandbox.File
	for _, name := range touched {
		switch info, err := r.base.Lstat(name); {
		case err == nil && info.Mode().IsRegular():
			files = append(files, sandbox.File{Path: name, Content: []byte(unusable), Mode: info.Mode()})
		case err == nil && !info.IsDir():
			files = append(files, sandbox.File{Path: name, Remove: true})
		case err != nil && !belowAFile(name, touched):
			files = append(files, sandbox.File{Path: name, Content: []byte(unusable), Mode: 0o644})
		}
	}
	broken := attempt{files: files, stage: stageCanary, timeout: r.scaled(r.suite.atBase)}
	o, err := r.observe(ctx, r.suite.probe, broken)
	if err != nil || o.outOfTime {
		return false, true, err
	}
	if c, err := r.compare(ctx, o); err != nil || c.failed() {
		return true, false, err
	}
	for _, p := range r.validRepros() {
		broken.timeout = r.scaled(p.atBase)
		if o, err = r.observe(ctx, p.probe, broken); err != nil || o.outOfTime {
			return false, true, err
		}
		if p.endsOtherwise(o) {
			r.warn("the regression tests do not use the patched files (%s); only the reproduction does", listOf(touched))
			return true, false, nil
		}
	}
	return false, false, nil
}

// belowAFile finds the rare path whose folder is a file in another candidate.
func belowAFile(name string, sorted []string) bool {
	for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
		if _, found := slices.BinarySearch(sorted, folder); found {
			return true
		}
	}
	return false
}

// endsOtherwise reports whether a reproduction did something else than at the base. It fails either way, so its error output must tell.
func (p *reproduction) endsOtherwise(o *observation) bool {
	before, now := p.record.Run, o.record()
	if p.markers {
		return !o.markers.only(markerReproduced)
	}
	if tests := o.tests(); tests != nil && p.record.Tests != nil {
		return !slices.Equal(tests.Failed, p.record.Tests.Failed) || !slices.Equal(tests.Broken, p.record.Tests.Broken)
	}
	return before.Status != now.Status || before.ExitCode != nil && *before.ExitCode != o.ExitCode ||
		strings.Contains(now.StdoutTail+now.StderrTail, unusableWords)
}

func (r *run) declareBlind(touched []string) {
	cause := "the command does not load them, or it runs an installed or prebuilt copy"
	if slices.ContainsFunc(touched, func(name string) bool { return strings.HasSuffix(name, ".py") }) {
		cause = "no test imports them, or Python finds an installed copy first (install the project with pip install -e, or set PYTHONPATH in the command)"
	}
	record := &r.file.Run
	record.Canary, record.Baseline, record.ReproValid = verdict.CanaryBlind, verdict.BaselineUnverified, false
	record.BaselineDetail = fmt.Sprintf("the run is blind: the results are the same with %s made unusable. Likely cause: %s", listOf(touched), cause)
	r.repros = nil
	for _, c := range r.changes {
		if c.rejection == "" {
			r.assign(c, skipped("the tests do not see the patched files"))
		}
	}
}
