package extract

import (
	"cmp"
	"slices"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/syntax"
)

func (s *script) typeDeclaration(n syntax.Node) facts.Value {
	d, aliased := scriptDeclaration(n), n.Child("value")
	if d.kind, d.traits = facts.Interface, facts.TypeOnly; aliased.Exists() {
		d.kind = facts.TypeAlias
	}
	if aliased.Kind() == "object_type" {
		d.body = aliased
	}
	symbol := s.add(d)
	s.types.declare(s.text(d.name), symbolValue(symbol), 0)
	s.inside(symbol, func() {
		s.block(func() {
			s.class = nil
			s.read(n.Child("type_parameters"))
			s.baseTypes(kindChild(n, "extends_type_clause"), facts.Extends)
			switch {
			case d.body.Exists():
				s.members(d.body)
			case aliased.Kind() == "intersection_type":
				s.intersection(aliased)
			default:
				value := s.typed(aliased)
				s.symbol(symbol).Type = value
				s.symbol(symbol).Traits |= facts.Dynamic
			}
		})
	})
	return symbolValue(symbol)
}

// intersection reads `A & { b: B }` as a type that extends A and declares b.
func (s *script) intersection(n syntax.Node) {
	for part := range namedChildren(n) {
		switch part.Kind() {
		case "intersection_type":
			s.intersection(part)
		case "object_type":
			s.members(part)
		default:
			s.baseType(part, facts.Extends)
		}
	}
}

// typed reads a type, and returns a value of that type. A promise counts as a collection of what it gives.
func (s *script) typed(n syntax.Node) facts.Value {
	switch n.Kind() {
	case "type_annotation", "parenthesized_type", "readonly_type":
		return s.typed(firstNamed(n))
	case "type_identifier", "nested_type_identifier":
		return instanceOf(s.namespacePath(n))
	case "this_type":
		return s.this
	case "array_type":
		return collectionOf(s.typed(firstNamed(n)))
	case "generic_type":
		return s.genericType(n)
	case "union_type", "intersection_type":
		return s.union(n)
	case "function_type":
		_, _, call := s.callable(n, facts.Value{}, facts.Value{})
		return call
	case "type_predicate_annotation":
		return s.predicate(firstNamed(n), n.Parent())
	case "lookup_type":
		return s.lookupType(n)
	case "type_query":
		return s.read(firstNamed(n))
	case "predefined_type":
		if text := string(n.Text()); text == "string" || text == "number" || text == "boolean" {
			return facts.Value{Form: facts.Builtin}
		}
	default:
		s.read(n)
	}
	return facts.Value{}
}

// predicate reads a function's result `x is T`. It proves something only of the first parameter.
func (s *script) predicate(n, function syntax.Node) facts.Value {
	value := s.typed(n.Child("type"))
	if s.text(n.Child("name")) != s.text(firstNamed(function.Child("parameters")).Child("pattern")) {
		return facts.Value{}
	}
	return s.compound(facts.Proof, value)
}

// lookupType reads T["name"], which uses that member as a key does, and T[number].
func (s *script) lookupType(n syntax.Node) facts.Value {
	of, index := s.typed(firstNamed(n)), nextNamed(firstNamed(n))
	if name := firstNamed(index); name.Kind() == "string" {
		return s.compound(facts.OneOf, s.key(of, firstNamed(name)))
	}
	if s.read(index); string(index.Text()) == "number" {
		return elementOf(of)
	}
	return facts.Value{}
}

// namespacePath reads a dotted name that starts with a type or a namespace.
func (s *script) namespacePath(n syntax.Node) (value facts.Value) {
	if first := firstNamed(n); !first.Exists() {
		if imported, ok := s.standIn(n); ok {
			return imported
		}
		value = s.addRef(facts.Ref{Name: s.text(n)}, int32(n.Start()), s.types)
	} else {
		value = s.useMember(s.namespacePath(first), nextNamed(first))
	}
	if n.Parent().Kind() != "import_alias" {
		s.ref(value).Traits |= facts.TypeOnly
	}
	return value
}

func (s *script) genericType(n syntax.Node) facts.Value {
	name := n.Child("name")
	generic, first := s.typed(name), firstNamed(n.Child("type_arguments"))
	argument := s.typed(first)
	last := argument
	for other := nextNamed(first); other.Exists(); other = nextNamed(other) {
		last = s.typed(other)
	}
	switch string(name.Text()) {
	case "Readonly", "Partial", "Required", "NonNullable", "Omit", "Pick":
		return argument
	case "Array", "ReadonlyArray", "Set", "ReadonlySet", "Iterable", "Promise":
		return collectionOf(argument)
	case "Map", "ReadonlyMap", "WeakMap", "WeakRef", "Record":
		return s.container(facts.MapOf, generic, last)
	}
	return generic
}

// union leaves out null and undefined and, from a choice among several, the types that have no members of ours.
// It serves for an intersection too, whose member is likewise that of the one part which has it.
func (s *script) union(n syntax.Node) facts.Value {
	var parts []syntax.Node
	for kind := n.Kind(); n.Kind() == kind; n = firstNamed(n) { // the grammar nests to the left
		parts = append(parts, nextNamed(firstNamed(n)))
	}
	var options []facts.Value
	var only facts.Value
	count := 0
	for _, part := range slices.Backward(append(parts, n)) {
		if text := string(part.Text()); text == "" || text == "null" || text == "undefined" {
			continue
		}
		only, count = s.typed(part), count+1
		if only != (facts.Value{Form: facts.Builtin}) && part.Kind() != "literal_type" && string(part.Text()) != "void" {
			options = append(options, only)
		}
	}
	if count == 1 {
		return only
	}
	return s.compound(facts.OneOf, options...)
}

// typeSyntax reads the parts of types that declare or use names, and reports whether n is one.
func (s *script) typeSyntax(n syntax.Node) bool {
	switch n.Kind() {
	case "type_identifier", "nested_type_identifier":
		s.namespacePath(n)
	case "lookup_type":
		s.lookupType(n)
	case "infer_type":
		cmp.Or(s.inferred, s.types).declareLocal(s.text(firstNamed(n)), facts.Value{}, 0)
		s.children(n)
	case "type_parameter", "mapped_type_clause":
		s.types.declareLocal(s.text(firstNamed(n)), facts.Value{}, 0)
		s.children(n)
	case "conditional_type", "index_signature":
		s.block(func() {
			if n.Kind() == "conditional_type" {
				s.inferred = s.types
			}
			for part := range namedChildren(n) {
				if part.Field() != "name" {
					s.read(part)
				}
			}
		})
	case "type_predicate", "asserts", "required_parameter", "optional_parameter": // the last two are a tuple's labels
		s.read(n.Child("type"))
		s.read(kindChild(n, "type_predicate"))
	case "function_type", "constructor_type", "call_signature", "construct_signature", "method_signature":
		s.callable(n, facts.Value{}, facts.Value{})
	default:
		return false
	}
	return true
}
