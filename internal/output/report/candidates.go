package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/verdict"
)

// Cluster is ranked candidates that made the same change.
type Cluster struct {
	Rank    int        `json:"rank"`
	Score   float64    `json:"score"`
	Members List[Text] `json:"members"`
	// Representative is the member whose diff is shown.
	Representative Candidate `json:"representative"`
	// Remarked are the other members that have repairs, findings or edits that were set aside.
	Remarked List[Candidate] `json:"remarked"`
}

// Group is unranked candidates that fell at the same hurdle.
type Group struct {
	Fate       string          `json:"fate"`
	Candidates List[Candidate] `json:"candidates"`
	// Causes counts the reasons of candidates that were not judged, where there are too many to list.
	Causes List[Bar] `json:"causes,omitzero"`
}

// Candidate is what there is to say about one patch.
type Candidate struct {
	ID       Text           `json:"id"`
	Reason   Text           `json:"reason,omitempty"` // what kept it from doing better
	Refusals *Excerpt       `json:"refusals,omitempty"`
	Notes    List[Note]     `json:"notes"` // repairs and lint findings
	Diff     *Excerpt       `json:"diff,omitempty"`
	Reach    List[Reach]    `json:"reach,omitzero"`     // of the diff's files
	RestsOn  string         `json:"rests_on,omitempty"` // what --fast ran in place of the whole command
	SetAside List[SetAside] `json:"set_aside"`
	Outputs  []Output       `json:"outputs,omitempty"`
	// ExecutedAs is the identical candidate whose run this one shares.
	ExecutedAs Text `json:"executed_as,omitempty"`
}

// HasDetails reports whether there is more to show than the id and the reason.
func (c Candidate) HasDetails() bool {
	return c.Diff != nil || c.Refusals != nil || c.RestsOn != "" || len(c.Outputs)+c.Reach.Total()+c.Notes.Total()+c.SetAside.Total() > 0
}

// SetAside is an edit that the candidate was judged without.
type SetAside struct {
	Path   Text     `json:"path"`
	Reason Text     `json:"reason"`
	Diff   *Excerpt `json:"diff,omitempty"`
}

// Output is the end of what a command printed.
type Output struct {
	Stage  string   `json:"stage"`
	Ending string   `json:"ending"`
	Stdout *Excerpt `json:"stdout,omitempty"`
	Stderr *Excerpt `json:"stderr,omitempty"`
}

func (b *builder) cluster(cluster verdict.Cluster) Cluster {
	var remarked []*verdict.Candidate
	for _, id := range cluster.Members {
		if c := b.byID[id]; id != cluster.Representative && len(c.Apply.Repairs)+len(c.Findings)+len(c.SetAside) > 0 {
			remarked = append(remarked, c)
		}
	}
	first := b.byID[cluster.Representative]
	var reason string
	switch fate := b.fateOf(first); {
	case fate == fateNotJudged && b.stages().tests:
		reason = "not judged: " + first.Reason
	case fate != fateNotJudged && fate != fateOutranked:
		reason = render.Shortfall(first, b.ranking)
	}
	return Cluster{
		Rank: cluster.Rank, Score: cluster.Score, Members: listOf(cluster.Members, b.names, textOf),
		Representative: b.candidate(standing{first, reason}), Remarked: listOf(remarked, b.names, b.remarks),
	}
}

// The hurdles, from the last to the first.
const (
	fateOutranked    = "Outranked"
	fateReproduction = "Did not pass the reproduction"
	fateRegression   = "Broke the tests"
	fateTimeout      = "Timed out"
	fateNotJudged    = "Not judged"
	fateRejected     = "Rejected by lint"
	fateUnchanged    = "Changed no code"
	fateRefused      = "Did not apply"
)

var fates = []string{fateOutranked, fateReproduction, fateRegression, fateTimeout, fateNotJudged, fateRejected, fateUnchanged, fateRefused}

func (b *builder) fateOf(c *verdict.Candidate) string {
	run := &b.file.Run
	isCode := func(e verdict.FileEdit) bool { return e.Role == verdict.RoleCode }
	switch {
	case c.Apply.Status == verdict.ApplyFailed:
		return fateRefused
	case c.Apply.Status != verdict.ApplyOK:
		return fateNotJudged
	case verdict.Rejection(c.Findings, run.LintFailOn) != "":
		return fateRejected
	case c.Key() == "", b.excluded[c.ID] != "" && len(c.Edits) > 0 && !slices.ContainsFunc(c.Edits, isCode):
		return fateUnchanged
	case run.NoTests:
		return fateOutranked
	case run.Baseline != verdict.BaselineOK:
		return fateNotJudged
	case c.Regression == verdict.Failed && b.ranking.Good && b.ranking.Outranked[c.ID] != "": // it breaks only disputed tests
		return fateOutranked
	case c.Regression == verdict.Timeout:
		return fateTimeout
	case c.Regression == verdict.Failed:
		return fateRegression
	case c.Regression != verdict.Passed:
		return fateNotJudged
	case c.Reproduction != nil && !c.Fixes():
		return fateReproduction
	}
	return fateOutranked
}

// standing is a candidate and why it did no better.
type standing struct {
	*verdict.Candidate
	reason string
}

// others sorts the candidates that are in no cluster by their fate.
func (b *builder) others() map[string][]standing {
	ranked := map[string]bool{}
	for _, cluster := range b.ranking.Clusters {
		for _, id := range cluster.Members {
			ranked[id] = true
		}
	}
	others := map[string][]standing{}
	for i := range b.file.Candidates {
		c := &b.file.Candidates[i]
		if ranked[c.ID] {
			continue
		}
		fate, reason := b.fateOf(c), b.excluded[c.ID]
		switch {
		case fate == fateRefused && len(c.Apply.Reasons) > 0:
			reason = render.Refusal(c.Apply.Reasons...)
		case fate == fateNotJudged && !strings.Contains(reason, c.Reason): // the vote may give only the kind of cause
			reason = strings.TrimPrefix(reason+": "+c.Reason, ": ")
		case reason != "":
		default:
			reason = render.Shortfall(c, b.ranking)
		}
		others[fate] = append(others[fate], standing{c, reason})
	}
	return others
}

func (b *builder) groups(others map[string][]standing) []Group {
	var groups []Group
	for _, fate := range fates {
		if len(others[fate]) == 0 {
			continue
		}
		group := Group{Fate: fate, Candidates: listOf(others[fate], b.perGroup, b.candidate)}
		if fate == fateNotJudged && group.Candidates.LeftOut > 0 {
			group.Causes = b.causes(others[fate])
		}
		groups = append(groups, group)
	}
	return groups
}

func (b *builder) causes(unjudged []standing) List[Bar] {
	counts := map[string]float64{}
	for _, s := range unjudged {
		counts[s.reason]++
	}
	return firstOf(largest(counts, len(counts)), b.names)
}

func (b *builder) inRankOrder(others map[string][]standing) []*verdict.Candidate {
	var all []*verdict.Candidate
	for _, cluster := range b.ranking.Clusters {
		for _, id := range cluster.Members {
			all = append(all, b.byID[id])
		}
	}
	for _, fate := range fates {
		for _, other := range others[fate] {
			all = append(all, other.Candidate)
		}
	}
	return all
}

func (b *builder) candidate(s standing) Candidate {
	diff := b.head(s.Diff)
	c := b.remarks(s.Candidate)
	c.Reason, c.Diff, c.Reach, c.RestsOn = Text(s.reason), diff, b.fileReaches(s.Candidate), restsOn(s.Candidate)
	if refusals := strings.Join(s.Apply.Reasons, "\n"); refusals != s.reason {
		c.Refusals = b.head(refusals)
	}
	tails := s.Tails
	if original := b.byID[s.ExecutedAs]; original != nil && s.ExecutedAs != "" && original != s.Candidate {
		c.ExecutedAs, tails = Text(original.ID), cmp.Or(tails, original.Tails)
	}
	if tails != nil && tails.Regression != nil {
		c.Outputs = append(c.Outputs, b.output("tests", tails.Regression))
	}
	if tails != nil && tails.Reproduction != nil {
		c.Outputs = append(c.Outputs, b.output("reproduction", tails.Reproduction))
	}
	return c
}

// remarks describes what may differ between candidates that make the same change.
func (b *builder) remarks(c *verdict.Candidate) Candidate {
	var notes []Note
	for _, f := range c.Findings {
		notes = append(notes, Note{"Lint", Text(fmt.Sprintf("%s: %s: %s (%s)", cmp.Or(f.Location, f.Path, "patch"), f.Severity, f.Message, f.Check))})
	}
	for _, r := range c.Apply.Repairs {
		place := fmt.Sprintf("block %d", r.Block)
		if r.Path != "" {
			place += " (" + r.Path + ")"
		}
		notes = append(notes, Note{"Repair", Text(fmt.Sprintf("%s %s: %s", place, r.Kind, r.Detail))})
	}
	return Candidate{
		ID: Text(c.ID), Notes: firstOf(notes, b.names),
		SetAside: listOf(c.SetAside, b.names, func(edit verdict.SetAside) SetAside {
			return SetAside{Path: Text(edit.Path), Reason: Text(edit.Reason), Diff: b.head(edit.Diff)}
		}),
	}
}

func (b *builder) output(stage string, command *verdict.Command) Output {
	ending := "no exit code"
	if command.Status == verdict.Timeout {
		ending = "timed out"
	} else if command.ExitCode != nil {
		ending = fmt.Sprintf("exit code %d", *command.ExitCode)
	}
	return Output{Stage: stage, Ending: ending + " after " + duration(command.Duration), Stdout: b.tail(command.StdoutTail), Stderr: b.tail(command.StderrTail)}
}
