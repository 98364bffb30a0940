package render_test

import (
	"testing"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/output/render"
)

func TestUserTextCannotForgeALine(t *testing.T) {
	if got, want := render.Line("smør\x1b[2J\nWinner: x\u202e"), `smør\x1b[2J\nWinner: x\u202e`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestARefusalFitsOnOneLine(t *testing.T) {
	outcome := candidates.Outcome{Path: "a.py", Status: candidates.NotFound, Reason: "no match", Nearest: []candidates.Line{{Number: 1, Text: "x"}}}
	if got := render.Refusal(outcome.String(), "another"); got != "block 0 (a.py) not_found: no match" {
		t.Errorf("got %q", got)
	}
}
