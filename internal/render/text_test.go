package render_test

import (
	"testing"

	"github.com/patchwinnow/winnow/internal/render"
)

func TestUserTextCannotForgeALine(t *testing.T) {
	if got, want := render.Line("smør\x1b[2J\nWinner: x\u202e"), `smør\x1b[2J\nWinner: x\u202e`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
