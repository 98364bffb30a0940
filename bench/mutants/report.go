package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/verdict"
)

const (
	agreePass      = "agree-pass"
	agreeFail      = "agree-fail"
	wrongPass      = "wrong pass"
	wrongFail      = "wrong fail"
	unjudged       = "not_evaluated"
	unjudgedLoaded = "not_evaluated, loaded"
	loaded         = "loaded"
)

var columns = []string{agreePass, agreeFail, wrongPass, wrongFail, unjudged, unjudgedLoaded, loaded}

type tally struct {
	name          string
	counts, reach map[string]int
	seconds       float64
	notes         []string // the mutants that need a look
}

func newTally(name string) *tally {
	return &tally{name: name, counts: map[string]int{}, reach: map[string]int{}}
}

func outcome(c *verdict.Candidate, passes bool) string {
	failed := c.Regression == verdict.Failed || c.Regression == verdict.Timeout || verdict.Rejection(c.Findings, nil) != ""
	switch {
	case c.Regression == verdict.Passed && passes:
		return agreePass
	case c.Regression == verdict.Passed:
		return wrongPass
	case failed && passes:
		return wrongFail
	case failed:
		return agreeFail
	}
	return unjudged
}

func compare(p *project, found []truth, verdicts []byte) (*tally, error) {
	file, err := verdict.Read(bytes.NewReader(verdicts))
	if err != nil {
		return nil, err
	}
	t := newTally(filepath.Base(p.root))
	if file.End != nil {
		t.seconds = file.End.Seconds["regression"]
	}
	for line := range bytes.Lines(verdicts) { // read loosely, so that any version can be measured
		var record struct{ Reach struct{ Status string } }
		if json.Unmarshal(line, &record) == nil && record.Reach.Status != "" {
			t.reach[record.Reach.Status]++
		}
	}
	for i, m := range p.mutants {
		c := file.Find(idOf(i))
		if c == nil {
			return nil, fmt.Errorf("no verdict on %s", m)
		}
		result := outcome(c, found[i].passes)
		t.counts[result]++
		if found[i].loaded {
			t.counts[loaded]++
		}
		if found[i].loaded && result == unjudged {
			result = unjudgedLoaded
			t.counts[result]++
		}
		if result != agreePass && result != agreeFail {
			reason := strings.Join(strings.Fields(cmp.Or(c.Reason, "no reason given")), " ")
			t.notes = append(t.notes, fmt.Sprintf("- %s, **%s**: `` %s ``: %s\n", t.name, result, m, reason))
		}
	}
	return t, nil
}

// report prints the tallies and their sum. Wrong verdicts are its error.
func report(w io.Writer, tallies []*tally) error {
	all := newTally("all")
	for _, t := range tallies {
		for name, count := range t.counts {
			all.counts[name] += count
		}
		for name, count := range t.reach {
			all.reach[name] += count
		}
		all.seconds += t.seconds
		all.notes = append(all.notes, t.notes...)
	}
	fmt.Fprintf(w, "| Project | %s | reach | regression, s |\n", strings.Join(columns, " | "))
	fmt.Fprintf(w, "|---|%s---|--:|\n", strings.Repeat("--:|", len(columns)))
	for _, t := range append(tallies, all) {
		fmt.Fprintf(w, "| %s |", t.name)
		for _, column := range columns {
			fmt.Fprintf(w, " %d |", t.counts[column])
		}
		var reach []string
		for _, status := range slices.Sorted(maps.Keys(t.reach)) {
			reach = append(reach, fmt.Sprintf("%d %s", t.reach[status], status))
		}
		fmt.Fprintf(w, " %s | %.1f |\n", strings.Join(reach, ", "), t.seconds)
	}
	fmt.Fprintf(w, "\n%s", strings.Join(all.notes, ""))
	if wrong := all.counts[wrongPass] + all.counts[wrongFail]; wrong > 0 {
		return fmt.Errorf("%d wrong verdicts", wrong)
	}
	return nil
}
