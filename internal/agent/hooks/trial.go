package hooks

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/patchwinnow/winnow/internal/lint"
	"github.com/patchwinnow/winnow/internal/sys/textio"
)

// A fate is what became of a finding.
type fate string

const (
	notApplied fate = "not_applied"  // the call failed, or was refused
	unresolved fate = "unresolved"   // the transcript has no result for the call
	unobserved fate = "unobserved"   // the file was not measured again
	actedOn    fate = "acted_on"     // a later edit removed the problem
	notActedOn fate = "not_acted_on" // it outlived the later edits
)

// A Trial is an erosion log, joined with the transcripts that it names.
type Trial struct {
	records    []record
	unreadable []int                      // the numbers of lines
	written    map[string]map[string]bool // by transcript and call; nil for a transcript that is missing
	cases      []*trialCase
	isLabelled bool
}

// A trialCase is one finding.
type trialCase struct {
	loggedFinding
	id, session string
	detail      findingDetail
	fate        fate
	label       string
}

func (c *trialCase) wasApplied() bool { return c.fate != notApplied && c.fate != unresolved }

type findingDetail struct {
	Unit, Rule, Capture, Key string
	OldComplexity            int32 `json:"cc_old"`
}

// ReadTrial reads an erosion log, winnow's or agentless-mcp's.
func ReadTrial(log io.Reader) (*Trial, error) {
	t := &Trial{written: map[string]map[string]bool{}}
	for line, err := range textio.Records(log) {
		if err != nil {
			return nil, err
		}
		var r record
		switch {
		case line.Err != nil || json.Unmarshal(line.JSON, &r) != nil || r.Outcome == "":
			t.unreadable = append(t.unreadable, line.Number)
		case r.Version != logVersion:
			return nil, fmt.Errorf("line %d has version %d, and this winnow reads version %d", line.Number, r.Version, logVersion)
		default:
			t.records = append(t.records, r)
		}
	}
	if len(t.records) == 0 && len(t.unreadable) > 0 {
		return nil, fmt.Errorf("it is not an erosion log: line %d is no record, nor is any other", t.unreadable[0])
	}
	slices.SortStableFunc(t.records, func(a, b record) int { return cmp.Compare(a.Time, b.Time) })
	t.classify()
	return t, nil
}

// outcomeOf is notApplied, unresolved, or for a call that was written unobserved.
func (t *Trial) outcomeOf(r record) fate {
	written, read := t.written[r.Transcript]
	if !read && r.Transcript != "" {
		written = map[string]bool{}
		if readTranscript(r.Transcript, `_id"`, func(l transcriptLine) { l.noteEdits(written) }) != nil && len(written) == 0 {
			written = nil
		}
		t.written[r.Transcript] = written
	}
	switch ok, ended := written[r.ToolUseID]; {
	case r.Outcome == blocked || ended && !ok:
		return notApplied
	case !ended:
		return unresolved
	}
	return unobserved
}

func (t *Trial) classify() {
	type file struct{ session, root, rel string }
	type watched struct {
		*trialCase
		copies int // of the problem, once the call was written
	}
	open, numbers := map[file][]watched{}, map[string]int{}
	for _, r := range t.records {
		outcome, key := t.outcomeOf(r), file{r.SessionID, r.Root, r.Rel}
		if outcome == unobserved && r.Observed != nil && len(r.Gaps) == 0 {
			open[key] = slices.DeleteFunc(open[key], func(w watched) bool {
				if copies, measured := w.copiesIn(r.Observed); measured && copies < w.copies {
					w.fate = actedOn
				} else if measured {
					w.fate = notActedOn
				}
				return w.fate == actedOn
			})
		}
		for _, f := range r.Findings {
			c := &trialCase{loggedFinding: f, id: fmt.Sprintf("%s#%d", r.ToolUseID, numbers[r.ToolUseID]), session: r.SessionID, fate: outcome}
			_ = json.Unmarshal(f.Detail, &c.detail) // not every check has details
			numbers[r.ToolUseID]++
			if t.cases = append(t.cases, c); outcome == unobserved {
				copies, _ := c.copiesIn(cmp.Or(r.Observed, &lint.Observed{}))
				open[key] = append(open[key], watched{c, max(copies, 1)})
			}
		}
	}
}

// copiesIn counts how often the finding's problem is in a state of its file.
func (c *trialCase) copiesIn(o *lint.Observed) (copies int, measured bool) {
	switch d := c.detail; c.Check {
	case complexityDelta:
		all := o.UnitsOverThreshold
		return len(where(all, func(i int) bool { return all[i].Unit == d.Unit && all[i].Complexity > d.OldComplexity })), all != nil
	case contractDrift:
		all := o.ContractKeys
		return len(where(all, func(i int) bool { return all[i].Unit == d.Unit && all[i].Rule == d.Rule && all[i].Capture == d.Capture })), all != nil
	case cloneDelta:
		all := o.CloneInstances
		return len(where(all, func(i int) bool { return all[i].Key == d.Key && all[i].Path == c.Path })), all != nil
	}
	return 0, false
}
