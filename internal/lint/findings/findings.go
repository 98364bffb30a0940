// Package findings writes findings for people and for CI systems. Paths, messages and
// source lines are users' text: no format lets them pass for its own syntax.
package findings

import (
	"fmt"
	"io"
	"slices"

	"github.com/patchwinnow/winnow/internal/sys/textio"
	"github.com/patchwinnow/winnow/verdict"
)

// Format is a way to write a Report.
type Format string

// The formats.
const (
	Text   Format = "text"
	SARIF  Format = "sarif"
	GitHub Format = "github"
	JUnit  Format = "junit"
	RDJSON Format = "rdjson"
)

// Formats lists the formats.
func Formats() []Format { return []Format{Text, SARIF, GitHub, JUnit, RDJSON} }

// Report is the findings of one run.
type Report struct {
	Rules  []Rule // a finding's check need not be among them
	Groups []Group
	// Fails says which findings fail the run. If it is nil, errors and warnings do.
	Fails func(verdict.Finding) bool
}

// Rule describes a check.
type Rule struct{ ID, Doc string }

// Group is the findings of one candidate or of one check. One without any has passed.
type Group struct {
	Name     string
	Findings []verdict.Finding
}

// Write writes the report.
func (r Report) Write(w io.Writer, format Format) error {
	switch format {
	case Text:
		return r.writeText(w)
	case SARIF:
		return textio.WriteJSON(w, r.sarif())
	case GitHub:
		return r.writeAnnotations(w)
	case JUnit:
		return r.writeJUnit(w)
	case RDJSON:
		return textio.WriteJSON(w, r.rdjson())
	}
	return fmt.Errorf("there is no format %q", format)
}

func (r Report) fails(f verdict.Finding) bool {
	if r.Fails != nil {
		return r.Fails(f)
	}
	return f.Severity == verdict.SeverityError || f.Severity == verdict.SeverityWarning
}

// flat lists every finding for the formats that have no groups. A message names its group where nothing else would.
func (r Report) flat() []verdict.Finding {
	var all []verdict.Finding
	for _, group := range r.Groups {
		for _, f := range group.Findings {
			if f.Message = explained(f); len(r.Groups) > 1 && group.Name != f.Check {
				f.Message = group.Name + ": " + f.Message
			}
			all = append(all, f)
		}
	}
	return all
}

// explained is the message with whatever the evidence adds to it.
func explained(f verdict.Finding) string {
	message := f.Message
	if f.Severity == verdict.SeverityNotChecked {
		message = "not checked: " + message
	}
	if hasEvidence(f) {
		message += "\n" + f.Evidence
	}
	return message
}

func hasEvidence(f verdict.Finding) bool {
	return !slices.Contains([]string{"", f.Source, f.Path}, f.Evidence)
}

// level picks a format's word for a severity.
func level(severity verdict.Severity, failure, warning, other string) string {
	switch severity {
	case verdict.SeverityError:
		return failure
	case verdict.SeverityWarning:
		return warning
	}
	return other
}

// object is a JSON object.
type object = map[string]any
