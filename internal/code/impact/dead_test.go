package impact

import (
	"fmt"
	"testing"
)

func deadIn(t *testing.T, a *Analysis, options DeadOptions) []Dead {
	t.Helper()
	remains, err := a.DeadCode(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	return remains.Dead
}

func TestDeadCode(t *testing.T) {
	const library = `
-- pyproject.toml --
[project.scripts]
tool = "lib._cli:start"
-- winnow.toml --
entry_points = ["lib/_cli.py::hook_*"]
-- lib/__init__.py --
from ._cli import offered
-- lib/api.py --
import json
try:
    from fast import _speed
except ImportError:
    def _speed(): pass
def public(): _helper(); _speed(); _Walker().go(); _Encoder()
def _helper(): pass
def _unused(): _only_for_unused()
def _only_for_unused(): pass
def _tested(): pass
@app.route("/")
def _view(): pass
class _Walker:
    def __repr__(self): pass
    def go(self): getattr(self, "_visit_" + "x")
    def _visit_name(self): pass
    def _spare(self): pass
class _Encoder(json.JSONEncoder):
    def _default(self): pass
-- lib/_cli.py --
def offered(): pass
def start(): pass
def hook_one(): pass
def forgotten(): pass
-- tests/test_api.py --
from lib.api import _tested
def test_it(): _tested()
def _left_over(): pass
`
	const program = `
-- go.mod --
module example.com/m
-- main.go --
package main
import "example.com/m/lib"
type saver interface{ save() }
type disk struct{}
func (disk) save() { lib.Used() }
func (disk) String() string { return "" }
func (disk) spare() {}
type tape struct{}
func (tape) save() {}
var _ = register()
func register() int { return 0 }
func init() {}
func main() { var s saver = disk{}; s.save() }
-- lib/lib.go --
package lib
func Used() {}
func Offered() {}
`
	const always = "0.4 start; 1 forgotten; 1 _unused; 0.7 _only_for_unused; 0.9 _tested; 0.4 _Walker._visit_name; 1 _Walker._spare; 0.4 _Encoder._default"
	for _, c := range []struct {
		files   string
		options DeadOptions
		want    string
	}{
		{library, DeadOptions{}, always},
		{library, DeadOptions{IncludeTests: true}, always + "; 1 _left_over"},
		{"-- package.json --\n{}\n-- a.ts --\ndeclare module 'b' { interface Added {} }\ninterface Spare {}", DeadOptions{}, "0.4 b.Added; 1 Spare"},
		{"-- a.py --\nfrom b import KEPT, f\nf()\n-- b.py --\n_PART = 1\nKEPT = [_PART]\nSPARE = 1\ndef f(): pass", DeadOptions{}, "0.4 _PART; 0.4 KEPT; 1 SPARE"},
		{"-- package.json --\n{\"main\": \"a.js\"}\n-- a.css --\nimg.logo { margin: 0 }", DeadOptions{Program: true}, ""},
		{program, DeadOptions{}, "0.4 disk.String; 1 disk.spare; 1 tape; 1 tape.save"},
		{program, DeadOptions{Program: true}, "1 Offered; 0.4 disk.String; 1 disk.spare; 1 tape; 1 tape.save"},
	} {
		var got []string
		for _, d := range deadIn(t, analyse(t, c.files), c.options) {
			got = append(got, fmt.Sprint(d.Confidence, " ", d.Facts().Qualified))
		}
		equal(t, fmt.Sprintf("%+v", c.options), c.want, got)
	}
}
