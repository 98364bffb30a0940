package gate

import (
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/agent/agents"
	"github.com/patchwinnow/winnow/internal/lint/findings"
	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/internal/sys/textio"
	"github.com/patchwinnow/winnow/verdict"
)

// Format is a way to write a Report.
type Format string

// The formats.
const (
	Terminal Format = "terminal"
	JSON     Format = "json"
	JUnit    Format = "junit"
	SARIF    Format = "sarif"
)

// Validate refuses a format that does not exist.
func (f Format) Validate() error { return oneOf("the format", f, Terminal, JSON, JUnit, SARIF) }

// Write writes the report.
func (r Report) Write(w io.Writer, format Format) error {
	switch format {
	case Terminal:
		_, err := io.WriteString(w, r.Text())
		return err
	case JSON:
		return textio.WriteJSON(w, r.wire())
	}
	return r.findings().Write(w, findings.Format(format))
}

// Text is the report for people and models.
func (r Report) Text() string {
	var b strings.Builder
	switch {
	case r.Outcome == Fail:
		fmt.Fprintf(&b, "winnow gate: the %s is blocked. Fix what follows and try again.\n", r.Blocked)
	case len(r.Degraded) > 0:
		b.WriteString("winnow gate: degraded. Not everything was checked, and nothing is blocked.\n")
	case r.Outcome == Warn:
		b.WriteString("winnow gate: passed with warnings.\n")
	case len(r.Checks) == 0:
		b.WriteString("winnow gate: no check applies.\n")
	case !slices.ContainsFunc(r.Checks, func(check Result) bool { return !check.skipped }):
		b.WriteString("winnow gate: nothing was checked.\n")
	default:
		b.WriteString("winnow gate: passed.\n")
	}
	for _, check := range r.Checks {
		if check.skipped {
			fmt.Fprintf(&b, "SKIP  %s (%s)\n", render.Line(check.title()), check.Findings[0].Message)
			continue
		}
		fmt.Fprintf(&b, "%s  %s\n", strings.ToUpper(string(check.Outcome)), render.Line(check.title()))
		for _, f := range check.Findings {
			b.WriteString(render.Block(findings.Describe(f), "  "))
		}
	}
	for _, note := range r.Notes {
		b.WriteString("note: " + render.Line(note) + "\n")
	}
	for _, cause := range r.Degraded {
		headline, _, _ := strings.Cut(cause, "\n")
		b.WriteString("degraded: " + render.Line(headline) + "\n")
	}
	return b.String()
}

func (r Result) title() string {
	if dir := path.Dir(r.Config); dir != "." {
		return dir + ": " + r.Name
	}
	return r.Name
}

// Answer logs what was degraded, and returns the reply to the agent that sent p.
func (r Report) Answer(p agents.Payload) (answer agents.Answer) {
	if len(r.Degraded) > 0 {
		answer = agents.Degraded("gate", p, errors.New(strings.Join(r.Degraded, "; ")))
	}
	switch {
	case r.Outcome == Fail:
		return agents.Block(r.Text())
	case len(r.Checks) > 0 && (r.Outcome == Warn || len(r.Notes) > 0):
		return agents.Advise(agents.PreToolUse, r.Text())
	}
	return answer
}

// findings gives a check errors if and only if it failed, since JUnit and SARIF have no place for its verdict.
func (r Report) findings() findings.Report {
	report := findings.Report{Fails: isError}
	for _, check := range r.Checks {
		group := findings.Group{Name: check.title(), Findings: slices.Clone(check.Findings)}
		for i, f := range group.Findings {
			if isError(f) && check.Outcome != Fail {
				group.Findings[i].Severity = verdict.SeverityWarning
			}
		}
		if check.Outcome == Fail && !slices.ContainsFunc(group.Findings, isError) {
			group.Findings = append(group.Findings, verdict.Finding{Check: check.Source, Severity: verdict.SeverityError, Message: "the check failed"})
		}
		report.Groups = append(report.Groups, group)
	}
	own := findings.Group{Name: "gate"}
	for _, note := range r.Notes {
		own.Findings = append(own.Findings, verdict.Finding{Check: "gate", Severity: verdict.SeverityAdvisory, Message: note})
	}
	for _, cause := range r.Degraded {
		own.Findings = append(own.Findings, verdict.Finding{Check: "gate", Severity: verdict.SeverityNotChecked, Message: cause})
	}
	if len(own.Findings) > 0 {
		report.Groups = append(report.Groups, own)
	}
	return report
}

// A wireFinding is a finding in klasp's JSON, which plugins speak too.
type wireFinding struct {
	Severity string  `json:"severity"`
	Rule     string  `json:"rule"`
	File     *string `json:"file"`
	Line     *int    `json:"line"`
	Message  string  `json:"message"`
}

func (w wireFinding) finding() verdict.Finding {
	f := verdict.Finding{Check: w.Rule, Message: w.Message, Severity: verdict.SeverityWarning}
	switch w.Severity {
	case "error":
		f.Severity = verdict.SeverityError
	case "info":
		f.Severity = verdict.SeverityAdvisory
	}
	if w.File != nil {
		f.Path = *w.File
	}
	if w.Line != nil {
		f.Line = max(0, *w.Line)
	}
	return f
}

func toWire(f verdict.Finding) wireFinding {
	w := wireFinding{Severity: "warn", Rule: f.Check, Message: strings.TrimSpace(f.Message + "\n" + f.Evidence)}
	switch f.Severity {
	case verdict.SeverityError:
		w.Severity = "error"
	case verdict.SeverityAdvisory:
		w.Severity = "info"
	}
	if f.Path != "" {
		w.File = &f.Path
	}
	if f.Line > 0 {
		w.Line = &f.Line
	}
	return w
}

type wireCheck struct {
	Name     string        `json:"name"`
	Source   string        `json:"source"`
	Verdict  Outcome       `json:"verdict"`
	Findings []wireFinding `json:"findings"`
	Config   string        `json:"config"`
	Trigger  Trigger       `json:"trigger"`
}

type wireReport struct {
	OutputSchema int         `json:"output_schema_version"`
	GateSchema   int         `json:"gate_schema_version"`
	Verdict      Outcome     `json:"verdict"`
	Checks       []wireCheck `json:"checks"`
	Stats        struct {
		Total int `json:"total_checks"`
		Pass  int `json:"pass"`
		Warn  int `json:"warn"`
		Fail  int `json:"fail"`
	} `json:"stats"`
	Notes    []string `json:"notes,omitempty"`
	Degraded []string `json:"degraded,omitempty"`
}

func (r Report) wire() wireReport {
	w := wireReport{OutputSchema: 1, GateSchema: schemaVersion, Verdict: r.Outcome, Checks: []wireCheck{}, Notes: r.Notes, Degraded: r.Degraded}
	count := map[Outcome]int{}
	for _, c := range r.Checks {
		check := wireCheck{Name: c.Name, Source: c.Source, Verdict: c.Outcome, Findings: []wireFinding{}, Config: c.Config, Trigger: c.Trigger}
		for _, f := range c.Findings {
			check.Findings = append(check.Findings, toWire(f))
		}
		w.Checks = append(w.Checks, check)
		count[c.Outcome]++
	}
	w.Stats.Total, w.Stats.Pass, w.Stats.Warn, w.Stats.Fail = len(r.Checks), count[Pass], count[Warn], count[Fail]
	return w
}
