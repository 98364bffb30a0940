package extract

import (
	"bytes"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/syntax"
)

// unquoted is the text of an identifier or of a string.
func (s *script) unquoted(n syntax.Node) string {
	if text := n.Text(); (n.Kind() == "string" || n.Kind() == "template_string") && len(text) >= 2 {
		return s.intern(text[1 : len(text)-1])
	}
	return s.text(n)
}

func typeOnly(n syntax.Node) facts.Traits {
	if kindChild(n, "type").Exists() {
		return facts.TypeOnly
	}
	return 0
}

func (s *script) importStatement(n syntax.Node) {
	imported := facts.Import{Module: s.unquoted(n.Child("source")), Traits: typeOnly(n), Form: "import"}
	take := func(name string, at, alias syntax.Node, traits facts.Traits) {
		one := imported
		one.Name, one.Alias, one.Traits = name, s.text(alias), one.Traits|traits
		s.declareBoth(alias, s.addImport(one, at))
	}
	before := len(s.file.Imports)
	for part := range n.Preorder() {
		switch first := firstNamed(part); {
		case part.Kind() == "import_require_clause":
			imported.Module, imported.Form = s.unquoted(part.Child("source")), "require"
			take("", first, first, 0)
		case part.Kind() == "namespace_import":
			take("", first, first, 0)
		case part.Kind() == "import_clause" && first.Kind() == "identifier":
			take("default", first, first, 0)
		case part.Kind() == "import_specifier":
			take(s.unquoted(part.Child("name")), part.Child("name"), aliasOf(part), typeOnly(part))
		}
	}
	if len(s.file.Imports) == before {
		s.addImport(imported, n)
	}
}

func aliasOf(specifier syntax.Node) syntax.Node {
	if alias := specifier.Child("alias"); alias.Exists() {
		return alias
	}
	return specifier.Child("name")
}

// export adds to the file's exports, unless it stands in a namespace.
func (s *script) export(name string, value facts.Value, at syntax.Node) {
	if s.shared == s.top {
		s.file.Exports = append(s.file.Exports, facts.Export{Name: name, Value: value, Line: s.line(at)})
	}
}

func (s *script) exportStatement(n syntax.Node) {
	switch clause := kindChild(n, "export_clause"); {
	case n.Child("source").Exists():
		s.reexport(n)
	case n.Child("declaration").Exists():
		s.read(n.Child("declaration"))
	case clause.Exists() && s.shared == s.top:
		for specifier := range namedChildren(clause) {
			s.listed = append(s.listed, specifier)
		}
	case kindChild(n, "=").Exists():
		s.assignExports(declaration{name: n.FirstChild(), node: n}, firstNamed(n))
	case n.Child("value").Exists():
		s.exportValue("default", declaration{kind: facts.Constant, name: kindChild(n, "default"), node: n}, n.Child("value"))
	}
}

func (s *script) reexport(n syntax.Node) {
	imported := facts.Import{Module: s.unquoted(n.Child("source")), Traits: facts.Exported | typeOnly(n), Form: "import"}
	if bytes.HasPrefix(s.source[n.Start():], []byte("export type ")) { // the tree lacks the keyword before a star
		imported.Traits |= facts.TypeOnly
	}
	if namespace := kindChild(n, "namespace_export"); namespace.Exists() {
		s.export(s.unquoted(kindChild(namespace, "as").NextSibling()), s.addImport(imported, namespace), namespace)
		return
	}
	if kindChild(n, "*").Exists() {
		imported.Name = "*"
		s.addImport(imported, n)
	}
	for specifier := range namedChildren(kindChild(n, "export_clause")) {
		one := imported
		one.Name, one.Traits = s.unquoted(specifier.Child("name")), one.Traits|typeOnly(specifier)
		s.export(s.unquoted(aliasOf(specifier)), s.addImport(one, specifier.Child("name")), specifier)
	}
}

// exportListed waits for the end of the file, when it is known which names are types.
func (s *script) exportListed() {
	for _, specifier := range s.listed {
		name := specifier.Child("name")
		var value facts.Value
		if s.top.names[s.text(name)] == nil {
			value = s.namespacePath(name)
		} else {
			value = s.useName(name)
		}
		if b := s.types.names[s.text(name)]; b != nil {
			value = b.value // with its twins, so both a type and a value
		}
		s.export(s.unquoted(aliasOf(specifier)), value, specifier)
	}
	exported := map[string]bool{}
	for _, export := range s.file.Exports {
		if ref := s.ref(export.Value); export.Value.Form == facts.OfSymbol {
			exported[s.symbol(export.Value.Index).Qualified] = true
		} else if !ref.Traits.Has(facts.Member) {
			exported[ref.Name] = true
		}
	}
	for i := range s.file.Symbols {
		if symbol := &s.file.Symbols[i]; exported[symbol.Qualified] && !symbol.Traits.Has(facts.Deferred) {
			symbol.Traits |= facts.Exported
		}
	}
}

// exportValue exports an expression, as a symbol of its own unless it only names something.
func (s *script) exportValue(name string, d declaration, expression syntax.Node) (value facts.Value) {
	bare := withoutAssertions(expression)
	_, specifier := s.required(bare)
	if kind := bare.Kind(); specifier.Exists() || s.within != facts.Top || kind == "identifier" || kind == "shorthand_property_identifier" ||
		kind == "member_expression" || kind == "assignment_expression" {
		s.assertedTypes(expression)
		value = s.read(bare)
	} else {
		if own := bare.Child("name"); name == "default" && own.Exists() {
			d.name = own
		}
		d.traits |= facts.Exported
		value = s.named(d, expression, syntax.Node{}, s.addMember)
	}
	s.export(name, value, d.name)
	return value
}

// isExports recognises CommonJS's `exports` and `module.exports`.
func (s *script) isExports(n syntax.Node) bool {
	text := n.Text()
	return string(text) == "module.exports" || string(text) == "exports" && s.scope.find("exports", 0) == nil
}

// checkExportsUse notes a use of CommonJS's objects that could export any name.
func (s *script) checkExportsUse(n syntax.Node) {
	if !s.isExports(n) && (string(n.Text()) != "module" || s.scope.find("module", 0) != nil) {
		return
	}
	parent := n.Parent()
	chained := n.Field() == "left" && s.isExports(parent.Child("right").Child("left")) // exports = module.exports = ...
	if kind := parent.Kind(); kind != "member_expression" && kind != "binary_expression" && kind != "unary_expression" && !chained {
		s.file.Traits |= facts.Assigned
		s.exportsAnything(n)
	}
}

func (s *script) exportsAnything(at syntax.Node) {
	if exports := s.file.Exports; len(exports) == 0 || exports[len(exports)-1].Name != "*" {
		s.export("*", facts.Value{}, at)
	}
}

func (s *script) assignExport(d declaration, right syntax.Node) facts.Value {
	s.file.Traits |= facts.Assigned
	if text := right.Text(); string(text) == "void 0" || string(text) == "undefined" { // a compiler's way to announce it
		return facts.Value{}
	}
	if s.text(d.name) == "default" { // not to be taken for module.exports itself
		s.export("__esModule", facts.Value{}, d.name)
	}
	return s.exportValue(s.text(d.name), d, right)
}

// assignExports reads `module.exports = right`. An object's properties become named exports; anything else is the default one.
func (s *script) assignExports(d declaration, right syntax.Node) facts.Value {
	s.file.Traits |= facts.Assigned
	if d.kind = facts.Variable; right.Kind() != "object" {
		return s.exportValue("default", d, right)
	}
	if parent := d.node.Parent(); parent.Kind() != "expression_statement" && parent.Kind() != "program" {
		s.exportsAnything(right)
	}
	for member := range namedChildren(right) {
		d.name, d.node = member.Child("key"), member
		switch {
		case member.Kind() == "shorthand_property_identifier":
			d.name = member
			s.assignExport(d, member)
		case d.name.Kind() == "property_identifier":
			s.assignExport(d, member.Child("value"))
		case member.Child("name").Kind() == "property_identifier":
			method := declaration{kind: facts.Function, traits: facts.Exported | modifiers(member), name: member.Child("name"), node: member}
			s.export(s.text(method.name), s.function(member, method, s.addMember, facts.Value{}), member)
		default:
			s.read(member)
			s.exportsAnything(member)
		}
	}
	return facts.Value{}
}

// required recognises require("a") and import("a"). The specifier does not exist if n is neither.
func (s *script) required(n syntax.Node) (imported facts.Import, specifier syntax.Node) {
	function := n.Child("function").Text()
	if n.Kind() != "call_expression" || string(function) != "require" && string(function) != "import" {
		return imported, specifier
	}
	specifier = firstNamed(n.Child("arguments"))
	if kind := specifier.Kind(); kind != "string" && (kind != "template_string" || kindChild(specifier,
		"template_substitution").Exists()) {
		return imported, syntax.Node{}
	}
	imported = facts.Import{Module: s.unquoted(specifier), Traits: s.context, Form: "require"}
	if string(function) == "import" {
		imported.Traits, imported.Form = imported.Traits|facts.Deferred, "import"
	}
	return imported, specifier
}

// requireInto reads `const a = require("a")` and `const { b, c: d } = await import("a")` as imports, and reports whether it did.
func (s *script) requireInto(target, initial syntax.Node, in *scope) bool {
	awaited := initial.Kind() == "await_expression"
	if awaited {
		initial = firstNamed(initial)
	}
	imported, specifier := s.required(initial)
	if !specifier.Exists() || imported.Form == "import" && !awaited {
		return false
	}
	if target.Kind() == "identifier" {
		imported.Alias = s.text(target)
		in.declare(imported.Alias, s.addImport(imported, specifier), 0)
		return true
	}
	var names, aliases []syntax.Node
	for part := range namedChildren(target) {
		switch {
		case part.Kind() == "shorthand_property_identifier_pattern":
			names, aliases = append(names, part), append(aliases, part)
		case part.Child("key").Kind() == "property_identifier" && part.Child("value").Kind() == "identifier":
			names, aliases = append(names, part.Child("key")), append(aliases, part.Child("value"))
		default:
			return false
		}
	}
	for i, name := range names {
		imported.Name, imported.Alias = s.text(name), s.text(aliases[i])
		in.declare(imported.Alias, s.addImport(imported, name), 0)
	}
	return len(names) > 0
}

// markErasedImports marks the imports that only types use, which TypeScript's compiler drops.
func markErasedImports(file *facts.File) {
	asType, asValue := make([]bool, len(file.Imports)), make([]bool, len(file.Imports))
	for _, ref := range file.Refs {
		if ref.From.Form == facts.OfImport && ref.Role != facts.Imports {
			asType[ref.From.Index] = asType[ref.From.Index] || ref.Traits.Has(facts.TypeOnly)
			asValue[ref.From.Index] = asValue[ref.From.Index] || !ref.Traits.Has(facts.TypeOnly)
		}
	}
	for i := range file.Imports {
		if asType[i] && !asValue[i] {
			file.Imports[i].Traits |= facts.TypeOnly
		}
	}
}
