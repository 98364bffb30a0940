package verdict_test

import (
	"testing"

	"github.com/patchwinnow/winnow/verdict"
)

func TestOnlySignsOfBrokenCodeAreDoubts(t *testing.T) {
	c := verdict.Candidate{
		Edits: []verdict.FileEdit{{Path: "a.py", Role: verdict.RoleCode}, {Path: "repro.py", Role: verdict.RoleScratch}},
		Findings: []verdict.Finding{
			{Check: "dangling_callers", Severity: verdict.SeverityWarning, Path: "untouched.py"},
			{Check: "dangling_references", Severity: verdict.SeverityWarning, Path: "repro.py"},
			{Check: "complexity_delta", Severity: verdict.SeverityWarning, Path: "a.py"},
			{Check: "arity", Severity: verdict.SeverityAdvisory, Path: "a.py"},
			{Check: "syntax", Severity: verdict.SeverityNotChecked, Path: "a.py"},
		},
	}
	if doubts := c.Doubts(); len(doubts) != 1 || doubts[0].Check != "dangling_callers" {
		t.Errorf("got %+v", doubts)
	}
}
