package extract

import (
	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/syntax"
)

type scriptClass struct {
	symbol int32
	fields map[string]int32 // what its body declares is Top; what its methods assign, a symbol
}

func (s *script) classDefinition(n syntax.Node, d declaration, add func(declaration) int32) facts.Value {
	d.kind, d.body = facts.Class, n.Child("body")
	class := &scriptClass{symbol: add(d), fields: map[string]int32{}}
	for member := range namedChildren(d.body) {
		class.fields[s.text(memberName(member))] = facts.Top
	}
	s.inside(class.symbol, func() {
		s.block(func() {
			if s.decorators(n) || n.Parent().Kind() == "export_statement" && s.decorators(n.Parent()) {
				s.symbol(class.symbol).Traits |= facts.Decorated
			}
			if name := n.Child("name"); n.Kind() == "class" && name.Exists() {
				s.ownName(n, name)
			}
			s.read(n.Child("type_parameters"))
			s.heritage(kindChild(n, "class_heritage"))
			s.class = class
			s.members(d.body)
		})
	})
	return symbolValue(class.symbol)
}

func (s *script) decorators(owner syntax.Node) (decorated bool) {
	for n := range owner.Children() {
		if n.Kind() == "decorator" {
			s.read(n)
			decorated = true
		}
	}
	return decorated
}

func (s *script) heritage(n syntax.Node) {
	for clause := range namedChildren(n) {
		switch clause.Kind() {
		case "extends_clause":
			s.heritage(clause)
		case "implements_clause":
			s.baseTypes(clause, facts.Implements)
		case "type_arguments":
			s.read(clause)
		default:
			if base := s.read(clause); base.Form == facts.OfRef && base.Depth == 0 {
				s.ref(base).Role = facts.Extends
			} else { // a mixin
				s.symbol(s.within).Traits |= facts.Dynamic
			}
		}
	}
}

func (s *script) baseTypes(clause syntax.Node, role facts.Role) {
	for typ := range namedChildren(clause) {
		s.baseType(typ, role)
	}
}

func (s *script) baseType(typ syntax.Node, role facts.Role) {
	if base := s.typed(typ); base.Form == facts.InstanceOf && base.Depth == 0 {
		s.file.Refs[base.Index].Role = role
	} else {
		s.symbol(s.within).Traits |= facts.Dynamic
	}
}

func memberName(member syntax.Node) syntax.Node {
	if member.Kind() == "field_definition" {
		return member.Child("property")
	}
	return member.Child("name")
}

func modifiers(member syntax.Node) (traits facts.Traits) {
	for n := range member.Children() {
		switch n.Kind() {
		case "static":
			traits |= facts.Static
		case "get", "set":
			traits |= facts.Accessor
		case "static get":
			traits |= facts.Static | facts.Accessor
		case "override_modifier":
			traits |= facts.Overrides
		case "decorator":
			traits |= facts.Decorated
		}
	}
	return traits
}

// visibility is Exported for a member that is not private, of a type that is not local.
func (s *script) visibility(member, name syntax.Node, owner int32) facts.Traits {
	if name.Kind() == "private_property_identifier" || string(kindChild(member,
		"accessibility_modifier").Text()) == "private" || s.symbol(owner).Traits.Has(facts.Deferred) {
		return 0
	}
	return facts.Exported
}

// members reads the body of the class, interface or object type that is being read.
func (s *script) members(body syntax.Node) {
	var decorators []syntax.Node // TypeScript's grammar puts a method's before it
	for member := range namedChildren(body) {
		switch member.Kind() {
		case "decorator":
			decorators = append(decorators, member)
			continue
		case "method_definition", "method_signature", "abstract_method_signature", "field_definition", "public_field_definition", "property_signature":
			s.member(member, decorators)
		case "class_static_block":
			s.callable(member, facts.Value{Form: facts.ClassIn, Index: s.within}, facts.Value{})
		case "call_signature":
			_, _, call := s.callable(member, facts.Value{}, facts.Value{})
			if earlier := s.symbol(s.within).Call; earlier.Form != facts.Unknown {
				call = s.compound(facts.OneOf, earlier, call)
			}
			s.symbol(s.within).Call = call
			s.symbol(s.within).Traits |= facts.Dynamic
		default: // a signature that lets it be indexed or constructed
			s.symbol(s.within).Traits |= facts.Dynamic
			s.read(member)
		}
		decorators = nil
	}
}

func (s *script) member(n syntax.Node, decorators []syntax.Node) {
	name := memberName(n)
	d := declaration{kind: facts.Property, traits: modifiers(n) | s.visibility(n, name, s.within), name: name, node: n}
	if name.Kind() == "computed_property_name" {
		s.read(name)
		d.traits |= facts.Entry
	} else if s.text(name) == "constructor" {
		d.traits |= facts.Entry
	}
	if s.this = (facts.Value{Form: facts.SelfIn, Index: s.within}); d.traits.Has(facts.Static) {
		s.this.Form = facts.ClassIn
	}
	var value facts.Value
	if n.Child("parameters").Exists() {
		d.kind = facts.Method
		value = s.function(n, d, s.addMember, s.this)
	} else {
		value = s.named(d, n.Child("value"), n.Child("type"), s.addMember)
	}
	s.inside(value.Index, func() {
		s.decorators(n)
		for _, decorator := range decorators {
			s.read(decorator)
		}
	})
	if len(decorators) > 0 {
		method, start := s.symbol(value.Index), int32(decorators[0].Start())
		method.Span.Start, method.StartLine, method.Doc = start, s.lines.at(start), s.commentAbove(start)
		method.Traits |= facts.Decorated
	}
}

// parameterProperty declares the field of `constructor(private name: T)`.
func (s *script) parameterProperty(n, name syntax.Node, value facts.Value) {
	if s.class != nil && (kindChild(n, "accessibility_modifier").Exists() || kindChild(n, "readonly").Exists() ||
		kindChild(n, "override_modifier").Exists()) {
		s.addField(declaration{traits: s.visibility(n, name, s.class.symbol), name: name, node: n}, value)
	}
}

func (s *script) addField(d declaration, value facts.Value) {
	d.kind, d.traits = facts.Property, d.traits|facts.Assigned
	s.inside(s.class.symbol, func() {
		field := s.addMember(d)
		s.class.fields[s.text(d.name)], s.symbol(field).Type = field, value
	})
}

// assignField declares a JavaScript class's field where a method first assigns to it.
func (s *script) assignField(target syntax.Node, value facts.Value, isNull bool) {
	if s.typeScript || !s.inClassBody() || target.Child("object").Kind() != "this" {
		return
	}
	name := target.Child("property")
	switch field, known := s.class.fields[s.text(name)]; {
	case !known:
		s.addField(declaration{traits: s.visibility(target, name, s.class.symbol), name: name, node: target}, value)
	case field != facts.Top && !isNull:
		s.symbol(field).Type = facts.Value{}
	}
}

// inClassBody reports whether `this` is the class that is being read, or an instance of it.
func (s *script) inClassBody() bool {
	return s.class != nil && (s.this.Form == facts.SelfIn || s.this.Form == facts.ClassIn)
}

// makesMembers notes that the class may have members that its text does not show.
func (s *script) makesMembers() {
	if s.inClassBody() {
		s.symbol(s.class.symbol).Traits |= facts.Dynamic
	}
}
