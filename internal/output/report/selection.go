package report

import (
	"fmt"

	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/verdict"
)

// restsOn says what --fast ran in place of the whole command, or is "".
func restsOn(c *verdict.Candidate) string {
	if !c.Selected() {
		return ""
	}
	selection := c.Tests.Selection
	text := "all " + render.Count(selection.Of, "test")
	if selection.Tests != nil {
		text = fmt.Sprintf("%d of %s, selected by --fast", c.Tests.Ran, render.Count(selection.Of, "test"))
	}
	if selection.Warm {
		text += ", from a warm start"
	}
	return text
}

// selectionCaveat is "" unless some verdict rests on a selection.
func (b *builder) selectionCaveat() string {
	selected := b.count((*verdict.Candidate).Selected)
	if selected == 0 {
		return ""
	}
	text := "With --fast, selected tests or a warm start stand in for the whole command in " + render.Count(selected, "verdict")
	switch {
	case b.ranking.Unconfirmed:
		text += ". The winner's rests on " + restsOn(b.byID[*b.ranking.Winner])
	case b.ranking.Winner != nil:
		text += ". The winner's is not among them"
	}
	return text
}
