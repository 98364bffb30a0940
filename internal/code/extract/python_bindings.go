package extract

import (
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/syntax"
)

// assigned is what a statement gives to a target.
type assigned struct {
	value     facts.Value
	typed     bool        // value comes from an annotation
	none      bool        // None says nothing about what a variable will hold when it is used
	statement syntax.Node // an assignment, as opposed to a for, with or except
}

func (p *python) assignment(n syntax.Node) facts.Value {
	left, right, annotation := n.Child("left"), n.Child("right"), n.Child("type")
	a := assigned{typed: annotation.Exists(), none: right.Kind() == "none" && !annotation.Exists(), statement: n}
	read := func() {
		declared := p.annotation(annotation)
		if strings.HasSuffix(string(annotation.Text()), "TypeAlias") {
			a.value = p.annotation(right)
		} else if a.value = p.read(right); a.typed {
			a.value = declared
		}
	}
	if string(left.Text()) == "__all__" && p.home == p.module {
		p.listExports(right)
	}
	if left.Kind() != "identifier" || p.home.runsLater || p.home.names[p.text(left)] != nil {
		read()
		p.target(left, a)
		return a.value
	}
	symbol := p.variable(left, a)
	p.inside(symbol, read)
	s := p.symbol(symbol)
	if s.Type = a.value; strings.HasSuffix(string(annotation.Text()), "TypeAlias") {
		s.Kind, s.Traits = facts.TypeAlias, s.Traits|facts.Dynamic // its members are those of what it names
	}
	return a.value
}

func (p *python) augmentedAssignment(n syntax.Node) {
	left := n.Child("left")
	if string(left.Text()) == "__all__" {
		p.listExports(n.Child("right"))
	}
	p.read(n.Child("right"))
	if _, outward := p.outward[string(left.Text())]; left.Kind() == "identifier" && p.home.runsLater && !outward {
		p.target(left, assigned{})
	} else {
		p.ref(p.read(left)).Traits |= facts.Written
	}
}

// variable declares a name of a module or a class.
func (p *python) variable(name syntax.Node, a assigned) int32 {
	d := declaration{kind: facts.Variable, traits: p.traitsOf(name), name: name, node: a.statement}
	if text := p.text(name); p.home.opaque {
		d.kind = facts.Property
	} else if text == strings.ToUpper(text) && text != strings.ToLower(text) {
		d.kind = facts.Constant
	}
	if !d.node.Exists() {
		d.node, d.traits = name, d.traits|facts.Assigned
	}
	var symbol int32
	holder := p.within
	for holder != facts.Top && p.symbol(holder).Kind.IsData() { // a = b = 1
		holder = p.symbol(holder).Parent
	}
	home := p.home
	if p.outward[p.text(name)] {
		home, holder, d.traits = p.module, facts.Top, d.traits|facts.Assigned
	}
	p.inside(holder, func() { symbol = p.addSymbol(d) })
	s := p.symbol(symbol)
	s.Type, s.Signature = a.value, oneLine([]byte(s.Signature), maxValueSignature)
	b := home.declare(s.Name, symbolValue(symbol), d.node.End())
	b.typed, b.assigned = a.typed, !a.none
	return symbol
}

const maxValueSignature = 100

// target binds whatever stands on the left of an assignment.
func (p *python) target(n syntax.Node, a assigned) {
	switch n.Kind() {
	case "identifier":
		p.assignName(n, a)
	case "attribute":
		p.assignAttribute(n, a)
	case "pattern_list", "tuple_pattern", "list_pattern", "tuple", "list", "expression_list", "list_splat_pattern", "list_splat", "parenthesized_expression", "as_pattern_target":
		for part := range n.Children() {
			if part.IsNamed() {
				p.target(part, assigned{statement: a.statement})
			}
		}
	default:
		p.read(n)
	}
}

func (p *python) assignName(n syntax.Node, a assigned) {
	p.give(n, a.value)
	name := p.text(n)
	home := p.home
	global, outward := p.outward[name]
	if global {
		home = p.module
	} else if outward {
		if b := home.parent.find(name, int32(n.Start())); b != nil {
			b.assigned = true
			b.assign(facts.Value{})
		}
		return
	}
	b := home.names[name]
	switch {
	case b == nil && !home.runsLater:
		p.variable(n, a)
		return
	case b == nil:
		b = home.declareLocal(name, facts.Value{}, 0)
	case !b.local:
		p.ref(p.addRef(facts.Ref{Name: name, From: b.value}, int32(n.Start()), nil)).Traits |= facts.Written
		if b.value.Form == facts.OfSymbol && !b.typed && !a.none {
			p.reassign(b.value.Index, a.value, b.assigned)
			b.assigned = true
		}
		return
	}
	if a.typed {
		b.value, b.typed = a.value, true
	} else if !a.none {
		b.assign(a.value)
	}
}

func (p *python) assignAttribute(n syntax.Node, a assigned) {
	name := n.Child("attribute")
	if p.self != "" && string(n.Child("object").Text()) == p.self {
		field, known := p.class.fields[p.text(name)]
		if !known {
			p.inside(p.class.symbol, func() {
				field = p.addSymbol(declaration{kind: facts.Property, traits: facts.Assigned | p.traitsOf(name)&^facts.Conditional, name: name, node: n})
			})
			p.class.fields[p.text(name)], p.symbol(field).Type = field, a.value
		} else if field != facts.Top && !a.none && !isAnnotated(p.symbol(field).Type) {
			p.symbol(field).Type = facts.Value{}
		}
	}
	p.ref(p.read(n)).Traits |= facts.Written
}

func isAnnotated(value facts.Value) bool {
	return value.Form == facts.InstanceOf || value.Form == facts.ListOf || value.Form == facts.MapOf
}

type pythonParameter struct {
	facts.Param
	value facts.Value
}

// parameters reads annotations and defaults, which belong to the scope around the function.
func (p *python) parameters(list syntax.Node) (parameters []pythonParameter) {
	var position facts.Traits
	for n := range list.Children() {
		name, parameter := n, pythonParameter{Param: facts.Param{Traits: position}}
		switch n.Kind() {
		case "keyword_separator":
			position = facts.KeywordOnly
		case "positional_separator":
			for i := range parameters {
				parameters[i].Traits |= facts.PositionalOnly
			}
		case "typed_parameter":
			name, parameter.value = n.FirstChild(), p.annotation(n.Child("type"))
		case "default_parameter", "typed_default_parameter":
			name, parameter.value = n.Child("name"), p.annotation(n.Child("type"))
			parameter.Traits |= facts.Optional
			p.read(n.Child("value"))
		}
		switch name.Kind() {
		case "list_splat_pattern":
			name, parameter.Traits, parameter.value, position = name.FirstChild().NextSibling(), facts.Rest, facts.Value{Form: facts.Builtin}, facts.KeywordOnly
		case "dictionary_splat_pattern":
			name, parameter.Traits, parameter.value = name.FirstChild().NextSibling(), facts.KeywordRest, facts.Value{Form: facts.Builtin}
		}
		if name.Kind() == "identifier" {
			parameter.Name = p.text(name)
			parameters = append(parameters, parameter)
		}
	}
	return parameters
}

func (p *python) declareParameters(parameters []pythonParameter) {
	for _, parameter := range parameters {
		b := p.scope.declareLocal(parameter.Name, parameter.value, 0)
		b.assigned, b.typed = true, parameter.value.Form != facts.Unknown
	}
}

// typeParameters declares the T of `def f[T]` from there on, which is longer than it lives but harms nothing.
func (p *python) typeParameters(definition syntax.Node) {
	for parameter := range definition.Child("type_parameters").Children() {
		p.typeParameter(parameter)
	}
}

func (p *python) typeParameter(parameter syntax.Node) {
	for n := range parameter.Preorder() {
		if n.Kind() == "identifier" {
			if p.scope.find(p.text(n), int32(n.Start())) == nil {
				p.module.declareLocal(p.text(n), facts.Value{}, n.Start())
			}
			p.annotation(parameter)
			return
		}
	}
}

func (p *python) typeAlias(n syntax.Node) {
	left := n.FirstChild().NextSibling()
	name := left.FirstChild()
	if name.Kind() == "generic_type" {
		name = name.FirstChild()
		for parameter := range name.NextSibling().Children() {
			p.typeParameter(parameter)
		}
	}
	if name.Kind() != "identifier" { // the grammar mistakes `type(x).y = z` for an alias
		p.children(n)
		return
	}
	symbol := p.addSymbol(declaration{kind: facts.TypeAlias, traits: p.traitsOf(name) | facts.Dynamic, name: name, node: n})
	p.inside(symbol, func() {
		value := p.annotation(left.NextSibling().NextSibling())
		p.symbol(symbol).Type = value
	})
	p.declare(p.text(name), symbolValue(symbol), 0)
}

// pattern binds the captures of a case, and reads its classes and constants.
func (p *python) pattern(n syntax.Node) {
	for part := range n.Children() {
		first := part == n.FirstChild()
		switch kind := part.Kind(); {
		case kind == "dotted_name" && (n.Kind() == "class_pattern" && first || part.FirstChild().NextSibling().Exists()):
			p.dottedName(part)
		case kind == "dotted_name":
			p.target(part.FirstChild(), assigned{})
		case kind == "identifier" && (n.Kind() != "keyword_pattern" || !first):
			p.target(part, assigned{})
		default:
			p.pattern(part)
		}
	}
}
