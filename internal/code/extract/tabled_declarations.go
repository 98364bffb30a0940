package extract

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/measure"
	"github.com/patchwinnow/winnow/internal/code/syntax"
)

// parameter reads a node that names one parameter.
func (t *tabled) parameter(n syntax.Node) facts.Value {
	name := n.Child("name")
	if !name.Exists() {
		name = kindChild(n, strings.Fields(t.grammar.names)...)
	}
	var value facts.Value
	for child := range n.Children() {
		if child != name && child.Field() != "external_name" {
			if read := t.read(child); isAmong(child.Kind(), t.grammar.types) {
				value = instanceOf(read)
			}
		}
	}
	t.addParameter(name, value)
	return facts.Value{}
}

// parameters reads a list in which a bare name is a parameter.
func (t *tabled) parameters(n syntax.Node) facts.Value {
	for child := range n.Children() {
		if isAmong(child.Kind(), t.grammar.names) {
			t.addParameter(child, facts.Value{})
		} else {
			t.read(child)
		}
	}
	return facts.Value{}
}

func (t *tabled) addParameter(name syntax.Node, value facts.Value) {
	t.addLocal(name, value)
	if t.within != facts.Top && name.Exists() {
		if s := t.symbol(t.within); s.Kind.IsFunction() && int32(name.Start()) < cmp.Or(s.Body.Start, s.Span.End) {
			s.Params = append(s.Params, facts.Param{Name: t.word(name)})
		}
	}
}

// addLocal makes a name a variable of the scope. One that is declared twice has no known value.
func (t *tabled) addLocal(name syntax.Node, value facts.Value) {
	if known := t.scope.names[t.word(name)]; known != nil && known.local {
		known.value = facts.Value{}
	} else if name.Exists() {
		t.scope.declareLocal(t.word(name), value, int(t.start(name)))
	}
}

// locals reads a pattern, all of whose names are new variables.
func (t *tabled) locals(pattern syntax.Node) facts.Value {
	for n := range pattern.Preorder() {
		if isAmong(n.Kind(), t.grammar.names) && n.Kind() != "type_identifier" {
			t.addLocal(n, facts.Value{})
		}
	}
	return facts.Value{}
}

// closure reads a node that has a scope, but is no symbol.
func (t *tabled) closure(n syntax.Node) facts.Value {
	t.nested(true, func() { t.children(n) })
	return facts.Value{}
}

func (t *tabled) nested(local bool, read func()) {
	outer := t.local
	if t.local, t.depth = local, t.depth+1; t.depth > maxTabledScopes {
		read()
	} else {
		t.scoped(scope{}, read)
	}
	t.local, t.depth = outer, t.depth-1
}

// declarationRule reads a function or type that is named by its field "name", or else by its first name.
func declarationRule(kind facts.Kind) nodeRule {
	return func(t *tabled, n syntax.Node) facts.Value {
		t.declare(n, t.nameOf(n), kind)
		return facts.Value{}
	}
}

func (t *tabled) nameOf(n syntax.Node) syntax.Node {
	if name := n.Child("name"); name.Exists() {
		return name
	}
	return kindChild(n, strings.Fields(t.grammar.names)...)
}

// declare records a function or type, and reads what it holds.
func (t *tabled) declare(n, name syntax.Node, kind facts.Kind) {
	if t.word(name) == "" {
		t.closure(n)
		return
	}
	t.readInside(t.add(n, name, kind), n, name)
}

func (t *tabled) readInside(symbol int32, n, name syntax.Node) {
	t.inside(symbol, func() { t.nested(t.symbol(symbol).Kind.IsFunction(), func() { t.childrenBut(n, name) }) })
}

// add records a symbol, and puts its name in scope.
func (t *tabled) add(n, name syntax.Node, kind facts.Kind) int32 {
	symbol := t.addUnscoped(n, n, name, kind)
	s := t.symbol(symbol)
	if t.scope.names[s.Name] == nil && (!t.grammar.explicitSelf || !t.inType()) {
		t.scope.declare(s.Name, symbolValue(symbol), 0)
	}
	return symbol
}

func (t *tabled) inType() bool { return t.within != facts.Top && t.symbol(t.within).Kind.IsType() }

// addUnscoped records the symbol that n declares. Its body, if it has one, is a child of holder.
func (t *tabled) addUnscoped(n, holder, name syntax.Node, kind facts.Kind) int32 {
	first := n.FirstChild()
	for isAmong(first.Kind(), "comment emmy_documentation") {
		first = first.NextSibling()
	}
	s := facts.Symbol{Name: t.word(name), Kind: kind, Traits: t.modifiers(n), Span: t.trimmed(between(max(n.Start(), first.Start()), n.End()))}
	if t.inType() && kind == facts.Function {
		s.Kind = facts.Method
	} else if t.inType() && kind == facts.Variable {
		s.Kind = facts.Property
	}
	header, body := s.Span, syntax.Node{}
	if !kind.IsData() {
		body = cmp.Or(holder.Child("body"), kindChild(holder, strings.Fields(t.grammar.bodies)...))
	}
	switch {
	case body.Exists():
		s.Body = t.trimmed(spanOf(body))
		header.End = max(header.Start, s.Body.Start)
	case kind.IsData() || bytes.HasSuffix(header.In(t.source), []byte("end")): // its first line will do
		from := min(max(header.Start, t.start(name)), header.End)
		header.End = int32(lineEnd(t.source[:min(header.End, from+maxSignature)], int(from)))
	case kind.IsFunction():
		s.Traits |= facts.Abstract
	}
	s.Signature = strings.TrimRight(t.signature(header), " =;")
	symbol := t.place(s, t.start(name))
	if kind.IsFunction() && body.Exists() {
		t.units = append(t.units, measure.Unit{Symbol: symbol, Node: n, Body: body})
	}
	return symbol
}

// modifiers are the traits that the words before a declaration's name give it.
func (t *tabled) modifiers(n syntax.Node) facts.Traits {
	traits := facts.Exported
	for _, modifier := range allAmong(n, "modifiers visibility_modifier static_modifier attribute_list annotation local") {
		text := modifier.Text()
		if bytes.ContainsAny(text, "@#") {
			traits |= facts.Decorated
		}
		words := strings.Fields(string(text[max(0, len(text)-maxSignature):]))
		if slices.ContainsFunc(words, func(word string) bool { return isAmong(word, "private fileprivate local") }) {
			traits &^= facts.Exported
		}
		if slices.Contains(words, "static") {
			traits |= facts.Static
		}
		if slices.Contains(words, "override") {
			traits |= facts.Overrides
		}
	}
	if t.local {
		traits &^= facts.Exported
	}
	return traits
}

// variable declares a name that n gives a value: a local inside a function, and elsewhere a symbol.
func (t *tabled) variable(n, name syntax.Node, constant bool) {
	switch {
	case t.local || t.word(name) == "":
		t.childrenBut(n, name)
		t.addLocal(name, facts.Value{})
	case constant:
		t.readValue(t.add(n, name, facts.Constant), n, name)
	default:
		t.readValue(t.add(n, name, variableKind(t.word(name))), n, name)
	}
}

func (t *tabled) readValue(symbol int32, n, name syntax.Node) {
	t.inside(symbol, func() { t.nested(true, func() { t.childrenBut(n, name) }) })
}

// constant reads a node that is named like a declaration, such as the case of an enum.
func (t *tabled) constant(n syntax.Node) facts.Value {
	t.variable(n, t.nameOf(n), true)
	return facts.Value{}
}

// variableKind takes a name in capitals for that of a constant.
func variableKind(name string) facts.Kind {
	if len(name) > 1 && name == strings.ToUpper(name) && name != strings.ToLower(name) {
		return facts.Constant
	}
	return facts.Variable
}
