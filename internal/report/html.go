package report

import (
	"bufio"
	"crypto/sha256"
	_ "embed" // the page and its style sheet
	"encoding/base64"
	"html/template"
	"io"

	"github.com/patchwinnow/winnow/internal/render"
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
		"policy": contentPolicy,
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

// contentPolicy allows the page's own style sheet and nothing else.
func contentPolicy() string {
	sum := sha256.Sum256([]byte(styleSheet))
	return "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'; base-uri 'none'; form-action 'none'"
}
