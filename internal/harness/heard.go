package harness

import (
	"fmt"
	"strings"
)

// Heard is a run whose results came from the runner itself, and not from a log.
type Heard struct {
	// Summary is the lines that `pytest -rA` would have ended with, if pytest ran. It counts if the parser is one of pytest's.
	Summary  []string
	Tests    []Test // otherwise these do, the last of each name
	ExitCode int
}

// Test is a name, and a status such as PASSED.
type Test struct{ Name, Status string }

// GradeHeard applies the harness's rules to such a run. The instance needs no log parser.
func GradeHeard(s Spec, h Heard) Report {
	if _, unknown := s.rule(); unknown != "" {
		return unlabelled(unknown)
	}
	log := fmt.Sprintf("%s\n%s\n%s: %d\n", startMarker, endMarker, statusMarker, h.ExitCode)
	return grade(s, log, func(_ string, r *results) {
		if read := readerNamed(s.LogParser); read != nil && h.Summary != nil && read.all("PASSED t.py::t\n").status["t.py::t"] == passed {
			*r = *read.all(strings.Join(h.Summary, "\n") + "\n")
			return
		}
		for _, test := range h.Tests {
			r.set(test.Name, test.Status)
		}
	})
}
