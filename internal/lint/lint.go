// Package lint checks a change in memory. A check is a value that sees the
// files before and after and reports findings; it opens and prints nothing.
package lint

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/code/changes"
	"github.com/patchwinnow/winnow/internal/code/syntax"
	"github.com/patchwinnow/winnow/internal/code/testfiles"
	"github.com/patchwinnow/winnow/verdict"
)

// Input is what a check reads.
type Input string

// Only Pairs never scans the repository.
const (
	Pairs       Input = "pairs"        // the changed files, before and after
	PairsClones Input = "pairs+clones" // those, and every file's blocks
	Patch       Input = "patch"        // those, and the whole repository's names
)

// Check is one kind of finding.
type Check struct {
	Name  string
	Doc   string
	Input Input
	run   func(*pass)
	taste bool // code that it warns of may well work; see Linter.CI
}

// coverage stands in for a check's name in a gap that concerns them all.
const coverage = "coverage"

// Checks lists every check, in the order in which they run.
func Checks() []Check {
	return slices.Concat([]Check{syntaxCheck}, patchChecks(), []Check{placeholderCheck, complexityCheck, contractCheck, cloneCheck, weakeningCheck})
}

// Select returns the checks of these names, where "all" stands for every one.
func Select(names ...string) ([]Check, error) {
	all, known := Checks(), []string{}
	for _, check := range all {
		known = append(known, check.Name)
	}
	for _, name := range names {
		if name != "all" && !slices.Contains(known, name) {
			return nil, fmt.Errorf("there is no check %q; choose from %s or all", name, strings.Join(known, ", "))
		}
	}
	return slices.DeleteFunc(all, func(c Check) bool { return !slices.Contains(names, c.Name) && !slices.Contains(names, "all") }), nil
}

// Linter runs checks on changes to one base. It is safe for concurrent use.
type Linter struct {
	Base   *changes.Base
	Checks []Check
	// Unnamed says that nobody asked for the checks by name, so one that lacks its settings stays silent.
	Unnamed bool
	// Python is the outside compiler, if the caller allows one.
	Python Compiler
	// PythonIsCertain says that it is the interpreter that the tests use.
	PythonIsCertain bool
	// ForPool says that the changes are rival candidates. They may not silence findings with comments
	// of their own, and a large repository is not parsed just to advise them of copies.
	ForPool bool
	// CI keeps warnings for what is very likely broken, and makes the others advisories. A change may not
	// silence findings with comments of its own, and source that is too large to read or to parse is a fatal gap.
	CI bool
	// Observe also lists the repeated blocks that a change leaves as they were, which takes a scan.
	Observe bool
	// Hasty says that an agent waits. In a large repository, blocks that are only reworked
	// in place are then compared with the code as it was last scanned.
	Hasty bool

	memo sync.Map // see once
}

// Compiler finds the first syntax error in a source file. It returns line 0 and
// no message for a good file, and an error when it cannot tell.
type Compiler interface {
	Compile(ctx context.Context, source []byte) (line int, message string, err error)
}

// once works something out about the base a single time, however many changes ask for it.
func once[T any](l *Linter, kind, name string, compute func() T) T {
	key := [2]string{kind, name}
	value, known := l.memo.Load(key)
	if !known {
		value, _ = l.memo.LoadOrStore(key, sync.OnceValue(compute))
	}
	return value.(func() T)()
}

func (l *Linter) tests() *testfiles.Index {
	return once(l, "tests", "", func() *testfiles.Index { return testfiles.New(l.Base.Files) })
}

// Result is what the checks made of one change.
type Result struct {
	ID       string            `json:"id"`
	Findings []verdict.Finding `json:"findings"`
	Observed *Observed         `json:"observed,omitempty"`
	Silenced int               `json:"silenced,omitempty"` // findings that a comment or the settings turned off
	Checkers []CheckerRun      `json:"checkers,omitempty"`
}

// Run checks one change. Its findings come gravest first, then by place.
func (l *Linter) Run(ctx context.Context, change *candidates.Change, gaps ...changes.Gap) Result {
	defer KeepTrees(change)()
	p := newPass(ctx, l, change)
	p.guarded(Check{Name: coverage, run: func(p *pass) { p.cover(gaps) }})
	for _, check := range l.Checks {
		if len(change.Files) > 0 {
			p.guarded(check)
		}
	}
	p.guarded(Check{Name: coverage, run: (*pass).distrust})
	result := Result{Findings: append(p.findings, p.gapFindings()...), Silenced: p.silenced, Checkers: p.checkers}
	order := []verdict.Severity{verdict.SeverityError, verdict.SeverityWarning, verdict.SeverityAdvisory, verdict.SeverityNotChecked}
	slices.SortStableFunc(result.Findings, func(a, b verdict.Finding) int {
		return cmp.Or(slices.Index(order, a.Severity)-slices.Index(order, b.Severity), cmp.Compare(a.Path, b.Path), a.Line-b.Line)
	})
	if !p.observed.isZero() {
		result.Observed = &p.observed
	}
	return result
}

// KeepTrees has a change's files parsed once for all their readers, until release is called.
func KeepTrees(change *candidates.Change) (release func()) {
	const mostBytes = 4 << 20 // trees take about ten times as much
	var texts [][]byte
	room := mostBytes
	for _, f := range change.Files {
		for _, blob := range []*candidates.Blob{f.New, f.Old} {
			if blob != nil && len(blob.Content) <= room {
				texts, room = append(texts, blob.Content), room-len(blob.Content)
			}
		}
	}
	return syntax.Keep(texts...)
}

// guarded keeps one check's panic from the others, and from passing for silence.
func (p *pass) guarded(check Check) {
	defer func() {
		if cause := recover(); cause != nil {
			p.fail(fmt.Errorf("%v", cause))
		}
	}()
	if p.check = check; p.ctx.Err() != nil {
		p.fail(context.Cause(p.ctx))
	} else {
		check.run(p)
	}
}

// Fails reports whether a finding fails a gate on these severities. So does, whichever
// they are, a certain syntax error, a patch that does not fit, or a check that broke down.
func Fails(f verdict.Finding, severities []verdict.Severity) bool {
	if len(severities) == 0 {
		return false
	}
	var detail gapDetail
	return slices.Contains(severities, f.Severity) || f.Severity == verdict.SeverityError ||
		f.Severity == verdict.SeverityNotChecked && json.Unmarshal(f.Detail, &detail) == nil && detail.Fatal
}

// Severities reads the names that a gate may fail on.
func Severities[T ~string](names []T) ([]verdict.Severity, error) {
	var severities []verdict.Severity
	for _, name := range names {
		switch severity := verdict.Severity(strings.TrimSpace(string(name))); severity {
		case verdict.SeverityError, verdict.SeverityWarning, verdict.SeverityAdvisory, verdict.SeverityNotChecked:
			severities = append(severities, severity)
		default:
			return nil, fmt.Errorf("there is no severity %q; choose from error, warning, advisory or not_checked", name)
		}
	}
	slices.Sort(severities)
	return slices.Compact(severities), nil
}
