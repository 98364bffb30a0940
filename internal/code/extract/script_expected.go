package extract

import (
	"slices"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/syntax"
)

// expect says, before an expression is read, what type its place asks for. TypeScript takes
// from that the meaning of an object's keys, and the types of a callback's parameters.
func (s *script) expect(n syntax.Node, value facts.Value) {
	if !s.typeScript || value.Form == facts.Unknown {
		return
	}
	switch n.Kind() {
	case "object":
		for member := range namedChildren(n) {
			s.expectMember(member, value)
		}
	case "array":
		for element := range namedChildren(n) {
			s.expect(element, elementOf(value))
		}
	case "arrow_function", "function_expression", "method_definition":
		s.expected[n] = value
	case "parenthesized_expression", "jsx_expression":
		s.expect(firstNamed(n), value)
	case "as_expression":
		if kindChild(n, "const").Exists() {
			s.expect(firstNamed(n), value)
		}
	case "ternary_expression":
		s.expect(n.Child("consequence"), value)
		s.expect(n.Child("alternative"), value)
	case "binary_expression":
		if operator := n.Child("operator").Kind(); operator == "??" || operator == "||" || operator == "&&" {
			s.expect(n.Child("right"), value)
		}
	}
}

func (s *script) expectMember(member syntax.Node, object facts.Value) {
	switch member.Kind() {
	case "pair":
		s.expect(member.Child("value"), s.key(object, member.Child("key")))
	case "method_definition":
		s.expect(member, s.key(object, member.Child("name")))
	case "shorthand_property_identifier":
		s.key(object, member)
	case "spread_element":
		s.expect(firstNamed(member), object)
	case "jsx_attribute":
		s.expect(nextNamed(firstNamed(member)), s.key(object, firstNamed(member)))
	}
}

// key records a key as a use of the expected type's member.
func (s *script) key(object facts.Value, name syntax.Node) facts.Value {
	if object.Form == facts.Unknown || !slices.Contains([]string{"property_identifier", "shorthand_property_identifier", "string_fragment"}, name.Kind()) {
		return facts.Value{}
	}
	value := s.useMember(object, name)
	s.ref(value).Traits |= facts.Key | facts.Conditional // an object may have more keys than its type
	return value
}

// expectResult is what the return statements of a function have to give.
func (s *script) expectResult(function syntax.Node, declared facts.Value) facts.Value {
	if !function.Child("return_type").Exists() {
		declared = s.returnedBy(s.expected[function])
	}
	if kindChild(function, "async").Exists() {
		return elementOf(declared)
	}
	return declared
}

// asserted reads the type of `x as T` or `x satisfies T`.
func (s *script) asserted(n syntax.Node) facts.Value {
	value := s.typed(nextNamed(firstNamed(n)))
	s.expect(firstNamed(n), value)
	return value
}
