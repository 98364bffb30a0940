package pipeline

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/patchwinnow/winnow/verdict"
)

// The settings that hold the commands. The first two change with the files that {tests} stands for.
const (
	settingSuite    = "--test-cmd"
	settingRepros   = "set of reproductions"
	settingUnfilled = "commands as given"
)

// settingIDs holds the version of the tests' ids. A baseline with other ids cannot judge this run's results.
const settingIDs = "test ids"

// describe records all that the verdicts will depend on, and refuses to resume the file of another job.
func (l *ledger) describe(b *baseline) error {
	now := l.settings.fingerprint(onVerdicts, l.file.Run.Base)
	now[settingSuite], now[settingRepros] = b.suite.command, digestOfRepros(b.probes())
	now[settingUnfilled] = digest([]string{l.subject.suite.command, digestOfRepros(l.subject.repros)})
	now[settingIDs] = "2"
	l.file.Run.Settings = now

	j := l.journal
	switch {
	case j.earlier == nil:
		return nil
	case l.settings.NoTests && j.usableBaseline() != nil:
		return fmt.Errorf("%s holds tested verdicts, which --no-tests would overwrite", j.path)
	case j.earlier.Run.Settings == nil && l.settings.startOver:
		j.earlier = nil
		return nil
	case j.earlier.Run.Settings == nil:
		return fmt.Errorf("cannot resume %s: winnow did not write it", j.path)
	}
	before, tested := j.earlier.Run.Settings, j.usableBaseline() != nil
	for _, name := range slices.Backward(now.differences(before)) {
		otherTests := (name == settingSuite || name == settingRepros) && before[settingUnfilled] == now[settingUnfilled]
		switch {
		case name == settingTimeout || name == settingUnfilled || name == settingIDs:
		case otherTests || l.settings.startOver:
			j.earlier = nil // every candidate must face the same tests
		default:
			return fmt.Errorf("cannot resume %s: it was made with another %s (%q, now %q); "+
				"use another file, or leave out --resume to overwrite it", j.path, name, before[name], now[name])
		}
	}
	if before[settingIDs] != now[settingIDs] {
		j.earlier = nil
		if tested {
			l.say(Progress{Message: j.path + " is from another release, which named tests differently: every candidate is tested again", Warning: true})
		}
	}
	return nil
}

func digestOfRepros(repros []*probe) string {
	sum := sha256.New()
	for _, p := range repros {
		fmt.Fprintf(sum, "%q %q %t\n", p.name, p.command, p.markers)
		for _, f := range p.supplied {
			fmt.Fprintf(sum, "%q %o %t %x\n", f.Path, f.Mode, f.Remove, sha256.Sum256(f.Content))
		}
	}
	return fmt.Sprintf("%.8x", sum.Sum(nil))
}

// resume gives a change the verdict that it has in the resumed file, if that still holds.
func (l *ledger) resume(c *change) {
	v, found := l.journal.verdicts[c.key]
	switch {
	case !found || l.journal.usableBaseline() == nil || v.BudgetTruncated || v.Regression == verdict.NotEvaluated:
	case hasStatus(&v, verdict.Timeout) && l.journal.earlier.Run.Settings[settingTimeout] != l.file.Run.Settings[settingTimeout]:
	case v.Tests != nil && v.Tests.Partial && !l.settings.FailEarly:
	case v.Selected() && !l.settings.Fast:
	default:
		// Votes are counted across the pool, so their keys must come from one version.
		v.EquivalenceKey, v.Edits, v.BlastRadius = c.verdict.EquivalenceKey, c.verdict.Edits, c.verdict.BlastRadius
		c.verdict = v
	}
}
