package findings

import (
	"fmt"
	"io"
	"strings"

	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/verdict"
)

func (r Report) writeText(w io.Writer) error {
	var b strings.Builder
	for i, group := range r.Groups {
		if i > 0 && len(group.Findings)+len(r.Groups[i-1].Findings) > 0 {
			b.WriteString("\n")
		}
		fmt.Fprintf(&b, "%s: %s\n", render.Line(group.Name), Summary(group.Findings))
		for _, f := range group.Findings {
			b.WriteString(Describe(f))
		}
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// Describe is one finding as text: a line that editors can jump from, then its source line and evidence.
func Describe(f verdict.Finding) string {
	text := render.Line(fmt.Sprintf("%s: %s [%s]", f.Severity, f.Message, f.Check)) + "\n"
	if f.Path != "" {
		text = render.Line(place(f)) + ": " + text
	}
	if f.Source != "" {
		text += fmt.Sprintf("%6d | %s\n", f.Line, render.Line(f.Source))
	}
	if hasEvidence(f) {
		text += render.Block(f.Evidence, "       = ")
	}
	return text
}

func place(f verdict.Finding) string {
	if f.Line > 0 {
		return fmt.Sprintf("%s:%d", f.Path, f.Line)
	}
	return f.Path
}

// Summary counts findings by severity, as in "2 warnings, 1 not checked".
func Summary(all []verdict.Finding) string {
	counts := map[verdict.Severity]int{}
	for _, f := range all {
		counts[f.Severity]++
	}
	var parts []string
	for _, kind := range []struct {
		severity  verdict.Severity
		one, many string
	}{
		{verdict.SeverityError, "error", "errors"},
		{verdict.SeverityWarning, "warning", "warnings"},
		{verdict.SeverityAdvisory, "advisory", "advisories"},
		{verdict.SeverityNotChecked, "not checked", "not checked"},
	} {
		if n := counts[kind.severity]; n == 1 {
			parts = append(parts, "1 "+kind.one)
		} else if n > 1 {
			parts = append(parts, fmt.Sprintf("%d %s", n, kind.many))
		}
	}
	if len(parts) == 0 {
		return "no findings"
	}
	return strings.Join(parts, ", ")
}
