package cli

import (
	"fmt"
	"io"
	"os"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/patchwinnow/winnow/internal/render"
	"github.com/patchwinnow/winnow/pipeline"
)

// progress shows a bar with an estimate on a terminal, and plain lines elsewhere.
type progress struct {
	out      io.Writer
	terminal bool
	bar      *progressbar.ProgressBar
}

func newProgress(out io.Writer) *progress {
	file, isFile := out.(*os.File)
	return &progress{out: out, terminal: isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"}
}

// show ignores write errors: a closed stderr must not cost the verdicts.
func (p *progress) show(step pipeline.Progress) {
	message := render.Line(step.Message)
	switch {
	case step.Total > 0 && p.terminal && !step.Warning:
		if p.bar == nil {
			p.bar = progressbar.NewOptions(step.Total, progressbar.OptionSetWriter(p.out), progressbar.OptionShowCount(),
				progressbar.OptionSetPredictTime(true), progressbar.OptionSetWidth(20), progressbar.OptionClearOnFinish())
		}
		p.bar.Describe(fmt.Sprintf("%-36.36s", message))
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
