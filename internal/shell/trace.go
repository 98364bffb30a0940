package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// An Outside gives the value, in dir, of what a script does not set itself: "$NAME", or the source of a command substitution.
type Outside func(expansion, dir string) (value string, known bool)

// Trace is Calls for a script that starts in dir, with each expansion whose value is certain replaced by it.
// It also follows pushd, popd and `cd -`.
func Trace(script, dir string, outside Outside) ([]Call, error) {
	var calls []Call
	_, err := editor{outside: outside, call: func(c Call) []Splice {
		calls = append(calls, c)
		return nil
	}}.apply(script, scope{place: place{dir: dir}})
	return calls, err
}

// expand returns the value of an expansion. Unquoted, one that the shell would split or glob has none.
func (w *walker) expand(part syntax.WordPart, quoted bool) (value string, known bool) {
	if w.outside == nil {
		return "", false
	}
	source := w.source(part)
	if p, ok := part.(*syntax.ParamExp); ok && p.Param != nil && (source == "$"+p.Param.Value || source == "${"+p.Param.Value+"}") {
		source = "$" + p.Param.Value
		value, known = w.seen.env[p.Param.Value]
	}
	if !known && w.seen.lost == "" {
		value, known = w.outside(source, w.seen.dir)
	}
	return value, known && !strings.ContainsAny(value, "$`") && (quoted || !strings.ContainsAny(value, " \t\n*?["))
}

// move follows a command that changes the folder.
func (w *walker) move(words []*syntax.Word, args []string, s *scope) {
	if args[0] != "cd" && args[0] != "pushd" && args[0] != "popd" {
		return
	}
	from := s.place
	switch to, literal := w.unquote(words[len(words)-1]); {
	case args[0] == "popd" && len(args) == 1 && len(s.stack) > 0:
		s.place, s.stack = s.stack[len(s.stack)-1], s.stack[:len(s.stack)-1]
	case args[0] == "cd" && len(args) == 1:
		s.cd("~")
	case to == "-" && s.previous != nil:
		s.place = *s.previous
	case args[0] == "popd" || len(args) == 1 || to == "-" || !literal || strings.ContainsAny(to, "*?"):
		s.lost = strings.Join(args, " ")
	default:
		s.cd(to)
	}
	if args[0] == "pushd" {
		s.stack = append(slices.Clip(s.stack), from)
	}
	s.previous = &from
}
