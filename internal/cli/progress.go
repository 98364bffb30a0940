package cli

import (
	"fmt"
	"io"
	"os"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/pipeline"
)

// progress shows a bar with an estimate on a terminal, and plain lines elsewhere.
type progress struct {
	out      io.Writer
	terminal int // its descriptor, or -1
	bar      *progressbar.ProgressBar
}

func newProgress(out io.Writer) *progress {
	if file, isFile := out.(*os.File); isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		return &progress{out: out, terminal: int(file.Fd())}
	}
	return &progress{out: out, terminal: -1}
}

// show ignores write errors: a closed stderr must not cost the verdicts.
func (p *progress) show(step pipeline.Progress) {
	message := render.Line(step.Message)
	switch {
	case step.Total > 0 && p.terminal >= 0 && !step.Warning:
		if p.bar == nil {
			p.bar = progressbar.NewOptions(step.Total, progressbar.OptionSetWriter(p.out), progressbar.OptionShowCount(),
				progressbar.OptionSetPredictTime(true), progressbar.OptionSetWidth(20), progressbar.OptionClearOnFinish())
		}
		const counters = 48 // the columns that the bar and its figures take
		columns, _, _ := term.GetSize(p.terminal)
		room := min(max(0, columns-counters), 60)
		p.bar.Describe(fmt.Sprintf("%-*.*s", room, room, message))
		_ = p.bar.Set(step.Done)
		return
	case step.Warning:
		message = "warning: " + message
	case step.Total > 0:
		message = fmt.Sprintf("[%d/%d] %s", step.Done, step.Total, message)
	}
	p.clear()
	fmt.Fprintln(p.out, message)
}

func (p *progress) clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}
