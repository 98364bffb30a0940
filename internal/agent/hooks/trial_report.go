package hooks

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/patchwinnow/winnow/internal/output/render"
)

// What a check needs before it is set to block.
const (
	neededFindings = 50
	neededPercent  = 90
)

// Report sums up a trial.
type Report struct {
	Records            int            `json:"records"`
	UnreadableLines    list[int]      `json:"unreadable_lines"`
	Outcomes           map[string]int `json:"outcomes"`
	DegradedReasons    map[string]int `json:"degraded_reasons"`
	Transcripts        int            `json:"transcripts"`
	MissingTranscripts int            `json:"missing_transcripts"`
	Checks             list[*score]   `json:"checks"`

	isLabelled bool
}

// A score is how one check has done.
type score struct {
	Check     string       `json:"check"`
	Findings  int          `json:"findings"`
	Applied   int          `json:"applied"`
	Classes   map[fate]int `json:"classes"`
	Correct   int          `json:"correct"`
	Labelled  int          `json:"labelled"`
	Qualifies bool         `json:"qualifies"`
	Shortfall string       `json:"shortfall,omitempty"`
}

// Report counts the outcomes, and what became of each check's findings.
func (t *Trial) Report() Report {
	r := Report{
		Records: len(t.records), UnreadableLines: t.unreadable, Transcripts: len(t.written),
		Outcomes: map[string]int{}, DegradedReasons: map[string]int{}, isLabelled: t.isLabelled,
	}
	for _, record := range t.records {
		if r.Outcomes[record.Outcome]++; record.Outcome == degraded {
			r.DegradedReasons[record.Reason]++
		}
	}
	for _, written := range t.written {
		if written == nil {
			r.MissingTranscripts++
		}
	}
	scores := map[string]*score{}
	for _, c := range t.cases {
		if scores[c.Check] == nil {
			scores[c.Check] = &score{Check: c.Check, Classes: map[fate]int{notApplied: 0, unresolved: 0, unobserved: 0, actedOn: 0, notActedOn: 0}}
		}
		scores[c.Check].add(c)
	}
	for _, check := range slices.Sorted(maps.Keys(scores)) {
		s := scores[check]
		s.Shortfall = s.shortfall()
		s.Qualifies, r.Checks = s.Shortfall == "", append(r.Checks, s)
	}
	return r
}

func (s *score) add(c *trialCase) {
	s.Findings++
	if s.Classes[c.fate]++; c.wasApplied() {
		s.Applied++
	}
	if c.label != "" {
		s.Labelled++
	}
	if c.label == correct {
		s.Correct++
	}
}

func (s *score) shortfall() string {
	switch {
	case s.Applied < neededFindings:
		return fmt.Sprintf("%s, under %d", render.Count(s.Applied, "applied finding"), neededFindings)
	case s.Labelled < samplePerCheck:
		return fmt.Sprintf("%d of a sample of %d labelled; see --sample-out and --labels", s.Labelled, samplePerCheck)
	case 100*s.Correct < neededPercent*s.Labelled:
		return fmt.Sprintf("labelled precision under %d%%", neededPercent)
	}
	return ""
}

// Text is the report for people.
func (r Report) Text() string {
	var b strings.Builder
	o := r.Outcomes
	fmt.Fprintf(&b, "Log: %s.\nOutcomes: clean %d, advisory %d, blocked %d, degraded %d, skipped %d.\nTranscripts: %d named, %d missing.\n",
		render.Count(r.Records, "record"), o[clean], o[advisory], o[blocked], o[degraded], o[skipped], r.Transcripts, r.MissingTranscripts)
	var lines, reasons []string
	for _, number := range r.UnreadableLines {
		lines = append(lines, strconv.Itoa(number))
	}
	if len(lines) > 0 {
		fmt.Fprintf(&b, "Unreadable lines, left out: %s.\n", render.Some(lines, 5))
	}
	byCount := func(x, y string) int { return cmp.Or(r.DegradedReasons[y]-r.DegradedReasons[x], cmp.Compare(x, y)) }
	for _, reason := range slices.SortedFunc(maps.Keys(r.DegradedReasons), byCount) {
		reasons = append(reasons, fmt.Sprintf("%d: %s", r.DegradedReasons[reason], render.Line(reason)))
	}
	b.WriteString(listed("Why calls were degraded:", reasons, 3))
	for _, s := range r.Checks {
		c := s.Classes
		fmt.Fprintf(&b, "\n%s: %s\n  not applied %d, unresolved %d, unobserved %d, acted on %d, not acted on %d\n  applied %d\n",
			render.Line(s.Check), render.Count(s.Findings, "finding"), c[notApplied], c[unresolved], c[unobserved], c[actedOn], c[notActedOn], s.Applied)
		fmt.Fprintf(&b, "  effective false-positive rate: %s\n", share(c[notActedOn], c[actedOn]+c[notActedOn], "observed"))
		if r.isLabelled {
			fmt.Fprintf(&b, "  labelled precision: %s\n", share(s.Correct, s.Labelled, "correct"))
		}
		if s.Qualifies {
			b.WriteString("  qualifies for block, if the check has not changed since the log began\n")
		} else {
			fmt.Fprintf(&b, "  does not qualify for block: %s\n", s.Shortfall)
		}
	}
	return b.String()
}

func share(part, whole int, what string) string {
	if whole == 0 {
		return "n/a"
	}
	return fmt.Sprintf("%.2f (%d of %d %s)", float64(part)/float64(whole), part, whole, what)
}
