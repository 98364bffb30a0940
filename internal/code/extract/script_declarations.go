package extract

import (
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/syntax"
)

func scriptDeclaration(n syntax.Node) declaration {
	return declaration{name: n.Child("name"), node: n, body: n.Child("body")}
}

// add records a symbol that is not a member, and exports it if its statement says so.
// One that only its block can name is Deferred.
func (s *script) add(d declaration) int32 {
	d.outer = d.node
	if d.outer.Kind() == "variable_declarator" {
		d.outer = d.outer.Parent()
	}
	if d.outer.Parent().Kind() == "ambient_declaration" {
		d.outer, d.traits = d.outer.Parent(), d.traits|facts.TypeOnly
	}
	exported := d.outer.Parent().Kind() == "export_statement"
	if exported {
		d.outer, d.traits = d.outer.Parent(), d.traits|facts.Exported
	}
	isDefault := exported && kindChild(d.outer, "default").Exists()
	if d.node.Kind() == "variable_declarator" {
		d.outer = d.node
	}
	if s.scope != s.shared {
		d.traits |= facts.Deferred
	}
	symbol := s.addMember(d)
	if isDefault {
		s.export("default", symbolValue(symbol), d.name)
	} else if exported {
		s.export(s.text(d.name), symbolValue(symbol), d.name)
	}
	return symbol
}

func (s *script) addMember(d declaration) int32 {
	if d.name.Kind() == "string" {
		d.name = firstNamed(d.name)
	}
	symbol := s.addSymbol(d)
	added := s.symbol(symbol)
	if added.Signature = strings.TrimSuffix(added.Signature, ";"); d.kind.IsData() {
		added.Signature = oneLine([]byte(added.Signature), maxValueSignature)
	}
	if added.Doc == s.file.Doc {
		s.file.Doc = facts.Span{}
	}
	return symbol
}

func (s *script) functionDeclaration(n syntax.Node) facts.Value {
	d := scriptDeclaration(n)
	d.kind = facts.Function
	value := s.function(n, d, s.add, facts.Value{})
	s.scope.declare(s.text(d.name), value, 0)
	if s.scope != s.home { // outside strict mode it outlives its block
		s.probed[s.text(d.name)] = true
	}
	return value
}

func isScriptFunction(n syntax.Node) bool {
	kind := n.Kind()
	return kind == "arrow_function" || kind == "function_expression" || kind == "generator_function"
}

// function makes a symbol of a function's node. The Index of this, if it has a Form, is filled in.
func (s *script) function(n syntax.Node, d declaration, add func(declaration) int32, this facts.Value) facts.Value {
	if d.body = n.Child("body"); !d.body.Exists() {
		d.traits |= facts.Abstract
	}
	if kindChild(n, "async").Exists() || kindChild(n, "*").Exists() {
		d.traits |= facts.Async
	}
	symbol := add(d)
	if this.Form != facts.Unknown {
		this.Index = symbol
	}
	s.inside(symbol, func() {
		params, result, call := s.callable(n, this, facts.Value{})
		s.symbol(symbol).Params, s.symbol(symbol).Type, s.symbol(symbol).Call = params, result, call
	})
	return symbolValue(symbol)
}

// callable reads any function or signature. First is what its caller is known to pass as the first argument.
func (s *script) callable(n syntax.Node, this, first facts.Value) (params []facts.Param, result, call facts.Value) {
	s.block(func() {
		arrow := n.Kind() == "arrow_function"
		if !arrow {
			s.arguments = new(bool)
		}
		if !arrow || this.Form != facts.Unknown {
			s.this = this
		}
		s.home, s.context = s.scope, facts.Deferred
		s.read(n.Child("type_parameters"))
		var takes []facts.Value
		params, takes = s.parameters(n, first)
		result = s.typed(n.Child("return_type"))
		s.typed(n.Child("type"))
		if s.typeScript {
			call = s.compound(facts.Callable, append([]facts.Value{result}, takes...)...)
		}
		s.result = s.expectResult(n, result)
		s.expect(n.Child("body"), s.result)
		if body := n.Child("body"); body.Kind() == "statement_block" {
			s.children(body)
		} else if value := s.read(body); !n.Child("return_type").Exists() && body.Kind() == "new_expression" {
			result = value
		}
		if name := n.Child("name"); isScriptFunction(n) && name.Exists() && s.scope.names[s.text(name)] == nil {
			s.ownName(n, name)
		}
		if *s.arguments && !arrow {
			params = append(params, facts.Param{Name: "arguments", Traits: facts.Rest})
		}
	})
	return params, result, call
}

// parameters declares those of a function, and gives their types too.
func (s *script) parameters(function syntax.Node, first facts.Value) (params []facts.Param, values []facts.Value) {
	read := func(n syntax.Node) {
		given := s.passedTo(s.expected[function], len(params))
		if first.Form != facts.Unknown {
			given, first = first, facts.Value{}
		}
		if param, value, counts := s.parameter(n, given); counts {
			params, values = append(params, param), append(values, value)
		}
	}
	if only := function.Child("parameter"); only.Exists() {
		read(only)
	}
	for parameter := range namedChildren(function.Child("parameters")) {
		read(parameter)
	}
	return params, values
}

// ownName lets a function or class expression use the name that it gives itself.
func (s *script) ownName(n, name syntax.Node) {
	if s.within != facts.Top && s.symbol(s.within).Body == spanOf(n.Child("body")) {
		s.declareBoth(name, symbolValue(s.within))
	} else {
		s.local(name, facts.Value{})
	}
}

// parameter does not count the one that only gives `this` a type.
func (s *script) parameter(n syntax.Node, value facts.Value) (_ facts.Param, _ facts.Value, counts bool) {
	target, param := n, facts.Param{Traits: facts.PositionalOnly}
	annotation := n.Child("type")
	if kind := n.Kind(); kind == "required_parameter" || kind == "optional_parameter" {
		target = n.Child("pattern")
		s.decorators(n)
		if annotation.Exists() {
			value = s.typed(annotation)
		} else if target.Kind() == "rest_pattern" || target.Kind() == "this" {
			value = facts.Value{}
		}
		s.expect(n.Child("value"), value)
		s.read(n.Child("value"))
	}
	if !s.typeScript || n.Kind() == "optional_parameter" || n.Child("value").Exists() || strings.HasSuffix(string(annotation.Text()), "void") {
		param.Traits |= facts.Optional
	}
	switch target.Kind() {
	case "this":
		s.this = value
		return param, value, false
	case "rest_pattern":
		target, param.Traits = firstNamed(target), facts.Rest
	case "assignment_pattern":
		s.read(target.Child("right"))
		target = target.Child("left")
	}
	if target.Kind() == "identifier" {
		param.Name = s.text(target)
		s.parameterProperty(n, target, value)
	}
	s.pattern(target, value, func(name syntax.Node, value facts.Value) {
		s.declareLocal(s.scope, name, value).typed = annotation.Exists()
	})
	if param.Traits.Has(facts.Rest) {
		value = elementOf(value)
	}
	return param, value, true
}

func (s *script) declarators(n syntax.Node) {
	for declarator := range namedChildren(n) {
		d := declaration{kind: facts.Variable, name: declarator.Child("name"), node: declarator}
		if n.FirstChild().Kind() == "const" {
			d.kind = facts.Constant
		}
		if declarator == firstNamed(n) && !nextNamed(declarator).Exists() {
			d.node = n
		}
		if declarator.Kind() == "variable_declarator" {
			s.declarator(declarator, d, s.scopeFor(n.FirstChild()))
		} else {
			s.read(declarator)
		}
	}
}

func (s *script) declarator(n syntax.Node, d declaration, in *scope) {
	initial, annotation := n.Child("value"), n.Child("type")
	if d.node.Parent().Kind() != "export_statement" && !annotation.Exists() && s.requireInto(d.name, initial, in) {
		return
	}
	read := func() facts.Value {
		declared := s.typed(annotation)
		s.expect(initial, declared)
		if value := s.read(initial); !annotation.Exists() {
			return value
		}
		return declared
	}
	var b *binding
	switch bare := withoutAssertions(initial); {
	case d.name.Kind() != "identifier":
		s.pattern(d.name, read(), func(name syntax.Node, value facts.Value) {
			if in == s.shared {
				s.variable(name, value, d)
			} else {
				s.declareLocal(in, name, value)
			}
		})
		return
	case in == s.shared || isScriptFunction(bare) || bare.Kind() == "class":
		value := s.named(d, initial, annotation, s.add)
		b = in.declare(s.text(d.name), value, 0)
		if in == s.shared {
			s.symbol(value.Index).Traits &^= facts.Deferred
		}
	default:
		b = s.declareLocal(in, d.name, read())
	}
	b.typed, b.assigned = annotation.Exists(), initial.Exists()
}

func (s *script) variable(name syntax.Node, value facts.Value, d declaration) {
	d.name = name
	symbol := s.add(d)
	s.symbol(symbol).Type = value
	s.symbol(symbol).Traits &^= facts.Deferred
	s.shared.declare(s.text(name), symbolValue(symbol), 0).assigned = true
	if d.node.Kind() == "import_alias" {
		s.types.declare(s.text(name), symbolValue(symbol), 0)
	}
}

// withoutAssertions looks through parentheses, `as` and `satisfies`.
func withoutAssertions(n syntax.Node) syntax.Node {
	for n.Kind() == "parenthesized_expression" || n.Kind() == "as_expression" || n.Kind() == "satisfies_expression" {
		n = firstNamed(n)
	}
	return n
}

// named makes a symbol of a name that is given a value: a function, a class, or else the kind in d.
func (s *script) named(d declaration, initial, annotation syntax.Node, addBare func(declaration) int32) (value facts.Value) {
	bare := withoutAssertions(initial)
	var this, held facts.Value
	add := func(d declaration) int32 { // a function's parameters may take their types from the annotation
		symbol := addBare(d)
		s.inside(symbol, func() {
			held = s.typed(annotation)
			s.expect(initial, held)
		})
		return symbol
	}
	if d.kind == facts.Property {
		this = s.this
	}
	switch {
	case isScriptFunction(bare):
		if d.kind == facts.Property || d.kind == facts.Method {
			d.kind = facts.Method
		} else {
			d.kind = facts.Function
		}
		value = s.function(bare, d, add, this)
		if annotation.Exists() || bare != initial { // its type says how it is called
			s.symbol(value.Index).Params, s.symbol(value.Index).Call = []facts.Param{{Traits: facts.Rest}}, held
		}
	case bare.Kind() == "class":
		value = s.classDefinition(bare, d, add)
	default:
		value = symbolValue(add(d))
	}
	s.inside(value.Index, func() {
		switch {
		case !s.symbol(value.Index).Kind.IsData():
			s.assertedTypes(initial)
			return
		case bare.Kind() == "object" && s.scope == s.shared:
			s.assertedTypes(initial)
			s.objectMethods(bare)
		case annotation.Exists():
			s.read(initial)
		default:
			held = s.read(initial)
		}
		s.symbol(value.Index).Type = held
	})
	return value
}

// assertedTypes reads what withoutAssertions skips.
func (s *script) assertedTypes(n syntax.Node) {
	for bare := withoutAssertions(n); n != bare; n = firstNamed(n) {
		s.asserted(n)
	}
}

// objectMethods reads an object, and makes symbols of its functions.
func (s *script) objectMethods(object syntax.Node) {
	for member := range namedChildren(object) {
		d := declaration{kind: facts.Method, traits: s.symbol(s.within).Traits & facts.Exported, name: member.Child("key"), node: member}
		switch {
		case member.Kind() == "method_definition" && member.Child("name").Kind() == "property_identifier":
			d.name, d.traits = member.Child("name"), d.traits|modifiers(member)
			s.function(member, d, s.addMember, facts.Value{})
		case d.name.Kind() == "property_identifier" && isScriptFunction(member.Child("value")):
			s.function(member.Child("value"), d, s.addMember, facts.Value{})
		default:
			s.read(member)
		}
	}
}

func (s *script) enum(n syntax.Node) facts.Value {
	d := scriptDeclaration(n)
	d.kind = facts.Enum
	symbol := s.add(d)
	s.inside(symbol, func() {
		s.block(func() {
			for member := range namedChildren(d.body) {
				name := member
				if member.Kind() == "enum_assignment" {
					name = member.Child("name")
				}
				constant := s.addMember(declaration{kind: facts.Constant, traits: facts.Static | facts.Exported, name: name, node: member})
				s.scope.declare(s.symbol(constant).Name, symbolValue(constant), 0)
				s.inside(constant, func() { s.read(member.Child("value")) })
			}
		})
	})
	return s.declareBoth(d.name, symbolValue(symbol))
}

func (s *script) ambient(n syntax.Node) {
	if global := kindChild(n, "global"); global.Exists() {
		s.namespace(n, global, firstNamed(n))
	} else {
		s.children(n)
	}
}

// namespace reads `namespace A.B {}` as B inside A. It also takes `declare module "a"` and `declare global`.
func (s *script) namespace(n, name, body syntax.Node) facts.Value {
	var parts []syntax.Node
	for ; name.Child("object").Exists(); name = name.Child("object") {
		parts = append(parts, name.Child("property"))
	}
	d := declaration{kind: facts.Module, traits: facts.Partial, name: name, node: n, body: body}
	symbol := s.add(d)
	innermost := symbol
	for _, d.name = range slices.Backward(parts) {
		s.inside(innermost, func() { innermost = s.addMember(d) })
	}
	s.inside(innermost, func() {
		s.block(func() {
			s.home, s.shared = s.scope, s.scope
			s.children(body)
		})
	})
	if name.Kind() == "identifier" {
		s.declareBoth(name, symbolValue(symbol))
	}
	return symbolValue(symbol)
}
