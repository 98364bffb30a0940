package report

import (
	"bufio"
	_ "embed" // the page and its style sheet
	"html/template"
	"io"

	"github.com/patchwinnow/winnow/internal/output/render"
)

var (
	//go:embed page.html
	pageSource string
	//go:embed page.css
	styleSheet string
)

// WriteHTML writes a page that has no script and loads nothing.
func (r *Report) WriteHTML(w io.Writer) error {
	page, err := template.New("page").Funcs(template.FuncMap{
		"count": render.Count, "duration": duration, "number": number, "stretches": stretches,
		"style":  func() template.CSS { return template.CSS(styleSheet) },
		"policy": func() string { return render.ContentPolicy(styleSheet, "") },
	}).Parse(pageSource)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	if err := page.Execute(out, r); err != nil {
		return err
	}
	return out.Flush()
}
