package report

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/internal/sys/textio"
)

// Text is words that are not ours, such as an id, a test's name or a reason. JSON has them exactly.
type Text string

const textLimit = 600 // characters

// String is the text on one line, with control characters spelled out and the middle of a long one left out.
func (t Text) String() string {
	if runes := []rune(t); len(runes) > textLimit {
		return render.Line(string(runes[:textLimit/2]) + " … " + string(runes[len(runes)-textLimit/2:]))
	}
	return render.Line(string(t))
}

func textOf(s string) Text { return Text(s) }

// Excerpt is the start of a diff or the end of a log.
type Excerpt struct {
	Text    string `json:"text"`
	LeftOut int    `json:"bytes_left_out,omitempty"`
}

// Shown is the text with control characters spelled out.
func (e Excerpt) Shown() string { return render.Block(e.Text, "") }

// Omission says how much was left out, or is "".
func (e Excerpt) Omission() string {
	if e.LeftOut == 0 {
		return ""
	}
	return humanize.Bytes(uint64(e.LeftOut)) + " left out; the verdict file has it."
}

// head takes the start of a text, in whole lines unless that would lose most of it. It is nil for no text.
func (b *builder) head(text string) *Excerpt {
	kept := text[:min(len(text), b.diffBytes, b.textBytes)]
	if end := strings.LastIndexByte(kept, '\n'); len(kept) < len(text) && end >= len(kept)/2 {
		kept = kept[:end+1]
	}
	return b.take(text, kept)
}

// tail is head for the end of a log, which it strips of terminal codes.
func (b *builder) tail(log string) *Excerpt {
	log = textio.WithoutTerminalCodes(log)
	kept := log[len(log)-min(len(log), b.logBytes, b.textBytes):]
	if start := strings.IndexByte(kept, '\n'); len(kept) < len(log) && start < len(kept)/2 {
		kept = kept[start+1:]
	}
	return b.take(log, kept)
}

func (b *builder) take(whole, kept string) *Excerpt {
	if whole == "" {
		return nil
	}
	b.textBytes -= len(kept)
	// The clone lets go of the whole text, which a batch would otherwise hold for every instance.
	kept = strings.Clone(strings.ToValidUTF8(kept, ""))
	return &Excerpt{Text: kept, LeftOut: len(whole) - len(kept)}
}

// stretch is neighbouring lines of a diff that are of one kind.
type stretch struct{ Kind, Text string }

// stretches splits a git diff for colouring. Inside a hunk, "--- a" is a removed line and not a header.
func stretches(diff string) []stretch {
	var all []stretch
	inHunk, start, end := false, 0, 0
	for line := range strings.Lines(diff) {
		kind := "context"
		switch {
		case strings.HasPrefix(line, "@@"):
			kind, inHunk = "hunk", true
		case !inHunk || strings.HasPrefix(line, "diff "):
			kind, inHunk = "header", false
		case line[0] == '+':
			kind = "added"
		case line[0] == '-':
			kind = "removed"
		}
		if len(all) == 0 || all[len(all)-1].Kind != kind {
			all, start = append(all, stretch{Kind: kind}), end
		}
		end += len(line)
		all[len(all)-1].Text = diff[start:end]
	}
	return all
}

func duration(seconds float64) string {
	switch {
	case seconds < 10:
		return fmt.Sprintf("%.2f s", seconds)
	case seconds < 100:
		return fmt.Sprintf("%.1f s", seconds)
	}
	return time.Duration(seconds * float64(time.Second)).Round(time.Second).String()
}

func number(value float64) string { return humanize.Commaf(value) }
