package pipeline

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/patchwinnow/winnow/internal/judge"
	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/internal/sys/version"
	"github.com/patchwinnow/winnow/verdict"
)

// ledger is the verdict file of one pool while it is made, and the only writer of it.
type ledger struct {
	settings *settings
	subject  *subject
	progress func(Progress)
	journal  *journal
	started  time.Time
	changes  []*change // distinct, by first appearance

	mu          sync.Mutex // guards what follows, and progress
	file        verdict.File
	seconds     map[string]float64
	done, total int // changes tested, and to test
}

func openLedger(s *settings, subject *subject, pool Pool) (l *ledger, err error) {
	l = &ledger{settings: s, subject: subject, progress: pool.Progress, started: time.Now(), seconds: map[string]float64{}}
	base := subject.revision
	l.file.Run = verdict.Run{
		Receipt: verdict.Receipt{Repo: subject.repo.Root, Head: base.Commit[:8], Tree: base.Tree[:8], Dirty: subject.dirty, Cache: "none"},
		Timeout: int(s.fullTimeout().Seconds() + 0.999), Jobs: s.Jobs, Candidates: len(pool.Candidates), RepeatBaseline: s.RepeatBaseline,
		AllowTestConfigEdits: s.AllowTestConfigEdits, AllowTestEdits: s.AllowTestEdits, NoTests: s.NoTests, LintFailOn: s.LintFailOn,
		FormatVersion: verdict.FormatVersion, Winnow: version.String(), Instance: s.Instance, Base: base.Commit,
	}
	for _, warning := range subject.warnings {
		l.warn("%s", warning)
	}
	l.journal, err = openJournal(pool.Output, s.Resume, pool.inputs(subject))
	return l, err
}

func (l *ledger) say(p Progress) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.tell(p)
}

// tell is say for a caller that holds the lock.
func (l *ledger) tell(p Progress) {
	if l.progress != nil {
		l.progress(p)
	}
}

// warn tells the user now, and keeps the warning in the verdict file.
func (l *ledger) warn(format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	l.mu.Lock()
	defer l.mu.Unlock()
	if at, known := slices.BinarySearch(l.file.Run.Warnings, message); !known {
		l.file.Run.Warnings = slices.Insert(l.file.Run.Warnings, at, message)
		l.tell(Progress{Message: message, Warning: true})
	}
}

func (l *ledger) spend(stage string, took time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.seconds[stage] += took.Seconds()
}

func (l *ledger) recordBaseline(b *baseline) {
	copyBaseline(&l.file.Run, &b.record)
	for _, warning := range b.record.Warnings {
		l.warn("%s", warning)
	}
}

// settle gives every candidate of a change its verdict. The first carries the time and output.
func (l *ledger) settle(c *change, v verdict.Candidate) {
	c.verdict, c.settled, v.ExecutedAs = v, true, ""
	if v.Duration > 0 || hasStatus(&v, verdict.Passed, verdict.Failed, verdict.Timeout, verdict.Error) {
		v.ExecutedAs = l.file.Candidates[c.members[0]].ID
	}
	for _, index := range c.members {
		l.file.Candidates[index] = l.verdictOf(index, v)
		v.Duration, v.Tails = 0, nil
	}
}

// verdictOf is a change's verdict as one of its candidates has it.
func (l *ledger) verdictOf(index int, v verdict.Candidate) verdict.Candidate {
	own := &l.file.Candidates[index]
	v.ID, v.Index, v.Apply, v.SetAside, v.Edits = own.ID, own.Index, own.Apply, own.SetAside, own.Edits
	return v
}

// record makes a tested change's verdict known: to its candidates, to the file on disk and to the user.
func (l *ledger) record(c *change, v verdict.Candidate) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !c.settled {
		l.done++
	}
	l.settle(c, v)
	parts := []string{"regression " + string(v.Regression)}
	if v.Regression == verdict.NotEvaluated && v.Reason != reasonDecided {
		parts[0] += " (" + v.Reason + ")"
	}
	if v.Selected() && v.Tests.Selection.Tests != nil {
		parts[0] += fmt.Sprintf(" (%d of %d tests)", v.Tests.Ran, v.Tests.Selection.Of)
	}
	if reproduced(&v) {
		parts = append(parts, "reproduction "+string(*v.Reproduction))
	}
	if copies := len(c.members) - 1; copies > 0 {
		parts = append(parts, fmt.Sprintf("%d identical", copies))
	}
	// An unevaluated change may get another turn, and a file holds each candidate once.
	if v.Regression != verdict.NotEvaluated {
		if err := l.journal.add(l.file.Candidates, c.members); err != nil {
			return err
		}
	}
	l.tell(Progress{Done: l.done, Total: l.total, Message: l.file.Candidates[c.members[0]].ID + ": " + strings.Join(parts, ", ")})
	return nil
}

// pointOutDisputes says now what a vote will. The file needs no warning, since it holds the evidence.
func (l *ledger) pointOutDisputes() {
	if !slices.ContainsFunc(l.changes, func(c *change) bool { return c.verdict.Regression == verdict.Failed }) {
		return
	}
	ranking, _ := l.file.Vote("") // the default strategy serves any file
	for _, dispute := range firstOf(ranking.Disputed, rerunTests) {
		l.say(Progress{Message: render.Dispute(dispute), Warning: true})
	}
}

// soFar is the file without the candidates that still wait for their tests.
func (l *ledger) soFar() *verdict.File {
	open := map[int]bool{}
	for _, c := range l.changes {
		for _, index := range c.members {
			open[index] = !c.settled
		}
	}
	known := slices.DeleteFunc(slices.Clone(l.file.Candidates), func(v verdict.Candidate) bool { return open[v.Index] })
	return &verdict.File{Run: l.file.Run, Candidates: known}
}

// finish fills in what only the whole run can say, and closes the file.
func (l *ledger) finish() error {
	var flaky []string
	if tests := l.file.Run.BaselineTests; tests != nil {
		flaky = slices.Clone(tests.Flaky)
	}
	for i, c := range l.file.Candidates {
		if c.Reach == nil {
			l.file.Candidates[i].Reach = &verdict.Reach{Status: verdict.ReachUnknown, Reason: "no watched test ran on it"}
		}
		l.file.Run.BudgetTruncated = l.file.Run.BudgetTruncated || c.BudgetTruncated
		if c.Tests != nil {
			flaky = append(flaky, c.Tests.Flaky...)
		}
	}
	for stage, seconds := range l.seconds {
		l.seconds[stage] = judge.Rounded(seconds)
	}
	l.file.End = &verdict.End{
		Candidates: len(l.file.Candidates), Duration: judge.Rounded(time.Since(l.started).Seconds()),
		Flaky: distinct(flaky), Seconds: l.seconds,
	}
	return l.journal.finish(&l.file)
}
