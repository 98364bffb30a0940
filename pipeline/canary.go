package pipeline

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/judge"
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
func checkCanary(ctx context.Context, lab *lab, b *baseline, l *ledger, testedNow bool) error {
	touched := touchedIfNothingDiffers(l.changes)
	if lab.settings.NoCanary || len(touched) == 0 {
		return nil
	}
	if earlier := l.journal.earlier; !testedNow && earlier != nil && earlier.Run.Canary == verdict.CanarySeen {
		l.file.Run.Canary = verdict.CanarySeen
		return nil
	}
	return lab.inSlot(ctx, func() error {
		seen, outOfTime, err := noticesBreaking(ctx, lab, b, l, touched)
		switch {
		case err != nil:
		case outOfTime:
			l.warn("no candidate changed any result, and --run-timeout left no time to check that the tests see the patches")
		case seen:
			l.file.Run.Canary = verdict.CanarySeen
		default:
			declareBlind(l, touched)
		}
		return err
	})
}

// touchedIfNothingDiffers lists the files of the tested changes, unless one of them already showed an effect.
func touchedIfNothingDiffers(changes []*change) (touched []string) {
	fixed := func(r verdict.ReproResult) bool { return r.Status == verdict.Passed || len(r.Fixed) > 0 }
	for _, c := range changes {
		switch v := &c.verdict; {
		case v.Regression == verdict.Failed || v.Regression == verdict.Timeout,
			v.Tests != nil && v.Tests.NewlyPassingCount > 0, slices.ContainsFunc(v.Reproductions, fixed):
			return nil
		case v.Regression == verdict.Passed:
			touched = append(touched, c.paths...)
		}
	}
	return distinct(touched)
}

func noticesBreaking(ctx context.Context, lab *lab, b *baseline, l *ledger, touched []string) (seen, outOfTime bool, err error) {
	var files []sandbox.File
	for _, name := range touched {
		switch info, err := lab.subject.files.Lstat(name); {
		case err == nil && info.Mode().IsRegular():
			files = append(files, sandbox.File{Path: name, Content: []byte(unusable), Mode: info.Mode()})
		case err == nil && !info.IsDir():
			files = append(files, sandbox.File{Path: name, Remove: true})
		case err != nil && !belowAFile(name, touched):
			files = append(files, sandbox.File{Path: name, Content: []byte(unusable), Mode: 0o644})
		}
	}
	broken := attempt{files: files, stage: stageCanary, timeout: lab.scaled(b.suite.atBase)}
	o, err := lab.observe(ctx, b.suite, broken)
	if err != nil || o.OutOfTime {
		return false, true, err
	}
	if c, err := b.compare(ctx, lab, o); err != nil || c.Failed() {
		return true, false, err
	}
	for _, p := range b.validRepros() {
		broken.timeout = lab.scaled(p.atBase)
		if o, err = lab.observe(ctx, p.probe, broken); err != nil || o.OutOfTime {
			return false, true, err
		}
		if p.EndsOtherwise(o, unusableWords) {
			l.warn("the regression tests do not use the patched files (%s); only the reproduction does", judge.List(touched))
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

func declareBlind(l *ledger, touched []string) {
	cause := "the command does not load them, or it runs an installed or prebuilt copy"
	if slices.ContainsFunc(touched, func(name string) bool { return strings.HasSuffix(name, ".py") }) {
		cause = "no test imports them, or Python finds an installed copy first (install the project with pip install -e, or set PYTHONPATH in the command)"
	}
	record := &l.file.Run
	record.Canary, record.Baseline, record.ReproValid = verdict.CanaryBlind, verdict.BaselineUnverified, false
	record.BaselineDetail = fmt.Sprintf("the run is blind: the results are the same with %s made unusable. Likely cause: %s", judge.List(touched), cause)
	for _, c := range l.changes {
		if v := c.prepared; c.rejection == "" {
			v.Regression, v.Reason = verdict.NotEvaluated, "the tests do not see the patched files"
			l.settle(c, v)
		}
	}
}
