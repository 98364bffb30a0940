package gate

import (
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/patchwinnow/winnow/internal/sys/git"
	"github.com/patchwinnow/winnow/verdict"
)

// Outcome is how a check or the whole gate ended.
type Outcome string

// The outcomes. Only Fail blocks.
const (
	Pass Outcome = "pass"
	Warn Outcome = "warn"
	Fail Outcome = "fail"
)

func (o Outcome) worse(other Outcome) Outcome {
	if o == Fail || other == Pass {
		return o
	}
	return other
}

// Result is what one check said.
type Result struct {
	Name, Source string
	Config       string // the file that declares it, relative to its repository
	Trigger      Trigger
	Outcome      Outcome
	Findings     []verdict.Finding

	skipped  bool   // it passes without counting as a pass; its one finding says why
	note     string // what it saw, if that is not plain
	degraded error  // why it could not judge
}

// Report is the gate's answer.
type Report struct {
	Outcome  Outcome
	Blocked  Trigger // the first event that may not go ahead
	Checks   []Result
	Notes    []string
	Degraded []string // what went wrong in the gate itself; then the outcome is never Pass
}

// Degrade records that something could not be judged.
func (r *Report) Degrade(cause error) {
	r.Outcome = r.Outcome.worse(Warn)
	r.Degraded = appendNew(r.Degraded, cause.Error())
}

func appendNew(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

type policy string

const (
	anyFail      policy = "any_fail"
	allFail      policy = "all_fail"
	majorityFail policy = "majority_fail"
)

// decide counts no warnings, and makes a warning of failures that do not block.
func (p policy) decide(results []Result) Outcome {
	count := map[Outcome]int{}
	for _, r := range results {
		if !r.skipped {
			count[r.Outcome]++
		}
	}
	switch excused := p == allFail && count[Pass] > 0 || p == majorityFail && count[Fail] <= count[Pass]; {
	case count[Fail] > 0 && !excused:
		return Fail
	case count[Fail]+count[Warn] > 0:
		return Warn
	}
	return Pass
}

// Run runs the checks that the events call for. A check that is unfinished at ctx's deadline fails.
func Run(ctx context.Context, events []Event) Report {
	r := gateRun{report: Report{Outcome: Pass}, done: map[string]Result{}}
	for _, event := range events {
		if root := git.RootOf(event.dir); root != "" && r.report.Outcome != Fail {
			r.event(ctx, event, root)
		}
	}
	return r.report
}

type gateRun struct {
	report Report
	done   map[string]Result // so that `git commit && git push` runs a check once
}

func (r *gateRun) event(ctx context.Context, event Event, root string) {
	defer func() {
		if cause := recover(); cause != nil { // a panic's exit code is the one that blocks
			r.report.Degrade(fmt.Errorf("internal error: %v", cause))
		}
	}()
	// Past the deadline the checks must still be found, so that they can fail.
	s, err := newScope(context.WithoutCancel(ctx), event, root)
	if err != nil {
		r.report.Degrade(err)
		return
	}
	defer s.replica.close()
	for _, g := range r.groups(s) {
		results := r.checks(ctx, s, g)
		if len(results) == 0 {
			continue
		}
		for _, note := range s.notes {
			r.report.Notes = appendNew(r.report.Notes, note)
		}
		rule := anyFail
		if g.config.Gate != nil {
			rule = g.config.Gate.Policy
		}
		if r.report.Outcome = r.report.Outcome.worse(rule.decide(results)); r.report.Outcome == Fail {
			r.report.Blocked = event.trigger
		}
	}
}

// A group is a configuration and the files that have none nearer.
type group struct {
	config *Config
	files  []string
	// lintOnly says that its files only come with a merge. Other checks cannot tell the merge's faults from the branch's.
	lintOnly bool
}

func (r *gateRun) groups(s *scope) []*group {
	byDir := map[string]*group{}
	var nearest func(dir string) *group
	nearest = func(dir string) *group {
		if g, known := byDir[dir]; known {
			return g
		}
		var g *group
		// The settings of a repository inside this one are not this one's.
		if folder := filepath.Join(s.repo.Root, dir); git.RootOf(existing(folder)) == s.repo.Root {
			if config, err := Load(folder); err != nil {
				r.unreadable(s, dir, err)
			} else if config != nil {
				g = &group{config: config}
			}
		}
		if g == nil && dir != "." {
			g = nearest(path.Dir(dir))
		}
		byDir[dir] = g
		return g
	}
	chosen := map[string]*group{}
	for _, file := range s.files {
		if g := nearest(path.Dir(file)); g != nil {
			g.files, chosen[g.config.Path] = append(g.files, file), g
		}
	}
	if len(s.files) == 0 || s.trigger == Push {
		if g := nearest("."); g != nil {
			chosen[g.config.Path] = g
		}
	}
	for _, file := range s.inherited {
		if g := nearest(path.Dir(file)); g != nil && chosen[g.config.Path] == nil {
			g.lintOnly, chosen[g.config.Path] = true, g
		}
	}
	var groups []*group
	for _, name := range slices.Sorted(maps.Keys(chosen)) {
		groups = append(groups, chosen[name])
	}
	return groups
}

// unreadable keeps a typo from opening the gate. Settings are read from disk, so their repair is never held up.
func (r *gateRun) unreadable(s *scope, dir string, cause error) {
	if isSample := slices.Contains(strings.Split(dir, "/"), "testdata"); isSample || s.untrusted != nil && !s.shut {
		r.report.Degrade(cause)
		return
	}
	const name = "settings"
	r.report.Outcome, r.report.Blocked = Fail, s.trigger
	r.report.Checks = append(r.report.Checks, Result{
		Name: name, Source: name, Config: path.Join(dir, OwnFile), Trigger: s.trigger, Outcome: Fail,
		Findings: []verdict.Finding{{Check: name, Severity: verdict.SeverityError, Message: cause.Error()}},
	})
}

// checks runs a group's checks, and reports them in the order of their file.
func (r *gateRun) checks(ctx context.Context, s *scope, g *group) []Result {
	var pool errgroup.Group
	pool.SetLimit(1)
	if g.config.Gate != nil && g.config.Gate.Parallel {
		pool.SetLimit(max(4, runtime.NumCPU()))
	}
	var keys []string
	results := make([]Result, len(g.config.Checks))
	for i, check := range g.config.Checks {
		if !check.runsOn(s.trigger) || g.lintOnly && check.Source.Type != "lint" {
			continue
		}
		j := &job{Check: check, scope: s, config: g.config, files: g.files}
		key, result := fmt.Sprint(g.config.Path, i, s.start, s.strays, s.lost, j.inputs()), &results[len(keys)]
		keys = append(keys, key)
		var known bool
		if *result, known = r.done[key]; !known {
			pool.Go(func() error {
				*result = j.run(ctx)
				return nil
			})
		}
	}
	_ = pool.Wait() // a job's failure is in its result
	for i, key := range keys {
		if _, known := r.done[key]; known {
			continue
		}
		r.done[key] = results[i]
		r.report.Checks = append(r.report.Checks, results[i])
		if note := results[i].note; note != "" {
			r.report.Notes = appendNew(r.report.Notes, note)
		}
		if err := results[i].degraded; err != nil {
			r.report.Degrade(fmt.Errorf("check %q: %w", results[i].Name, err))
		}
	}
	return results[:len(keys)]
}
