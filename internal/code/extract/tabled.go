package extract

import (
	"bytes"
	"cmp"
	"strings"
	"sync"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/syntax"
)

// maxTabledScopes keeps the search for a name short in absurdly nested code.
const maxTabledScopes = 100

// A nodeRule reads one kind of node, and returns its value if it is an expression.
type nodeRule = func(*tabled, syntax.Node) facts.Value

// A tabledGrammar says how to read one language's tree. Lists of kinds and words are separated by spaces.
type tabledGrammar struct {
	like   string              // a file name that selects the grammar
	rules  map[string]nodeRule // by lists of kinds; any other node is only looked into
	names  string              // the kinds that hold a name
	bodies string              // the kinds that are a declaration's body, besides the field "body"
	types  string              // the kinds that name the type of a variable
	selves map[string]facts.Form

	other nodeRule // for the nodes without a rule, if looking into them is not enough

	explicitSelf bool // a member is never meant by a bare name
	before       func(*tabled)
	after        func(*tabled)
}

// tabled reads a tree by the rules of a tabledGrammar.
type tabled struct {
	*reader
	grammar tabledGrammar
	rules   []nodeRule // by kind id
	local   bool       // inside a function, where variables are no symbols
	depth   int        // of scopes

	dotted map[int32]string // for Lua: the whole path of each reference to a member
	stages int              // of a Dockerfile so far
}

// readTabled makes a Language's read function. The grammar is built when it is first needed.
func readTabled(grammar func() tabledGrammar) func(*Language, []byte) (*facts.File, error) {
	var once sync.Once
	var rules []nodeRule
	load := sync.OnceValue(grammar)
	read := func(lang *Language, source, parsed []byte) (*facts.File, error) {
		g := load()
		r, err := newReader(lang, g.like, parsed)
		if err != nil {
			return nil, err
		}
		once.Do(func() { rules = g.rulesByID(r.tree.Kinds()) })
		r.source = source
		t := &tabled{reader: r, grammar: g, rules: rules}
		if g.before != nil {
			g.before(t)
		}
		t.children(r.tree.Root())
		if g.after != nil {
			g.after(t)
		}
		return r.finish()
	}
	return func(lang *Language, source []byte) (*facts.File, error) {
		file, err := read(lang, source, source)
		if err != nil || len(file.ErrorLines) == 0 || len(source) > maxSalvaged {
			return file, err
		}
		// One error can make a grammar misread the rest of the file.
		if second, err := read(lang, source, withoutBrokenLines(syntax.LanguageOf(load().like), source)); err == nil && findsMore(second, file) {
			second.ErrorLines = file.ErrorLines
			return second, nil
		}
		return file, nil
	}
}

func (g tabledGrammar) rulesByID(kinds []string) []nodeRule {
	rules := make([]nodeRule, len(kinds))
	for id, kind := range kinds {
		if rules[id] = g.other; isAmong(kind, g.names) {
			rules[id] = (*tabled).name
		}
		for list, rule := range g.rules {
			if isAmong(kind, list) {
				rules[id] = rule
			}
		}
	}
	return rules
}

func (t *tabled) read(n syntax.Node) facts.Value {
	if !n.IsNamed() {
		return facts.Value{}
	} else if rule := t.rules[n.KindID()]; rule != nil {
		return rule(t, n)
	} else if only := n.FirstChild(); !only.NextSibling().Exists() {
		return t.read(only)
	}
	return t.children(n)
}

func (t *tabled) children(n syntax.Node) facts.Value {
	t.childrenBut(n, syntax.Node{})
	return facts.Value{}
}

func (t *tabled) childrenBut(n, skipped syntax.Node) {
	for child := range n.Children() {
		if !child.Contains(skipped) {
			t.read(child)
		} else if child != skipped {
			t.childrenBut(child, skipped)
		}
	}
}

func (*tabled) skip(syntax.Node) facts.Value { return facts.Value{} }

// allAmong lists the children that have one of the kinds.
func allAmong(n syntax.Node, kinds string) (all []syntax.Node) {
	for child := range n.Children() {
		if isAmong(child.Kind(), kinds) {
			all = append(all, child)
		}
	}
	return all
}

// word is a name without the space that Lua's grammar counts to it, and without backticks.
func (t *tabled) word(n syntax.Node) string { return t.intern(bytes.Trim(n.Text(), " \t\r\n`")) }

func (t *tabled) start(n syntax.Node) int32 { return t.trimmed(spanOf(n)).Start }

func (t *tabled) name(n syntax.Node) facts.Value {
	word := t.word(n)
	if form, ok := t.grammar.selves[word]; ok {
		if t.within == facts.Top {
			return facts.Value{}
		}
		return facts.Value{Form: form, Index: t.within}
	}
	return t.addRef(facts.Ref{Name: word}, t.start(n), t.scope)
}

func (t *tabled) member(from facts.Value, name syntax.Node) facts.Value {
	return t.addRef(facts.Ref{Name: t.word(name), Traits: facts.Member, From: from}, t.start(name), nil)
}

// selection reads a.b.c, where each name after the first part is a member of what comes before.
func (t *tabled) selection(n syntax.Node) (value facts.Value) {
	first := true
	for child := range n.Children() {
		if child.Kind() == "navigation_suffix" {
			child = kindChild(child, strings.Fields(t.grammar.names)...)
		}
		switch {
		case !child.IsNamed() || child.IsExtra():
		case first:
			value, first = t.read(child), false
		case isAmong(child.Kind(), t.grammar.names):
			value = t.member(value, child)
		case isAmong(child.Kind(), "arguments argument_list"):
			t.read(child)
			return t.called(value)
		case child.Kind() == "type_arguments":
			t.read(child)
		default:
			t.read(child)
			value = facts.Value{}
		}
	}
	return value
}

// call reads a node whose first part is called.
func (t *tabled) call(n syntax.Node) facts.Value {
	callee := n.FirstChild()
	for callee.Exists() && !callee.IsNamed() {
		callee = callee.NextSibling()
	}
	value := t.called(t.read(callee))
	t.childrenBut(n, callee)
	return value
}

func (t *tabled) called(callee facts.Value) facts.Value {
	ref := t.ref(callee)
	ref.Role, ref.Traits = facts.Calls, ref.Traits|facts.Spread
	return resultOf(callee)
}

// basesRule reads a list of base types.
func basesRule(role facts.Role) nodeRule {
	return func(t *tabled, n syntax.Node) facts.Value {
		for child := range n.Children() {
			t.ref(t.read(child)).Role = role
		}
		return facts.Value{}
	}
}

// importName records that a name is taken from a module, and puts it or its alias in scope.
func (t *tabled) importName(form, module string, name, alias syntax.Node) {
	imported := facts.Import{Module: clipped(module, maxQualified), Name: t.word(name), Alias: t.word(cmp.Or(alias, name)), Form: form}
	if value := t.addImport(imported, name); t.scope.names[imported.Alias] == nil {
		t.scope.declare(imported.Alias, value, 0)
	}
}

func (t *tabled) importAll(module string, at syntax.Node) {
	t.addImport(facts.Import{Module: clipped(module, maxQualified), Name: "*", Form: "import"}, at)
}

// importFile records an import whose argument is a string, or an expression that makes one.
func (t *tabled) importFile(form string, argument syntax.Node) facts.Value {
	text := bytes.TrimSpace(argument.Text())
	value := t.addModule(form, strings.Trim(string(text[:min(len(text), maxQualified)]), `"'()`), t.start(argument))
	if t.local {
		t.file.Imports[value.Index].Traits |= facts.Deferred
	}
	return value
}

func (t *tabled) joined(names []syntax.Node, separator string) string {
	words := make([]string, len(names))
	for i, name := range names {
		words[i] = t.word(name)
	}
	return strings.Join(words, separator)
}
