package extract

import (
	"bytes"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/syntax"
)

func scriptLanguages() []*Language {
	row := func(name, prefix, files string) *Language {
		return &Language{
			Name: name, Prefix: prefix, Files: files, Family: "script", Group: "core", Profile: Symbols,
			Parser: "tree-sitter", Scoped: true, Limits: "types are followed where they are declared or expected; type parameters are not substituted", read: readScript,
		}
	}
	return []*Language{row("javascript", "js", ".js .jsx .mjs .cjs"), row("typescript", "ts", ".ts .mts .cts"), row("tsx", "tsx", ".tsx")}
}

// script reads one file of JavaScript or TypeScript. Scopes and statements are in this file.
type script struct {
	*reader
	scriptPlace
	typeScript bool
	top        *scope

	assignments []scriptAssignment
	listed      []syntax.Node               // the specifiers of `export { a, b }`
	expected    map[syntax.Node]facts.Value // the types that functions have to fit
	probed      map[string]bool             // names whose presence the file tests or vouches for
}

// scriptPlace is what depends on where a node stands.
type scriptPlace struct {
	types     *scope       // types have names of their own, beside reader.scope
	inferred  *scope       // where infer declares: the nearest conditional type
	home      *scope       // where var declares
	shared    *scope       // the module or namespace, whose variables are symbols
	context   facts.Traits // Conditional and Deferred
	this      facts.Value
	result    facts.Value // what the function has to return
	class     *scriptClass
	arguments *bool // set if the function uses `arguments`
}

type scriptAssignment struct {
	scope *scope
	name  string
	value facts.Value
}

func readScript(lang *Language, source []byte) (*facts.File, error) {
	r, err := newReader(lang, "a."+lang.Prefix, source)
	if err != nil {
		return nil, err
	}
	s := &script{reader: r, typeScript: lang.Prefix != "js", top: r.scope, probed: map[string]bool{}, expected: map[syntax.Node]facts.Value{}}
	s.scriptPlace = scriptPlace{types: &scope{}, home: s.top, shared: s.top, arguments: new(bool)}
	if len(r.comments) > 0 && len(bytes.TrimSpace(source[:r.comments[0].Start])) == 0 {
		r.file.Doc = r.comments[0]
	}
	s.children(r.tree.Root())
	s.exportListed()
	s.applyAssignments()
	s.markGuarded()
	file, err := r.finish()
	if err == nil && s.typeScript {
		markErasedImports(file)
	}
	return file, err
}

func (s *script) children(n syntax.Node) {
	for child := range n.Children() {
		if child.IsNamed() {
			s.read(child)
		}
	}
}

// read takes any node. It returns the value of an expression or of a declaration; for a type, see typed.
func (s *script) read(n syntax.Node) facts.Value {
	switch n.Kind() {
	case "import_statement":
		s.importStatement(n)
	case "import_alias":
		s.variable(firstNamed(n), s.namespacePath(nextNamed(firstNamed(n))), declaration{kind: facts.Constant, node: n})
	case "export_statement":
		s.exportStatement(n)
	case "ambient_declaration":
		s.ambient(n)
	case "lexical_declaration", "variable_declaration":
		s.declarators(n)
	case "function_declaration", "generator_function_declaration", "function_signature":
		return s.functionDeclaration(n)
	case "class_declaration", "abstract_class_declaration":
		return s.declareBoth(n.Child("name"), s.classDefinition(n, scriptDeclaration(n), s.add))
	case "interface_declaration", "type_alias_declaration":
		return s.typeDeclaration(n)
	case "enum_declaration":
		return s.enum(n)
	case "internal_module", "module":
		return s.namespace(n, n.Child("name"), n.Child("body"))
	case "statement_block", "for_statement", "switch_body":
		s.block(func() { s.children(n) })
	case "for_in_statement":
		s.block(func() { s.forIn(n) })
	case "catch_clause":
		s.block(func() {
			s.pattern(n.Child("parameter"), facts.Value{}, s.local)
			s.read(n.Child("body"))
		})
	case "if_statement", "ternary_expression", "try_statement":
		s.probe(n.Child("condition"))
		outer := s.context
		s.context |= facts.Conditional
		for part := range namedChildren(n) {
			if s.read(part); part.Field() == "condition" {
				s.narrowBranches(n)
			}
		}
		s.context = outer
	case "return_statement":
		s.expect(firstNamed(n), s.result)
		s.children(n)
	case "with_statement":
		s.file.Traits |= facts.Dynamic
		s.children(n)
	default:
		return s.expression(n)
	}
	return facts.Value{}
}

// block runs read in new scopes, and undoes what it changes about the place.
func (s *script) block(read func()) {
	outer := s.scriptPlace
	s.types = &scope{parent: s.types}
	s.scoped(scope{}, read)
	s.scriptPlace = outer
}

func (s *script) forIn(n syntax.Node) {
	value := s.compound(facts.Iterated, s.read(n.Child("right")))
	if n.Child("operator").Kind() != "of" {
		value = facts.Value{}
	}
	if kind := n.Child("kind"); kind.Exists() {
		s.pattern(n.Child("left"), value, func(name syntax.Node, value facts.Value) {
			s.declareLocal(s.scopeFor(kind), name, value)
		})
	} else {
		s.pattern(n.Child("left"), value, s.assignName)
	}
	s.read(n.Child("body"))
}

func (s *script) scopeFor(keyword syntax.Node) *scope {
	if keyword.Kind() == "var" {
		return s.home
	}
	return s.scope
}

func (s *script) local(name syntax.Node, value facts.Value) { s.declareLocal(s.scope, name, value) }

func (s *script) declareLocal(in *scope, name syntax.Node, value facts.Value) *binding {
	b := in.names[s.text(name)]
	if b == nil {
		b = in.declareLocal(s.text(name), facts.Value{}, 0)
	}
	b.assign(value)
	return b
}

func (s *script) declareBoth(name syntax.Node, value facts.Value) facts.Value {
	s.scope.declare(s.text(name), value, 0)
	s.types.declare(s.text(name), value, 0)
	return value
}

// pattern takes a value apart, and hands each name that gets a part to bind.
func (s *script) pattern(n syntax.Node, value facts.Value, bind func(name syntax.Node, value facts.Value)) {
	switch n.Kind() {
	case "identifier", "undefined":
		bind(n, value)
	case "shorthand_property_identifier_pattern":
		bind(n, s.useMember(value, n))
	case "object_pattern":
		for part := range namedChildren(n) {
			s.pattern(part, value, bind)
		}
	case "array_pattern":
		for part := range namedChildren(n) {
			s.pattern(part, s.compound(facts.Iterated, value), bind)
		}
	case "pair_pattern":
		if key := n.Child("key"); key.Kind() == "property_identifier" {
			value = s.useMember(value, key)
		} else {
			s.read(key)
			value = facts.Value{}
		}
		s.pattern(n.Child("value"), value, bind)
	case "assignment_pattern", "object_assignment_pattern":
		s.read(n.Child("right"))
		s.pattern(n.Child("left"), value, bind)
	case "rest_pattern":
		s.pattern(firstNamed(n), facts.Value{}, bind)
	default:
		s.ref(s.read(n)).Traits |= facts.Written
	}
}

func (s *script) assignName(name syntax.Node, value facts.Value) {
	s.ref(s.read(name)).Traits |= facts.Written
	s.give(name, value)
	s.assignments = append(s.assignments, scriptAssignment{s.scope, s.text(name), value})
}

// applyAssignments waits for the end of the file, since a declaration may follow an assignment.
func (s *script) applyAssignments() {
	for _, a := range s.assignments {
		switch b := a.scope.find(a.name, 0); {
		case b == nil:
		case b.local:
			b.assign(a.value)
		case b.value.Form == facts.OfSymbol && !b.typed:
			s.reassign(b.value.Index, a.value, b.assigned)
			b.assigned = true
		}
	}
}

// probe notes the property that a condition tests, as in `if (a.b) a.b()`.
func (s *script) probe(condition syntax.Node) {
	switch condition.Kind() {
	case "parenthesized_expression", "unary_expression":
		s.probe(firstNamed(condition))
	case "binary_expression":
		s.probe(condition.Child("right")) // the left side is probed when it is read
	case "member_expression":
		s.probed["."+s.text(condition.Child("property"))] = true
	}
}

// markGuarded marks the references to names that the file tests for, or that a comment excuses.
func (s *script) markGuarded() {
	excused := map[int32]bool{}
	for _, comment := range s.comments {
		text := bytes.Trim(comment.In(s.source), "/* \t\r\n")
		switch {
		case bytes.HasPrefix(text, []byte("@ts-ignore")), bytes.HasPrefix(text, []byte("@ts-expect-error")):
			excused[s.lines.at(comment.End-1)+1] = true
		case bytes.HasPrefix(text, []byte("eslint-disable")) && bytes.Contains(text, []byte("no-undef")):
			s.file.Traits |= facts.Dynamic
		case bytes.HasPrefix(text, []byte("global")) && s.source[comment.Start+1] == '*':
			for name := range strings.FieldsFuncSeq(string(text), func(r rune) bool { return r <= ' ' || r == ',' || r == ':' }) {
				s.probed[name] = true
			}
		}
	}
	for i := range s.file.Refs {
		ref := &s.file.Refs[i]
		if member := ref.Traits.Has(facts.Member); excused[ref.Line] || member && s.probed["."+ref.Name] || !member && s.probed[ref.Name] {
			ref.Traits |= facts.Conditional
		}
	}
}
