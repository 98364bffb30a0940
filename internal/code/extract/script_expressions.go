package extract

import (
	"bytes"
	"slices"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/syntax"
)

func (s *script) expression(n syntax.Node) facts.Value {
	switch n.Kind() {
	case "identifier", "shorthand_property_identifier":
		value := s.identifier(n)
		if s.isStored(n) {
			s.ref(value).Traits |= facts.Stored
		}
		return value
	case "this":
		if !s.context.Has(facts.Deferred) && s.class == nil { // in CommonJS it is the exports
			s.exportsAnything(n)
		}
		return s.this
	case "super":
		if s.inClassBody() {
			return facts.Value{Form: facts.SuperIn, Index: s.class.symbol}
		}
	case "member_expression", "nested_identifier":
		s.checkExportsUse(n)
		return s.useMember(s.read(firstNamed(n)), n.Child("property"))
	case "subscript_expression":
		value := elementOf(s.read(n.Child("object")))
		if s.read(n.Child("index")); n.Child("index").Kind() != "string" {
			return value
		}
	case "call_expression":
		return s.call(n)
	case "new_expression":
		callee := s.read(n.Child("constructor"))
		s.callArguments(n, callee, facts.Value{})
		return instanceOf(callee)
	case "parenthesized_expression", "non_null_expression", "instantiation_expression":
		value := s.read(firstNamed(n))
		s.read(nextNamed(firstNamed(n)))
		return value
	case "as_expression", "satisfies_expression":
		asserted := s.asserted(n)
		if value := s.read(firstNamed(n)); n.Kind() == "satisfies_expression" || kindChild(n, "const").Exists() {
			return value
		}
		return asserted
	case "await_expression":
		value := s.read(firstNamed(n))
		if value.Form == facts.OfImport {
			return value
		}
		return elementOf(value)
	case "assignment_expression", "augmented_assignment_expression":
		return s.assignment(n)
	case "unary_expression", "binary_expression":
		s.operation(n)
	case "arrow_function", "function_expression", "generator_function", "method_definition":
		if name := n.Child("name"); name.Kind() == "computed_property_name" {
			s.read(name)
		}
		s.callable(n, facts.Value{}, facts.Value{})
	case "class":
		return s.classExpression(n)
	case "decorator":
		if ref := s.ref(s.read(firstNamed(n))); ref.Role != facts.Calls {
			ref.Role, ref.Traits = facts.Calls, ref.Traits|facts.Spread
		}
	case "jsx_opening_element", "jsx_self_closing_element":
		s.element(n)
	case "jsx_closing_element", "jsx_namespace_name":
	case "string", "template_string", "regex", "array", "number":
		s.children(n)
		return facts.Value{Form: facts.Builtin}
	default:
		if n.IsLeaf() && n.Kind() != "type_identifier" || s.typeScript && s.typeSyntax(n) {
			break
		}
		s.children(n)
	}
	return facts.Value{}
}

// isStored reports whether a name is a value in an object literal, other than CommonJS's list of exports.
func (s *script) isStored(name syntax.Node) bool {
	holder := name.Parent()
	if holder.Kind() == "pair" {
		holder = holder.Parent()
	}
	return holder.Kind() == "object" && !s.isExports(holder.Parent().Child("left"))
}

func (s *script) identifier(n syntax.Node) facts.Value {
	switch string(n.Text()) {
	case "arguments":
		*s.arguments = true
		return facts.Value{}
	case "module", "exports":
		s.checkExportsUse(n)
	case "eval":
		s.file.Traits |= facts.Dynamic
	}
	if value, ok := s.standIn(n); ok {
		return value
	}
	return s.useName(n)
}

// standIn reads a name that the tree has in the place of what the grammar lacks, such as the type `import("a")`.
func (s *script) standIn(n syntax.Node) (value facts.Value, ok bool) {
	if rest, isImport := bytes.CutPrefix(n.Text(), []byte("import(")); isImport && len(rest) > 1 {
		module, _, _ := bytes.Cut(rest[1:], rest[:1])
		return s.addImport(facts.Import{Module: s.intern(module), Traits: s.context | facts.Deferred | facts.TypeOnly, Form: "import"}, n), true
	}
	return value, bytes.Contains(n.Text(), []byte("("))
}

func (s *script) classExpression(n syntax.Node) (value facts.Value) {
	d := scriptDeclaration(n)
	if !d.name.Exists() {
		d.name = kindChild(n, "class")
	}
	s.block(func() { value = s.classDefinition(n, d, s.add) })
	return value
}

func (s *script) operation(n syntax.Node) {
	switch left := firstNamed(n); n.Child("operator").Kind() {
	case "typeof":
		if s.probe(left); left.Kind() == "identifier" {
			s.probed[s.text(left)] = true
		}
	case "in":
		s.probed["."+s.text(firstNamed(left))] = true
	case "&&", "||", "??":
		s.probe(left)
		s.read(left)
		s.narrowOperand(n)
		s.read(n.Child("right"))
		return
	case "instanceof":
		s.read(left)
		s.noteTest(n, left, s.compound(facts.Proof, instanceOf(s.read(n.Child("right")))))
		return
	}
	s.children(n)
}

func (s *script) element(n syntax.Node) {
	var props facts.Value
	for part := range namedChildren(n) {
		text := part.Text()
		if part.Field() != "name" {
			s.expectMember(part, props)
			s.read(part)
		} else if isTag := part.Kind() == "identifier" && (len(text) == 0 || text[0] >= 'a' && text[0] <= 'z' || bytes.Contains(text, []byte("-"))); !isTag {
			component := s.read(part)
			ref := s.ref(component)
			if ref.Role, ref.Traits = facts.Calls, ref.Traits|facts.Spread; s.typeScript {
				props = s.passedTo(component, 0)
			}
		}
	}
}

// elementCallers are the methods of arrays and promises that call a function with what they hold.
var elementCallers = []string{"forEach", "map", "flatMap", "filter", "find", "findIndex", "findLast", "some", "every", "then"}

func (s *script) call(n syntax.Node) facts.Value {
	if imported, specifier := s.required(n); specifier.Exists() {
		return s.addImport(imported, specifier)
	}
	function, awaited := s.calleeOf(n)
	callee := s.read(function)
	ref, first := *s.ref(callee), firstNamed(n.Child("arguments"))
	if kindChild(n, "optional_chain").Exists() || kindChild(n, "?.").Exists() {
		s.probe(function)
	}
	if first.Kind() == "this" && ref.Name != "bind" && (!s.typeScript || ref.Name == "assign") { // Object.assign(this, ...) and its like
		s.makesMembers()
	}
	var element facts.Value
	if ref.Traits.Has(facts.Member) && slices.Contains(elementCallers, ref.Name) {
		element = elementOf(ref.From)
	}
	s.callArguments(n, callee, element)
	if s.typeScript {
		s.noteTest(n, first, resultOf(callee))
	}
	switch {
	case function == n.Child("function") || n.Field() == "object" || n.Field() == "function": // the operator is for the whole chain
		return s.returnedBy(callee)
	case awaited:
		return elementOf(s.returnedBy(callee))
	}
	return facts.Value{}
}

// calleeOf undoes the grammar's reading of `await f<T>()` as `(await f)<T>()`, and likewise for other operators.
func (s *script) calleeOf(call syntax.Node) (function syntax.Node, awaited bool) {
	function = call.Child("function")
	awaited = function.Kind() == "await_expression"
	for {
		switch function.Kind() {
		case "await_expression":
			function = firstNamed(function)
		case "unary_expression":
			function = function.Child("argument")
		case "binary_expression":
			s.read(function.Child("left"))
			function = function.Child("right")
		default:
			return function, awaited
		}
	}
}

func (s *script) callArguments(call syntax.Node, callee, element facts.Value) {
	s.read(call.Child("type_arguments"))
	list := call.Child("arguments")
	count, spread := int32(0), list.Kind() == "template_string" || list.HasError()
	for argument := range namedChildren(list) {
		if !spread {
			s.expect(argument, s.passedTo(callee, int(count)))
		}
		if count++; count == 1 && isScriptFunction(argument) {
			s.callable(argument, facts.Value{}, element)
		} else {
			s.read(argument)
		}
		spread = spread || argument.Kind() == "spread_element"
	}
	ref := s.ref(callee)
	if ref.Role, ref.Args = facts.Calls, count; spread {
		ref.Traits |= facts.Spread
	}
}

func (s *script) assignment(n syntax.Node) facts.Value {
	left, right := n.Child("left"), n.Child("right")
	plain := n.Kind() == "assignment_expression"
	if plain {
		if value, done := s.assignedDeclaration(n, left, right); done {
			return value
		}
	}
	if s.typeScript && plain && left.Kind() == "member_expression" { // it declares nothing, and may ask for a type
		field := s.read(left)
		s.ref(field).Traits |= facts.Written
		s.expect(right, field)
		return s.read(right)
	}
	value := s.read(right)
	if !plain {
		value = facts.Value{}
	}
	isNull := right.Kind() == "null" || right.Kind() == "undefined"
	switch {
	case kindChild(n, "using").Exists():
		s.pattern(left, value, s.local)
		return value
	case left.Kind() == "member_expression":
		s.assignField(left, value, isNull)
	case left.Kind() == "subscript_expression" && left.Child("object").Kind() == "this":
		s.makesMembers()
	}
	s.pattern(left, value, s.assignName)
	return value
}

// assignedDeclaration reads an assignment that declares something: an export, or `A.prototype.b = function () {}`.
func (s *script) assignedDeclaration(n, left, right syntax.Node) (value facts.Value, done bool) {
	if left.Kind() != "member_expression" {
		return value, false
	}
	object, d := left.Child("object"), declaration{kind: facts.Variable, name: left.Child("property"), node: n}
	switch {
	case s.isExports(left):
		return s.assignExports(d, right), true
	case s.isExports(object):
		return s.assignExport(d, right), true
	case s.scope != s.top || !isScriptFunction(right) || n.Parent().Kind() != "expression_statement":
		return value, false
	}
	var this facts.Value
	if d.kind, d.traits = facts.Method, facts.Exported|facts.Static; string(object.Child("property").Text()) == "prototype" {
		object, d.traits, this.Form = object.Child("object"), facts.Exported, facts.SelfIn
	}
	if owner := s.top.names[s.text(object)]; owner == nil || owner.value.Form != facts.OfSymbol {
		return value, false
	}
	value = s.function(right, d, s.addMember, this)
	s.inside(value.Index, func() {
		owner, method := s.useName(object), s.symbol(value.Index)
		method.Owner, method.Qualified = owner, s.text(object)+"."+method.Name
	})
	return value, true
}
