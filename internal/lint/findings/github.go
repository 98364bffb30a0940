package findings

import (
	"fmt"
	"io"
	"strings"

	"github.com/patchwinnow/winnow/internal/output/render"
)

// writeAnnotations writes GitHub's workflow commands, a line each.
func (r Report) writeAnnotations(w io.Writer) error {
	data := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	separators := strings.NewReplacer(":", "%3A", ",", "%2C")
	property := func(text string) string { return render.Line(separators.Replace(data.Replace(text))) }
	var b strings.Builder
	for _, f := range r.flat() {
		fmt.Fprintf(&b, "::%s ", level(f.Severity, "error", "warning", "notice"))
		if f.Path != "" {
			fmt.Fprintf(&b, "file=%s,", property(f.Path))
		}
		if f.Path != "" && f.Line > 0 {
			fmt.Fprintf(&b, "line=%d,endLine=%d,", f.Line, max(f.Line, f.EndLine))
		}
		fmt.Fprintf(&b, "title=%s::%s\n", property(f.Check), render.Line(data.Replace(f.Message)))
	}
	_, err := io.WriteString(w, b.String())
	return err
}
