package verdict

import (
	"slices"
	"strings"
)

// ReasonUnbuilt begins the reason of a candidate that a compiler refused.
const ReasonUnbuilt = "it does not build: "

func (c *Candidate) unbuilt() bool {
	return strings.HasPrefix(c.Reason, ReasonUnbuilt) || c.Regression != Passed &&
		slices.ContainsFunc(c.Reproductions, func(r ReproResult) bool { return strings.HasPrefix(r.Reason, ReasonUnbuilt) })
}

// Funnel counts the candidates that came through each stage.
type Funnel struct {
	Candidates int `json:"candidates"`
	Applied    int `json:"applied"`
	Changed    int `json:"changed"`  // they change code, and compile
	Distinct   int `json:"distinct"` // different results among those
	Passed     int `json:"passed"`   // they break no test
	Fixed      int `json:"fixed"`    // they also pass the reproduction
}

// Funnel counts the file's candidates.
func (f *File) Funnel() Funnel {
	funnel := Funnel{Candidates: len(f.Candidates)}
	results := map[string]bool{}
	for i := range f.Candidates {
		c := &f.Candidates[i]
		if c.Apply.Status != ApplyOK {
			continue
		}
		if funnel.Applied++; c.Key() == "" || c.unbuilt() || Rejection(c.Findings, f.Run.LintFailOn) != "" {
			continue
		}
		funnel.Changed++
		if c.ExecutionGroup != "" {
			results[c.ExecutionGroup] = true
		} else {
			results[c.Key()] = true
		}
		if c.Regression == Passed && f.Run.Baseline == BaselineOK {
			if funnel.Passed++; c.Fixes() {
				funnel.Fixed++
			}
		}
	}
	funnel.Distinct = len(results)
	return funnel
}
