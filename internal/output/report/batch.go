package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/verdict"
)

const (
	// mostSections is how many instances get a section of their own; all get a row.
	mostSections   = 1000
	slowestInBatch = 10
	namedInBatch   = 10
)

// Batch describes a folder of runs.
type Batch struct {
	Level     Level      `json:"level"`
	Headline  string     `json:"headline"`
	Caveats   []Note     `json:"caveats,omitempty"`
	Tiers     []Bar      `json:"tiers"`
	Funnel    []Bar      `json:"funnel"`
	Grading   *Grading   `json:"grading,omitempty"`
	Instances []Instance `json:"instances"`
	// SectionsLeftOut counts the instances that have verdicts but only a row.
	SectionsLeftOut int  `json:"sections_left_out,omitempty"`
	Time            Time `json:"time"`
}

// Grading counts instances by what the benchmark's own tests said.
type Grading struct {
	Graded         int `json:"graded"`
	WinnerResolved int `json:"winner_resolved"`
	AnyResolved    int `json:"any_resolved"`
	// WinnerUnknown are graded instances where this report's winner is not the batch's.
	WinnerUnknown int `json:"winner_unknown,omitempty"`
}

// Instance is one bug's row, and its section.
type Instance struct {
	ID       Text           `json:"instance_id"`
	Error    Text           `json:"error,omitempty"`
	Level    Level          `json:"level"`
	Funnel   verdict.Funnel `json:"funnel"`
	Tier     verdict.Tier   `json:"tier"`
	Winner   *Text          `json:"winner"`
	Margin   float64        `json:"margin"`
	Duration float64        `json:"duration"`
	Grade    *Grade         `json:"grade,omitempty"`
	Run      *Run           `json:"run,omitempty"`
}

// Tested reports whether tests judged the pool, so that its counts of passes mean something.
func (i Instance) Tested() bool { return i.Tier != verdict.TierUntested && i.Tier != verdict.TierNone }

// Grade is an instance's result under the benchmark's own tests.
type Grade struct {
	Error    Text `json:"error,omitempty"`
	Warning  Text `json:"warning,omitempty"`
	Resolved int  `json:"resolved"` // candidates
	// WinnerResolved is nil when it is not known.
	WinnerResolved *bool `json:"winner_resolved"`
}

// Outcome says in a word or two how the winner was graded.
func (g Grade) Outcome() string {
	switch {
	case g.Error != "":
		return "not graded"
	case g.WinnerResolved == nil:
		return "unknown"
	case *g.WinnerResolved:
		return "resolved"
	}
	return "unresolved"
}

// Failed lists the instances that have no usable verdicts.
func (b *Batch) Failed() []Instance {
	return slices.DeleteFunc(slices.Clone(b.Instances), func(i Instance) bool { return i.Error == "" })
}

// tally gathers a batch, holding one verdict file at a time.
type tally struct {
	Batch
	dir          string
	strategy     verdict.Strategy
	limits       limits
	sections     int
	stages       stages
	winningVotes int
	withCaveats  int
	repicked     []string // the instances whose winner is not the one that the batch recorded
	seconds      map[string]float64
}

// OfBatch describes the batch in dir. An instance whose verdicts cannot be read or ranked is listed as failed.
func OfBatch(dir string, summary *verdict.Summary, strategy verdict.Strategy) (*Report, error) {
	// A vote among nobody refuses an unknown strategy once, rather than for each instance.
	if _, err := new(verdict.File).Vote(strategy); err != nil {
		return nil, err
	}
	t := &tally{dir: dir, strategy: strategy, limits: limitsFor(min(len(summary.Instances), mostSections)), seconds: map[string]float64{}}
	t.Instances = []Instance{}
	for _, recorded := range summary.Instances {
		instance := Instance{ID: Text(recorded.ID), Error: Text(recorded.Error), Level: levelBad, Tier: verdict.TierNone, Duration: recorded.Duration}
		if err := t.read(recorded, &instance); err != nil {
			instance.Error = cmp.Or(instance.Error, Text(err.Error()))
		}
		instance.Grade = gradeOf(recorded, instance)
		t.Instances = append(t.Instances, instance)
	}
	t.total(summary)
	t.judge(summary)
	return &Report{Title: Text(dir), Strategy: strategy, Batch: &t.Batch}, nil
}

func (t *tally) read(recorded verdict.Instance, instance *Instance) error {
	instance.Funnel = recorded.Funnel
	file, err := recorded.Read(t.dir)
	if file == nil {
		return err
	}
	ranking, err := file.Pick(t.strategy)
	if err != nil {
		return err
	}
	if was, now := recorded.Winner, ranking.Winner; (was == nil) != (now == nil) || was != nil && *was != *now {
		t.repicked = append(t.repicked, recorded.ID)
	}
	b := newBuilder(file, ranking, t.limits)
	run := b.run()
	instance.Funnel, instance.Level = file.Funnel(), run.Answer.Level
	instance.Tier, instance.Winner, instance.Margin = run.Answer.Tier, run.Answer.Winner, run.Answer.Margin
	if t.sections++; t.sections <= mostSections {
		instance.Run = run
	} else {
		t.SectionsLeftOut++
	}
	had := b.stages()
	t.stages = stages{t.stages.tests || had.tests, t.stages.reproduction || had.reproduction}
	t.winningVotes += b.winningVotes()
	t.withCaveats += min(1, len(run.Answer.Caveats))
	for _, stage := range run.Time.Stages {
		t.seconds[string(stage.Label)] += stage.Value
	}
	return nil
}

// gradeOf keeps the grade of the batch's winner from passing for that of another.
func gradeOf(recorded verdict.Instance, now Instance) *Grade {
	g := recorded.Grading
	if g == nil {
		return nil
	}
	grade := &Grade{Error: Text(g.Error), Warning: Text(g.Warning), Resolved: g.Resolved}
	switch {
	case g.Error != "":
	case now.Winner != nil && recorded.Winner != nil && string(*now.Winner) == *recorded.Winner:
		grade.WinnerResolved = &g.WinnerResolved
	case g.Resolved == 0 || now.Winner == nil && recorded.Winner == nil:
		grade.WinnerResolved = new(false)
	}
	return grade
}

func (t *tally) total(summary *verdict.Summary) {
	var sum verdict.Funnel
	tiers, spent := map[verdict.Tier]int{}, map[string]float64{}
	for _, i := range t.Instances {
		sum.Candidates += i.Funnel.Candidates
		sum.Applied += i.Funnel.Applied
		sum.Changed += i.Funnel.Changed
		sum.Distinct += i.Funnel.Distinct
		sum.Passed += i.Funnel.Passed
		sum.Fixed += i.Funnel.Fixed
		tiers[i.Tier]++
		spent[string(i.ID)] = i.Duration
		if i.Grade != nil {
			t.Grading = cmp.Or(t.Grading, &Grading{})
			t.Grading.add(*i.Grade)
		}
	}
	for _, tier := range verdict.Tiers() {
		if tiers[tier] > 0 {
			t.Tiers = append(t.Tiers, bar(Text(tier), float64(tiers[tier]), float64(len(t.Instances))))
		}
	}
	t.Funnel = funnelBars(sum, t.stages, t.winningVotes)
	t.Time = Time{Clock: summary.Duration, Stages: largest(t.seconds, len(t.seconds)), Slowest: largest(spent, slowestInBatch)}
}

func (g *Grading) add(grade Grade) {
	if grade.Error != "" {
		return
	}
	g.Graded++
	if grade.Resolved > 0 || grade.WinnerResolved != nil && *grade.WinnerResolved { // it may resolve only once repaired
		g.AnyResolved++
	}
	if grade.WinnerResolved == nil {
		g.WinnerUnknown++
	} else if *grade.WinnerResolved {
		g.WinnerResolved++
	}
}

// Sentence states the grading.
func (g *Grading) Sentence() string {
	text := fmt.Sprintf("Of %s, the winner resolves %d and some candidate resolves %d.", render.Count(g.Graded, "graded instance"), g.WinnerResolved, g.AnyResolved)
	if g.WinnerUnknown > 0 {
		text += fmt.Sprintf(" In %d the winner is not the one that the batch picked, and its grade is unknown.", g.WinnerUnknown)
	}
	return text
}

// judge words the answer for the whole batch.
func (t *tally) judge(summary *verdict.Summary) {
	var passing, fixing, untested int
	var ungraded, doubtful []string
	for _, i := range t.Instances {
		switch i.Tier {
		case verdict.TierReproduction:
			passing, fixing = passing+1, fixing+1
		case verdict.TierRegression:
			passing++
		case verdict.TierUntested:
			untested++
		}
		if i.Grade != nil && i.Grade.Error != "" {
			ungraded = append(ungraded, fmt.Sprintf("%s (%s)", string(i.ID), string(i.Grade.Error)))
		} else if i.Grade != nil && i.Grade.Warning != "" {
			doubtful = append(doubtful, fmt.Sprintf("%s (%s)", string(i.ID), string(i.Grade.Warning)))
		}
	}
	all := render.Count(len(t.Instances), "instance")
	switch t.Level = levelCaution; {
	case untested > 0 && !t.stages.tests:
		t.Headline = fmt.Sprintf("Nothing was tested. A candidate was picked in %d of %s", untested, all)
	case passing == 0:
		t.Level, t.Headline = levelBad, "Nothing passed in "+all
	default:
		t.Headline = fmt.Sprintf("The winner breaks no test in %d of %s, and also passes a reproduction in %d", passing, all, fixing)
		if fixing == len(t.Instances) {
			t.Level = levelGood
		}
	}
	if failed := len(t.Failed()); failed > 0 {
		t.Headline += fmt.Sprintf("; %d failed", failed)
		if failed == len(t.Instances) {
			t.Level = levelBad
		}
	}
	if t.strategy != summary.Strategy {
		t.Caveats = append(t.Caveats, Note{"The winners here may differ from the batch's, which were picked by", Text(summary.Strategy)})
	} else if len(t.repicked) > 0 {
		label := fmt.Sprintf("Instances in which the batch picked another winner, as an earlier release may have (%d)", len(t.repicked))
		t.Caveats = append(t.Caveats, Note{label, Text(render.Some(t.repicked, namedInBatch))})
	}
	for _, list := range []struct {
		label string
		names []string
	}{
		{"Predictions for unknown instances", summary.Unknown}, {"Unreadable input records", summary.Unreadable},
		{"Instances that could not be graded", ungraded}, {"Instances graded with a warning", doubtful},
	} {
		if len(list.names) > 0 {
			t.Caveats = append(t.Caveats, Note{fmt.Sprintf("%s (%d)", list.label, len(list.names)), Text(render.Some(list.names, namedInBatch))})
		}
	}
	if t.withCaveats > 0 {
		t.Caveats = append(t.Caveats, Note{Label: "Warnings, flaky tests or other caveats apply to " + render.Count(t.withCaveats, "instance")})
	}
}
