package lint

import (
	"fmt"

	"github.com/patchwinnow/winnow/verdict"
)

var complexityCheck = Check{
	Name: "complexity_delta", Input: Pairs, run: checkComplexity, taste: true,
	Doc: "A function is above the complexity threshold, and is new or more complex than it was.",
}

func checkComplexity(p *pass) {
	threshold, seen := int32(p.Base.Config.ComplexityThreshold), &p.observed
	if len(p.measured()) > 0 {
		seen.UnitsOverThreshold, seen.UnitsChanged = []unitOver{}, []unitChanged{}
	}
	for _, u := range p.units() {
		path, now := u.file.new.path, u.Measure
		delta := unitDelta{Unit: u.Qualified, Match: u.match, NewComplexity: now.Complexity, NewSourceLines: now.SourceLines}
		if u.old != nil {
			delta.OldComplexity, delta.OldSourceLines = &u.old.Measure.Complexity, &u.old.Measure.SourceLines
		}
		if u.match != "body" {
			seen.UnitsChanged = append(seen.UnitsChanged, unitChanged{path, u.Line, delta})
		}
		if now.Complexity <= threshold {
			continue
		}
		seen.UnitsOverThreshold = append(seen.UnitsOverThreshold, unitOver{path, u.Qualified, u.Line, now.Complexity, now.SourceLines})
		message := fmt.Sprintf("the new function %s has complexity %d, above the threshold of %d; split it into smaller ones", u.Qualified, now.Complexity, threshold)
		if u.old != nil {
			if u.old.Measure.Complexity >= now.Complexity {
				continue
			}
			message = fmt.Sprintf("the complexity of %s rises from %d to %d, above the threshold of %d; move some of its branches to another function",
				u.Qualified, u.old.Measure.Complexity, now.Complexity, threshold)
		}
		p.report(finding{
			severity: verdict.SeverityWarning, path: path, line: u.Line, endLine: u.EndLine, message: message,
			evidence: fmt.Sprintf("cc %d; sloc %d; threshold %d", now.Complexity, now.SourceLines, threshold),
			detail: struct {
				unitDelta
				Threshold int32 `json:"threshold"`
			}{delta, threshold},
		})
	}
}
