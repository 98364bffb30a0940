package report

import (
	"fmt"
	"html"
	"io"
	"strings"
)

const (
	// markdownLimit leaves room for a closing line within the 1 MiB of a GitHub step summary.
	markdownLimit = 1<<20 - 1<<10
	// A summary shows fewer diffs and logs than the page.
	markdownDiffs   = 5
	markdownOutputs = 10
)

// document is Markdown that stops growing at the limit, always between whole parts.
type document struct {
	text    strings.Builder
	leftOut int
}

func (d *document) add(part string) {
	if d.leftOut > 0 || d.text.Len()+len(part) > markdownLimit {
		d.leftOut++
		return
	}
	d.text.WriteString(part)
}

// block starts a heading, paragraph, list or table.
func (d *document) block(format string, args ...any) { d.line("\n"+format, args...) }

func (d *document) line(format string, args ...any) { d.add(fmt.Sprintf(format, args...) + "\n") }

func (d *document) table(headings ...string) {
	d.block("%s%s|", tableRow(headings), strings.Repeat("|---", len(headings)))
}

func (d *document) row(cells ...string) { d.add(tableRow(cells)) }

// tableRow escapes pipes, which end a cell even inside a code span.
func tableRow(cells []string) string {
	var row strings.Builder
	for _, cell := range cells {
		row.WriteString("| " + strings.ReplaceAll(cell, "|", `\|`) + " ")
	}
	return row.String() + "|\n"
}

// folded adds one part that the reader can open.
func (d *document) folded(label string, name Text, fill func(*document)) {
	var inner document
	fill(&inner)
	d.block("<details><summary>%s<code>%s</code></summary>\n%s\n</details>", label, html.EscapeString(name.String()), inner.String())
}

func (d *document) excerpt(language string, e *Excerpt) {
	if e == nil {
		return
	}
	if text := e.Shown(); text != "" {
		fence := backticksAround(text, 3)
		d.block("%s%s\n%s%s", fence, language, text, fence)
	}
	if e.LeftOut > 0 {
		d.block("%s", e.Omission())
	}
}

func (d *document) more(count int, what string) {
	if count > 0 {
		d.block("%s left out: %d.", what, count)
	}
}

func (d *document) String() string {
	if d.leftOut == 0 {
		return d.text.String()
	}
	return d.text.String() + fmt.Sprintf("\n**Cut short to fit 1 MiB: %d more rows and sections are left out.** The HTML report has them.\n", d.leftOut)
}

// code is the only way that a Text enters Markdown: a code span holds no markup, link, mention or emoji.
func code(t Text) string {
	text := t.String()
	if strings.TrimSpace(text) == "" {
		return ""
	}
	ticks := backticksAround(text, 1)
	if strings.ContainsAny(text[:1]+text[len(text)-1:], "` ") {
		text = " " + text + " "
	}
	return ticks + text + ticks
}

// backticksAround is a run of backticks that nothing in text can close.
func backticksAround(text string, least int) string {
	run := 0
	for _, r := range text {
		if run++; r != '`' {
			run = 0
		}
		least = max(least, run+1)
	}
	return strings.Repeat("`", least)
}

// WriteMarkdown writes GitHub's Markdown, within the size of a step summary.
func (r *Report) WriteMarkdown(w io.Writer) error {
	var d document
	d.line("## winnow report")
	d.block("%s ranked by %s.", code(r.Title), r.Strategy)
	if r.Run != nil {
		d.run(r.Run)
	} else {
		d.batch(r.Batch)
	}
	_, err := io.WriteString(w, d.String())
	return err
}
