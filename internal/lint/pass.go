package lint

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/code/changes"
	"github.com/patchwinnow/winnow/internal/code/index"
	"github.com/patchwinnow/winnow/verdict"
)

// pass is one change on its way through the checks, which run one after another.
type pass struct {
	*Linter
	ctx    context.Context
	change *candidates.Change
	pairs  []*pair // the changed regular files, with renames joined
	check  Check   // the one that is running

	before, after *index.Snapshot // see snapshots
	shared        map[any]any     // see share
	readAhead     sync.Once

	findings []verdict.Finding
	gaps     []gap
	gapPaths map[gap][]string
	observed Observed
	checkers []CheckerRun
	silenced int
	pairOf   map[string]*pair // by the path of the new side
}

func newPass(ctx context.Context, l *Linter, change *candidates.Change) *pass {
	p := &pass{Linter: l, ctx: ctx, change: change, findings: []verdict.Finding{}, shared: map[any]any{}, gapPaths: map[gap][]string{}, pairOf: map[string]*pair{}}
	p.pairs = p.pairFiles()
	for _, f := range p.pairs {
		if f.new != nil {
			p.pairOf[f.new.path] = f
		}
	}
	return p
}

// share works something out about the change once, for all the checks that ask for it. name is a string or a struct.
func share[T any](p *pass, name any, compute func() T) T {
	if _, known := p.shared[name]; !known {
		p.shared[name] = compute()
	}
	return p.shared[name].(T)
}

// snapshots returns the whole repository before and after the change. The first call of a run scans it, so
// a check asks only once it has something to look up. If that fails, the failure is reported and ok is false.
func (p *pass) snapshots() (before, after *index.Snapshot, ok bool) {
	if p.check.Input == Pairs {
		panic("the check says that it reads only the changed files")
	}
	if p.before == nil {
		before, err := p.Base.Snapshot()
		if errors.Is(err, changes.ErrNotIndexed) {
			p.skip("no_tag_cache", err.Error())
			return nil, nil, false
		} else if err != nil {
			p.fail(fmt.Errorf("the repository could not be scanned: %w", err))
			return nil, nil, false
		}
		p.before, p.after = before, before.With(p.change)
		for path, f := range p.pairOf {
			if file := p.after.File(path); file != nil {
				file.Offer(f.new.language, f.new.read)
			}
		}
	}
	return p.before, p.after, true
}

// distrust says so if what the checks read from the snapshots may be wrong.
func (p *pass) distrust() {
	if p.before == nil {
		return
	}
	if err := cmp.Or(p.before.Err(), p.after.Err()); err != nil {
		p.fail(err)
	}
}

// finding is what a check has to say. Its place is in the files after the change.
type finding struct {
	severity      verdict.Severity
	path          string
	line, endLine int32
	message       string
	evidence      string
	detail        any  // anything that encodes as a JSON object
	mayWork       bool // as Check.taste, for this finding alone
}

// report records a finding of the running check, unless it is silenced.
func (p *pass) report(f finding) { p.reportAt(p.sideAt(f.path), f) }

func (p *pass) reportAt(at *side, f finding) {
	if p.isSilenced(f, at) {
		p.silenced++
		return
	}
	if p.CI && f.severity == verdict.SeverityWarning && (p.check.taste || f.mayWork) {
		f.severity = verdict.SeverityAdvisory
	}
	found := newFinding(p.check.Name, f)
	if at != nil {
		found.Source = clip(at.line(f.line))
	}
	p.findings = append(p.findings, found)
}

// sideAt is a file after the change, which may be one that the change does not touch.
func (p *pass) sideAt(path string) *side {
	if f := p.pairOf[path]; f != nil {
		return f.new
	} else if p.after != nil && p.after.File(path) != nil {
		return share(p, "untouched "+path, func() *side {
			if source, err := p.after.File(path).Source(); err == nil {
				return p.newSide(path, source)
			}
			return nil
		})
	}
	return nil
}

func newFinding(check string, f finding) verdict.Finding {
	found := verdict.Finding{
		Check: check, Severity: f.severity, Message: f.message, Evidence: f.evidence,
		Path: f.path, Line: int(f.line), EndLine: int(f.endLine), Location: cmp.Or(f.path, "(repository)"),
	}
	if f.line > 0 {
		found.Location = place(f.path, f.line)
	}
	if f.detail != nil {
		var err error
		if found.Detail, err = json.Marshal(f.detail); err != nil {
			panic(err)
		}
	}
	return found
}

func place(path string, line int32) string { return fmt.Sprintf("%s:%d", path, line) }
