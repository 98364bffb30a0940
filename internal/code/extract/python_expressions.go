package extract

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/syntax"
)

func (p *python) expression(n syntax.Node) facts.Value {
	switch n.Kind() {
	case "identifier":
		return p.marked(p.useName(n))
	case "attribute":
		value := p.marked(p.useMember(p.read(n.Child("object")), n.Child("attribute")))
		if string(n.Child("attribute").Text()) == "__dict__" && mayWrite(n) {
			p.makesNames(true)
		} else if string(n.Text()) == "sys.modules" && string(n.Parent().Text()) == "sys.modules[__name__]" {
			p.makesNames(false)
		}
		return value
	case "call":
		return p.call(n)
	case "subscript":
		return p.subscript(n)
	case "await":
		if call := p.read(firstNamed(n)); call.Form == facts.ResultOf && call.Depth == 0 {
			return p.compound(facts.Awaited, facts.Value{Form: facts.OfRef, Index: call.Index})
		}
	case "boolean_operator":
		p.read(n.Child("left"))
		p.narrowOperand(n)
		p.read(n.Child("right"))
	case "keyword_argument":
		p.read(n.Child("value"))
	case "parenthesized_expression":
		var value facts.Value
		for child := range n.Children() {
			if child.IsNamed() && !child.IsExtra() {
				value = p.read(child)
			}
		}
		return value
	case "named_expression":
		value := p.read(n.Child("value"))
		p.target(n.Child("name"), assigned{value: value})
		return value
	case "lambda":
		parameters, home := p.parameters(n.Child("parameters")), p.home
		p.scoped(scope{runsLater: true}, func() {
			p.home = p.scope
			p.declareParameters(parameters)
			p.read(n.Child("body"))
		})
		p.home = home
	case "list_comprehension", "set_comprehension", "dictionary_comprehension", "generator_expression":
		p.comprehension(n)
		return facts.Value{Form: facts.Builtin}
	case "string", "concatenated_string", "list", "dictionary", "set", "tuple":
		p.children(n)
		return facts.Value{Form: facts.Builtin}
	case "yield":
		if p.within != facts.Top {
			p.symbol(p.within).Traits |= facts.Async
		}
		p.children(n)
	case "type":
		return p.annotation(n)
	default:
		p.children(n)
	}
	return facts.Value{}
}

func (p *python) marked(value facts.Value) facts.Value {
	if value.Form == facts.OfRef {
		ref := p.ref(value)
		failure := "NameError"
		if ref.Traits.Has(facts.Member) {
			failure = "AttributeError"
		}
		if ref.Traits |= p.context & facts.TypeOnly; strings.Contains(p.caught, failure) {
			ref.Traits |= facts.Conditional
		}
	}
	return value
}

func (p *python) dottedName(n syntax.Node) {
	value := p.useName(n.FirstChild())
	for part := n.FirstChild().NextSibling(); part.Exists(); part = part.NextSibling() {
		if part.IsNamed() {
			value = p.useMember(value, part)
		}
	}
}

func (p *python) call(n syntax.Node) facts.Value {
	function, arguments := n.Child("function"), n.Child("arguments")
	callee := p.read(function)
	var last facts.Value
	if arguments.Kind() == "generator_expression" {
		p.read(arguments)
	} else {
		for argument := range namedChildren(arguments) {
			last = p.read(argument)
		}
	}
	ref := p.ref(callee)
	ref.Role = facts.Calls
	countPythonArguments(ref, arguments)
	first := arguments.FirstChild().NextSibling()
	switch string(function.Text()) {
	case "super":
		if p.class != nil && (ref.Args == 0 || string(first.Text()) == p.symbol(p.class.symbol).Name) {
			return facts.Value{Form: facts.SuperIn, Index: p.class.symbol}
		}
		return facts.Value{}
	case "isinstance":
		if string(first.Text()) != p.self {
			p.noteTest(n, first, p.compound(facts.Proof, instanceOf(last)))
		}
	case "globals":
		if mayWrite(n) {
			p.makesNames(false)
		}
	case "exec":
		if !p.home.runsLater && ref.Args == 1 {
			p.makesNames(p.home.opaque)
		}
	case "locals", "vars":
		if !p.home.runsLater && ref.Args == 0 && mayWrite(n) {
			p.makesNames(p.home.opaque)
		}
	case "setattr":
		p.makesNames(true)
	case "importlib.import_module", "import_module", "__import__":
		p.importByCall(first)
	case "__all__.append", "__all__.extend":
		p.listExports(arguments)
	}
	return resultOf(callee)
}

// mayWrite reports whether a dictionary of names is used for anything but looking into it.
func mayWrite(names syntax.Node) bool {
	switch use := names.Parent(); use.Kind() {
	case "subscript":
		return use.Field() == "left" || use.Parent().Field() == "left"
	case "attribute":
		return !slices.Contains([]string{"get", "items", "keys", "values", "copy"}, string(use.Child("attribute").Text()))
	case "comparison_operator", "for_statement", "for_in_clause", "dictionary_splat":
		return false
	}
	return true
}

func countPythonArguments(call *facts.Ref, arguments syntax.Node) {
	if arguments.Kind() == "generator_expression" {
		call.Args = 1
		return
	}
	var keywords []string
	for argument := range arguments.Children() {
		switch kind := argument.Kind(); {
		case kind == "keyword_argument":
			keywords = append(keywords, string(argument.Child("name").Text()))
		case kind == "list_splat" || kind == "dictionary_splat" || kind == "ERROR" || bytes.HasPrefix(argument.Text(), []byte("*")):
			call.Traits |= facts.Spread
		case argument.IsNamed() && !argument.IsExtra():
			call.Args++
		}
	}
	call.Keywords = strings.Join(keywords, " ")
}

// comprehension has a scope of its own, except for its first iterable.
func (p *python) comprehension(n syntax.Node) {
	var first syntax.Node
	var outermost facts.Value
	for clause := range n.Children() {
		if clause.Kind() == "for_in_clause" && !first.Exists() {
			first = clause.Child("right")
			outermost = p.read(first)
		}
	}
	p.scoped(scope{}, func() {
		for clause := range n.Children() {
			if clause.Kind() != "for_in_clause" {
				p.read(clause)
				continue
			}
			over := outermost
			for part := range childrenIn(clause, "right") {
				if part != first {
					over = p.read(part)
				}
			}
			p.loopTargets(clause.Child("left"), over, p.declareAll)
		}
	})
}

func (p *python) declareAll(targets syntax.Node, value facts.Value) {
	if targets.Kind() != "identifier" {
		value = facts.Value{}
	}
	for name := range targets.Preorder() {
		if name.Kind() == "identifier" {
			p.scope.declareLocal(p.text(name), value, 0)
		}
	}
}

// annotation reads a type, and returns a value of that type.
func (p *python) annotation(n syntax.Node) (value facts.Value) {
	p.under(facts.TypeOnly, func() { value = p.typed(n) })
	return value
}

func (p *python) typed(n syntax.Node) facts.Value {
	switch n.Kind() {
	case "type":
		return p.typed(n.FirstChild())
	case "identifier", "attribute":
		value := p.read(n)
		if p.ref(value).Name == "Self" && p.class != nil {
			return facts.Value{Form: facts.SelfIn, Index: p.class.symbol}
		}
		return instanceOf(value)
	case "member_type":
		return instanceOf(p.useMember(facts.Value{}, n.FirstChild().NextSibling().NextSibling()))
	case "string":
		return p.quotedType(n)
	case "binary_operator", "union_type":
		return p.oneOf(n.FirstChild())
	case "generic_type":
		return p.genericType(n.FirstChild(), n.FirstChild().NextSibling().FirstChild())
	case "subscript":
		return p.genericType(n.Child("value"), n.Child("value").NextSibling())
	}
	p.read(n)
	return facts.Value{}
}

// oneOf reads the types from first on, and gives a value only if one of them alone is not None.
func (p *python) oneOf(first syntax.Node) (value facts.Value) {
	count := 0
	for n := first; n.Exists(); n = n.NextSibling() {
		if n.IsNamed() && !n.IsExtra() && string(n.Text()) != "None" {
			value, count = p.typed(n), count+1
		}
	}
	if count != 1 {
		return facts.Value{}
	}
	return value
}

func (p *python) genericType(head, bracket syntax.Node) facts.Value {
	generic := p.read(head)
	switch name := p.ref(generic).Name; name {
	case "Literal", "Annotated":
		var value facts.Value
		n := bracket.NextSibling()
		if name == "Annotated" {
			value, n = p.typed(n), n.NextSibling()
		}
		for ; n.Exists(); n = n.NextSibling() {
			p.children(n)
		}
		return value
	case "Optional", "Union", "Final", "ClassVar":
		return p.oneOf(bracket)
	case "type", "Type":
		if value := p.oneOf(bracket); value.Form == facts.InstanceOf {
			return facts.Value{Form: facts.OfRef, Index: value.Index}
		}
		return facts.Value{}
	}
	return p.parameterized(generic, bracket)
}

// quotedType reads the names in a forward reference such as "list[a.B]".
func (p *python) quotedType(n syntax.Node) (value facts.Value) {
	text, ok := plainString(n)
	if !ok || strings.ContainsAny(text, `'"(`) {
		return value
	}
	isPunctuation := func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	start, at, names := n.FirstChild().NextSibling().Start(), 0, 0
	for word := range strings.FieldsFuncSeq(text, isPunctuation) {
		at += strings.Index(text[at:], word)
		// Free text is a legal annotation too, so a name here is never certain to be missing.
		ref, in := facts.Ref{Name: word, Traits: facts.TypeOnly | facts.Conditional}, p.scope
		if at > 0 && text[at-1] == '.' {
			ref.Traits, ref.From, in = ref.Traits|facts.Member, value, nil
		} else if word != "None" {
			names++
		}
		if word != "None" {
			value = p.addRef(ref, int32(start+at), in)
		}
		at += len(word)
	}
	if names != 1 {
		return facts.Value{}
	}
	return instanceOf(value)
}
