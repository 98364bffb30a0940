// Package shell reads and edits shell commands without running them.
package shell

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A Call is one simple command.
type Call struct {
	// Args is never empty. Words are unquoted; a word with an expansion keeps its source text.
	Args []string
	// Env holds the variables that the script sets for this command, or is nil.
	Env map[string]string
	// Dir follows literal cd commands. It is relative to the start, "" there, unless the script names an absolute path.
	Dir string
	// Lost is the change of folder that Trace could not work out, after which Dir is a guess.
	Lost string
	// Via lists the wrappers that were peeled off Args, outermost first: "timeout", "uv run".
	Via []string
	// HasInput says that a pipe or a redirection feeds the command.
	HasInput bool
	// Gates says that && follows, so that a failure skips other commands.
	Gates bool
}

// Program returns the name of the command without its folder.
func (c Call) Program() string {
	if word := c.Args[0]; strings.Contains(word, "$") && strings.Contains(word, "/") {
		return strings.Trim(path.Base(word), `"'`) // it kept its quotes, as in "$HOME/bin/go"
	}
	return path.Base(c.Args[0])
}

// Calls returns every simple command of script in order, with wrappers such as env and timeout
// peeled off and the scripts of `sh -c` in place of that call.
func Calls(script string) ([]Call, error) {
	var calls []Call
	_, err := Rewrite(script, func(c Call) []Splice {
		calls = append(calls, c)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return calls, nil
}

// A Splice replaces a call's Args[From:To] with literal Words. With From == To it inserts them.
type Splice struct {
	From, To int
	Words    []string
}

// Rewrite applies the splices that edit returns for each call, which must not overlap.
// The rest of the script stays byte for byte, except that a changed `sh -c` script is quoted afresh.
func Rewrite(script string, edit func(Call) []Splice) (string, error) {
	return editor{call: edit}.apply(script, scope{})
}

// RewriteVariable replaces the shell source of each value assigned to name, whether as a prefix,
// on its own, through env or through export. A script that is not valid shell is returned as it is.
func RewriteVariable(script, name string, edit func(value string) string) string {
	out, err := editor{variable: name, value: edit}.apply(script, scope{})
	if err != nil {
		return script
	}
	return out
}

// An editor says what to change in a script.
type editor struct {
	call     func(Call) []Splice
	variable string
	value    func(string) string
	outside  Outside // nil leaves expansions as they are
}

// A scope is what a command inherits from those before it. Its map and slice are shared, so never written.
type scope struct {
	place
	previous *place  // for `cd -`
	stack    []place // for popd

	env   map[string]string
	via   []string
	fed   bool
	gates bool
}

// A place is a working folder. See Call for its fields.
type place struct{ dir, lost string }

func (s *scope) set(name, value string) {
	env := map[string]string{}
	maps.Copy(env, s.env)
	env[name] = value
	s.env = env
}

func (s *scope) cd(dir string) {
	if path.IsAbs(dir) {
		s.lost = ""
	} else {
		dir = path.Join(s.dir, dir)
	}
	if s.dir = path.Clean(dir); s.dir == "." {
		s.dir = ""
	}
}

type replacement struct {
	from, to int
	text     string
}

// A walker applies an editor to one script.
type walker struct {
	editor
	src     string
	seen    scope // what the words at hand expand in
	changes []replacement
	err     error
}

func (e editor) apply(script string, s scope) (string, error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return "", fmt.Errorf("not a valid shell command: %w", err)
	}
	w := &walker{editor: e, src: script}
	w.walk(file, &s)
	if w.err != nil {
		return "", w.err
	}
	slices.SortStableFunc(w.changes, func(a, b replacement) int { return a.from - b.from })
	var out strings.Builder
	done := 0
	for _, c := range w.changes {
		if c.from >= done { // else it lies within a word that was replaced whole
			out.WriteString(script[done:c.from] + c.text)
			done = c.to
		}
	}
	return out.String() + script[done:], nil
}

func (w *walker) walk(root syntax.Node, s *scope) {
	syntax.Walk(root, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.Stmt:
			if s.fed || !slices.ContainsFunc(n.Redirs, readsInput) {
				return true
			}
			s.fed = true
			w.walk(n, s)
			s.fed = false
		case *syntax.Subshell:
			w.subshell(*s, n.Stmts...)
		case *syntax.CmdSubst:
			w.subshell(*s, n.Stmts...)
		case *syntax.FuncDecl:
			w.subshell(*s, n.Body)
		case *syntax.BinaryCmd:
			if n.Op == syntax.AndStmt && !s.gates {
				s.gates = true
				w.walk(n.X, s)
				s.gates = false
				w.walk(n.Y, s)
				return false
			}
			if n.Op != syntax.Pipe && n.Op != syntax.PipeAll {
				return true
			}
			w.subshell(*s, n.X)
			fed := *s
			fed.fed = true
			w.subshell(fed, n.Y)
		case *syntax.WordIter:
			if w.outside != nil {
				s.set(n.Name.Value, "$"+n.Name.Value) // it has no one value
			}
			return true
		case *syntax.DeclClause:
			w.assign(n.Args, s)
		case *syntax.CallExpr:
			w.command(n, s)
		default:
			return true
		}
		return false
	})
}

func readsInput(r *syntax.Redirect) bool {
	return r.Op == syntax.RdrIn || r.Op == syntax.Hdoc || r.Op == syntax.DashHdoc || r.Op == syntax.WordHdoc
}

func (w *walker) subshell(s scope, stmts ...*syntax.Stmt) {
	for _, stmt := range stmts {
		w.walk(stmt, &s)
	}
}

func (w *walker) assign(assigns []*syntax.Assign, s *scope) {
	for _, a := range assigns {
		if a.Value != nil {
			w.walk(a.Value, s)
		}
		w.seen = *s
		switch {
		case a.Name == nil && a.Value != nil:
			w.assignWord(a.Value, s)
		case a.Name == nil || a.Naked || a.Append || a.Array != nil || a.Index != nil:
		case a.Value == nil:
			s.set(a.Name.Value, "")
			w.editValue(a.Name.Value, end(a.Name)+1, end(a.Name)+1, "")
		default:
			s.set(a.Name.Value, w.text(a.Value))
			w.editValue(a.Name.Value, start(a.Value), end(a.Value), "")
		}
	}
}

// assignWord handles a NAME=value argument of env or export, and reports whether word is one.
func (w *walker) assignWord(word *syntax.Word, s *scope) bool {
	text, _ := w.unquote(word)
	name, value, ok := strings.Cut(text, "=")
	if !ok || !syntax.ValidName(name) {
		return false
	}
	s.set(name, value)
	switch src := w.source(word); {
	case strings.HasPrefix(src, name+"="):
		w.editValue(name, start(word)+len(name)+1, end(word), "")
	case strings.HasPrefix(src[1:], name+"=") && (src[0] == '"' || src[0] == '\''):
		w.editValue(name, start(word)+len(name)+2, end(word), src[:1])
	}
	return true
}

// editValue edits the value at src[from:to], which starts inside quote if that is not empty.
func (w *walker) editValue(name string, from, to int, quote string) {
	if name != w.variable {
		return
	}
	old := quote + w.src[from:to]
	if value := w.value(old); value != old {
		w.changes = append(w.changes, replacement{from, to, quote + value})
	}
}

func (w *walker) command(n *syntax.CallExpr, outer *scope) {
	if len(n.Args) == 0 {
		w.assign(n.Assigns, outer)
		return
	}
	for _, word := range n.Args {
		w.walk(word, outer)
	}
	s := *outer
	w.assign(n.Assigns, &s)
	w.seen = *outer // a command's own assignments do not reach its words
	words := w.peel(n.Args, &s)
	args := w.texts(words)
	if i := inlineScript(args); i > 0 && w.descend(words[i], s) {
		return
	}
	if w.call != nil {
		call := Call{Args: args, Env: maps.Clone(s.env), Dir: s.dir, Via: slices.Clone(s.via)}
		call.HasInput, call.Gates, call.Lost = s.fed, s.gates, s.lost
		for _, splice := range w.call(call) {
			w.splice(words, splice)
		}
	}
	if w.outside != nil {
		w.move(words, args, outer)
	} else if last := len(args) - 1; args[0] == "cd" && last > 0 && args[last] != "-" {
		if dir, literal := w.unquote(words[last]); literal {
			outer.cd(dir)
		}
	}
}

// descend edits the script held in word. It reports false if the script is only known at run time.
func (w *walker) descend(word *syntax.Word, s scope) bool {
	script, literal := w.unquote(word)
	edited, err := w.apply(script, s)
	switch {
	case err != nil && literal:
		w.err = err
	case err != nil:
		return false
	case edited == script:
	case literal:
		w.changes = append(w.changes, replacement{start(word), end(word), Quote(edited)})
	default:
		w.changes = append(w.changes, replacement{start(word), end(word), w.requote(word, edited)})
	}
	return true
}

func (w *walker) splice(words []*syntax.Word, s Splice) {
	text := Join(s.Words)
	switch {
	case s.From < s.To:
		w.changes = append(w.changes, replacement{start(words[s.From]), end(words[s.To-1]), text})
	case text == "":
	case s.From == 0:
		w.changes = append(w.changes, replacement{start(words[0]), start(words[0]), text + " "})
	default:
		at := end(words[s.From-1])
		w.changes = append(w.changes, replacement{at, at, " " + text})
	}
}

func start(n syntax.Node) int { return int(n.Pos().Offset()) }
func end(n syntax.Node) int   { return int(n.End().Offset()) }
