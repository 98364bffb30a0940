package pipeline

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/patchwinnow/winnow/internal/judge"
	"github.com/patchwinnow/winnow/internal/runner"
	"github.com/patchwinnow/winnow/verdict"
)

// reproduction is a reproduction command and what it did at the base.
type reproduction struct {
	*probe
	judge.Reproduction

	narrowing  sync.Mutex
	triedAlone bool
	alone      []string
}

func newReproduction(p *probe) *reproduction {
	record := judge.Reproduction{Name: p.name, Cmd: p.command, Markers: p.markers, Verdict: verdict.ReproNotEvaluated}
	for _, f := range p.supplied {
		record.Files = append(record.Files, f.Path)
	}
	return &reproduction{probe: p, Reproduction: record}
}

func (p *reproduction) adopt(record verdict.Reproduction) {
	if p.Reproduction = judge.Reproduction(record); record.OwnReport {
		p.spec = runner.Spec{}
	}
	if record.Run != nil {
		p.atBase = seconds(record.Run.Duration)
	}
}

// check finds out whether the command fails at the base.
func (p *reproduction) check(ctx context.Context, lab *lab, b *baseline) error {
	o, err := lab.observe(ctx, p.probe, attempt{stage: stageBaseline})
	// --report describes the suite's runner, and a plain script writes no such report.
	if err == nil && p.spec != (runner.Spec{}) && o.Report.Runner != "" && o.Silent() && !p.executed.SharesRunner(b.suite.executed) {
		p.spec, p.OwnReport = runner.Spec{}, true
		o, err = lab.observe(ctx, p.probe, attempt{stage: stageBaseline})
	}
	if err != nil {
		return err
	}
	p.atBase = o.Duration
	p.Classify(o, func(name string) bool { return runner.NamesAny(name, p.Files, lab.subject.guard.Tests.Tests()) },
		func(message string) string { return runner.LackedPackage(message, lab.subject.files, p.Files) })
	if p.Verdict != verdict.Reproduces {
		b.warn("%s does not count: %s", p.Name, p.Detail)
	} else if err = p.excuse(ctx, lab, b); len(p.Excused) > 0 {
		b.warn("%s does not require the tests that fail even without the supplied files: %s", p.Name, judge.List(p.Excused))
	}
	return err
}

// excuse finds the tests that the machine fails, rather than the bug: supplied tests often share a file with
// some that fail anyway.
func (p *reproduction) excuse(ctx context.Context, lab *lab, b *baseline) error {
	if len(p.supplied) == 0 || p.Tests == nil || len(p.Tests.Failed) < 2 && len(p.Tests.Broken) == 0 {
		return nil
	}
	without := b.expected
	if p.command != b.suite.command && slices.ContainsFunc(p.Files, lab.subject.has) {
		o, err := lab.observe(ctx, &probe{command: p.command, stage: stageBaseline, spec: p.spec}, attempt{})
		if err != nil {
			return err
		}
		without = judge.Expect(o.Tests(), false)
	}
	var rewritten judge.Rewritten
	for _, f := range p.supplied {
		old, _ := lab.subject.files.ReadFile(f.Path) // a new file has no old lines
		rewritten.Add(string(old), string(f.Content))
	}
	p.Excuse(without, b.expected, &rewritten)
	return nil
}

// narrowed is the targets if they fail at the base without the other tests too, and otherwise nil.
func (p *reproduction) narrowed(ctx context.Context, lab *lab) ([]string, error) {
	p.narrowing.Lock()
	defer p.narrowing.Unlock()
	if !p.triedAlone {
		targets := p.Targets()
		o, err := lab.observe(ctx, p.probe, attempt{only: targets, stage: stageBaseline})
		if err != nil && !errors.Is(err, runner.ErrCannotNarrow) {
			return nil, err
		}
		if p.triedAlone = true; err == nil && len(o.Among(targets, judge.NowFailed)) == len(targets) {
			p.alone = targets
		}
	}
	return p.alone, nil
}

func (b *baseline) validRepros() []*reproduction {
	return filter(b.repros, func(p *reproduction) bool { return p.Verdict == verdict.Reproduces })
}

func (b *baseline) recordReproductions() {
	record := &b.record
	for _, p := range b.repros {
		record.Reproductions = append(record.Reproductions, verdict.Reproduction(p.Reproduction))
		record.BudgetTruncated = record.BudgetTruncated || p.Verdict == verdict.ReproNotEvaluated && p.Run != nil
	}
	if len(b.repros) > 0 {
		leading := append(b.validRepros(), b.repros[0])[0]
		record.ReproCmd, record.ReproBaselineRun = &leading.Cmd, leading.Run
		record.ReproVerdict, record.ReproValid = leading.Verdict, leading.Verdict == verdict.Reproduces
	}
}

func (b *baseline) reproductionIsCheaper() bool {
	var total time.Duration
	for _, p := range b.validRepros() {
		total += p.atBase
	}
	// Most candidates fail the reproduction and few the suite, so it may cost somewhat more and still pay.
	return b.record.ReproValid && total < 2*b.suite.atBase
}
