package verdict

import (
	"encoding/json"
	"fmt"
	"slices"
)

// Severity is how sure and how grave a finding is.
type Severity string

// SeverityError is kept for what is certainly broken. NotChecked says that a check could not run.
const (
	SeverityError      Severity = "error"
	SeverityWarning    Severity = "warning"
	SeverityAdvisory   Severity = "advisory"
	SeverityNotChecked Severity = "not_checked"
)

// Finding is one remark of one lint check.
type Finding struct {
	Check    string   `json:"check"`
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
	Path     string   `json:"path"`
	Line     int      `json:"line"` // from 1; 0 for the whole file
	Location string   `json:"location"`
	Evidence string   `json:"evidence"`

	EndLine int    `json:"end_line,omitempty"`
	Source  string `json:"source,omitempty"` // the text of Line, cut short
	// Detail is a JSON object whose fields depend on Check. That of a not_checked finding has a "reason".
	Detail json.RawMessage `json:"detail,omitempty"`
}

// Rejection says why lint keeps a candidate with these findings from its tests and from the vote, or is "".
// An error always does, and so does a severity in failOn, which is a run's LintFailOn.
func Rejection(findings []Finding, failOn []Severity) string {
	for _, f := range findings {
		if f.Severity == SeverityError {
			return fmt.Sprintf("it does not compile: %s: %s", f.Location, f.Message)
		}
	}
	for _, f := range findings {
		if slices.Contains(failOn, f.Severity) {
			return fmt.Sprintf("--lint-fail-on %s: %s at %s: %s", f.Severity, f.Check, f.Location, f.Message)
		}
	}
	return ""
}
