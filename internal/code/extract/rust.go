package extract

import (
	"bytes"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/syntax"
)

// rust reads one file. An impl block is a symbol named "impl Type", whose Owner its members share.
type rust struct {
	compiled
	attributes []syntax.Node // of the item being read
}

func readRust(lang *Language, source []byte) (*facts.File, error) {
	r := &rust{}
	if err := r.run(lang, "a.rs", source, r.node); err != nil {
		return nil, err
	}
	for _, comment := range r.comments {
		if bytes.HasPrefix(comment.In(source), []byte("//!")) && (r.file.Doc.End == 0 || comment.Start <= r.file.Doc.End+2) {
			if r.file.Doc.End == 0 {
				r.file.Doc.Start = comment.Start
			}
			r.file.Doc.End = comment.Start + int32(len(bytes.TrimSpace(comment.In(source))))
		}
	}
	r.items(r.tree.Root())
	return r.finish()
}

// items reads a list in which attributes stand before the items that they belong to.
func (r *rust) items(list syntax.Node) {
	var attributes []syntax.Node
	for n := range list.Children() {
		if n.Kind() == "attribute_item" {
			attributes = append(attributes, n)
		} else if n.IsError() || n.IsNamed() && !n.IsExtra() {
			r.attributes, attributes = attributes, nil
			r.node(n)
		}
	}
	r.attributes = nil
}

func (r *rust) node(n syntax.Node) facts.Value {
	switch n.Kind() {
	case "use_declaration":
		r.use(n.Child("argument"), "", r.traits(n))
	case "extern_crate_declaration":
		name := n.Child("name")
		r.addImport(facts.Import{Module: "::" + r.text(name), Alias: r.text(firstExisting(n.Child("alias"), name)), Traits: r.traits(n), Form: "use"}, name)
	case "mod_item":
		r.module(n)
	case "struct_item", "union_item":
		r.item(n, facts.Struct)
	case "enum_item":
		r.item(n, facts.Enum)
	case "trait_item":
		r.item(n, facts.Interface)
	case "type_item", "associated_type":
		r.item(n, facts.TypeAlias)
	case "const_item", "enum_variant":
		r.item(n, facts.Constant)
	case "static_item":
		r.item(n, facts.Variable)
	case "field_declaration":
		r.item(n, facts.Property)
	case "function_item", "function_signature_item":
		r.function(n)
	case "impl_item":
		r.impl(n)
	case "macro_definition":
		symbol := r.declare(n, declaration{kind: facts.Macro, name: n.Child("name"), body: n.Child("name").NextSibling()})
		r.symbol(symbol).Body.End = int32(n.End())
		r.enter(symbol, func() {
			for rule := range n.Children() {
				r.tokens(rule.Child("right"))
			}
		})
	case "declaration_list", "field_declaration_list", "enum_variant_list":
		r.items(n)
	case "block":
		r.scoped(scope{}, func() { r.items(n) })
	case "attribute_item", "inner_attribute_item", "visibility_modifier", "lifetime", "label":
	default:
		return r.expression(n)
	}
	return facts.Value{}
}

func (r *rust) traits(n syntax.Node) (traits facts.Traits) {
	if kindChild(n, "visibility_modifier").Exists() || n.Kind() == "enum_variant" || r.holderKind() == facts.Interface {
		traits = facts.Exported
	}
	for _, item := range r.attributes {
		attribute := kindChild(item, "attribute")
		switch name := string(attribute.FirstChild().Text()); name {
		case "test", "bench", "no_mangle", "unsafe", "export_name", "proc_macro", "proc_macro_derive", "proc_macro_attribute":
			traits |= facts.Entry
		case "cfg":
			if traits |= facts.Conditional; string(attribute.Text()) == "cfg(test)" && n.Kind() == "mod_item" {
				traits |= facts.Entry
			}
		case "macro_export":
			traits |= facts.Exported
		case "derive", "doc", "inline", "allow", "warn", "deny", "expect", "must_use", "repr", "cold", "deprecated", "cfg_attr",
			"non_exhaustive", "track_caller", "path", "macro_use", "should_panic", "ignore", "default", "rustfmt::skip":
		default:
			if traits |= facts.Decorated; strings.HasSuffix(name, "::test") {
				traits |= facts.Entry
			}
		}
	}
	return traits
}

func (r *rust) declare(n syntax.Node, d declaration) int32 {
	d.node, d.traits = n, d.traits|r.traits(n)
	symbol := r.addSymbol(d)
	s := r.symbol(symbol)
	if len(r.attributes) > 0 {
		s.Span.Start, s.StartLine = int32(r.attributes[0].Start()), r.line(r.attributes[0])
		if doc := r.commentAbove(s.Span.Start); doc.End > 0 {
			s.Doc = doc
		}
	}
	if r.attributes = nil; bytes.HasPrefix(s.Doc.In(r.source), []byte("//!")) {
		s.Doc = facts.Span{}
	}
	if r.within != facts.Top && r.holderKind() == facts.Module {
		if impl := r.symbol(r.within); impl.Traits.Has(facts.Partial) {
			s.Owner, s.Qualified = impl.Owner, strings.Replace(s.Qualified, "impl ", "", 1)
			s.Traits |= impl.Traits & facts.Overrides
		}
	}
	return symbol
}

func (r *rust) module(n syntax.Node) {
	name, body := n.Child("name"), n.Child("body")
	if body.Exists() {
		r.enter(r.declare(n, declaration{kind: facts.Module, name: name, body: body}), func() { r.items(body) })
		return
	}
	imported := facts.Import{Module: r.text(name), Alias: r.text(name), Traits: r.traits(n), Form: "mod"}
	for _, item := range r.attributes {
		if attribute := kindChild(item, "attribute"); string(attribute.FirstChild().Text()) == "path" {
			imported.Module = strings.Trim(string(attribute.Child("value").Text()), `"`)
		}
	}
	r.addImport(imported, name)
}

func (r *rust) use(n syntax.Node, prefix string, traits facts.Traits) {
	join := func(path syntax.Node) string {
		if prefix == "" || !path.Exists() {
			return prefix + withoutSpaces(path)
		}
		return prefix + "::" + withoutSpaces(path)
	}
	switch n.Kind() {
	case "scoped_use_list":
		r.use(n.Child("list"), join(n.Child("path")), traits)
	case "use_list":
		for item := range n.Children() {
			r.use(item, prefix, traits)
		}
	case "use_wildcard":
		path, _ := namedEnds(n)
		r.addImport(facts.Import{Module: join(path), Name: "*", Traits: traits, Form: "use"}, n)
	case "use_as_clause", "scoped_identifier", "identifier", "self", "crate", "super":
		path := n
		if n.Kind() == "use_as_clause" {
			path = n.Child("path")
		}
		whole := strings.TrimSuffix(join(path), "::self")
		imported := facts.Import{Module: whole, Alias: whole, Line: r.line(n), Traits: traits, Form: "use"}
		if at := strings.LastIndex(whole, "::"); at > 0 {
			imported.Module, imported.Name, imported.Alias = whole[:at], whole[at+2:], whole[at+2:]
		}
		if alias := n.Child("alias"); alias.Exists() {
			imported.Alias = r.text(alias)
		}
		if path.Kind() == "self" {
			path = syntax.Node{}
		}
		r.addImport(imported, firstExisting(path.Child("name"), path))
	}
}

// item declares anything that has a name and is no function.
func (r *rust) item(n syntax.Node, kind facts.Kind) {
	d := declaration{kind: kind, name: n.Child("name"), body: n.Child("body")}
	if d.body.Kind() == "ordered_field_declaration_list" {
		d.body = syntax.Node{}
	}
	symbol := r.declare(n, d)
	if s := r.symbol(symbol); kind.IsData() {
		s.Signature = oneLine([]byte(s.Signature), maxCompiledSignature)
	}
	r.enter(symbol, func() {
		r.typeParameters(n)
		if typ := r.node(n.Child("type")); kind == facts.TypeAlias {
			r.symbol(symbol).Type = typ
		} else if r.holds(symbol, typ); n.Kind() == "enum_variant" {
			r.symbol(symbol).Type = r.this(facts.SelfIn)
		}
		for bound := range n.Child("bounds").Children() {
			if kind == facts.Interface {
				r.as(facts.Extends, bound, r.node)
			} else {
				r.node(bound)
			}
		}
		r.children(n, "name", "type", "type_parameters", "bounds")
	})
}

func (r *rust) typeParameters(n syntax.Node) {
	list, first := n.Child("type_parameters"), len(r.generics)
	var bounds []syntax.Node
	for parameter := range list.Children() {
		if parameter.Kind() == "optional_type_parameter" {
			r.node(parameter.Child("default_type"))
			parameter = parameter.Child("name")
		}
		if name := firstExisting(parameter.Child("left"), parameter.Child("name"), parameter); strings.HasSuffix(name.Kind(), "identifier") {
			r.addGeneric(name)
			bounds = append(bounds, parameter.Child("bounds"))
		}
	}
	for i, list := range bounds {
		for bound := range list.Children() {
			if value := r.node(bound); r.generics[first+i].bound.Form == facts.Unknown {
				r.generics[first+i].bound = value
			}
		}
	}
}

func (r *rust) impl(n syntax.Node) {
	d := declaration{kind: facts.Module, traits: facts.Partial | facts.Entry, name: n.Child("type"), body: n.Child("body")}
	if n.Child("trait").Exists() {
		d.traits |= facts.Overrides
	}
	for d.name.Kind() == "generic_type" || d.name.Kind() == "reference_type" || d.name.Kind() == "scoped_type_identifier" || d.name.Kind() == "dynamic_type" {
		d.name = firstExisting(d.name.Child("type"), d.name.Child("name"), d.name.Child("trait"))
	}
	symbol := r.declare(n, d)
	r.rename(symbol, "impl "+oneLine(d.name.Text(), maxCompiledSignature))
	r.enter(symbol, func() {
		r.typeParameters(n)
		owner := r.node(n.Child("type"))
		if owner.Form != facts.OfRef || r.ref(owner).Name != r.text(d.name) { // a primitive, a type parameter or a Box
			owner = facts.Value{Form: facts.Builtin}
		}
		r.symbol(symbol).Owner, r.self = owner, symbol
		r.as(facts.Implements, n.Child("trait"), r.node)
		r.children(n, "type", "trait", "type_parameters")
	})
}

func (r *rust) function(n syntax.Node) {
	d := declaration{kind: facts.Function, name: n.Child("name"), body: n.Child("body")}
	parameters := n.Child("parameters")
	if first, _ := namedEnds(parameters); r.within == r.self && r.self != facts.Top {
		if d.kind = facts.Method; first.Kind() != "self_parameter" && first.Child("pattern").Kind() != "self" {
			d.traits |= facts.Static
		}
	}
	if !d.body.Exists() {
		d.traits |= facts.Abstract
	}
	if kindChild(kindChild(n, "function_modifiers"), "async").Exists() {
		d.traits |= facts.Async
	}
	if r.within == facts.Top && string(d.name.Text()) == "main" {
		d.traits |= facts.Entry
	}
	symbol, outer := r.declare(n, d), r.scope
	r.scope = nil // a nested function does not see the variables around it
	r.enter(symbol, func() {
		r.typeParameters(n)
		r.holds(symbol, r.node(n.Child("return_type")))
		for parameter := range parameters.Children() {
			if pattern := parameter.Child("pattern"); pattern.Exists() && pattern.Kind() != "self" {
				r.pattern(pattern, instanceOf(r.node(parameter.Child("type"))), 0)
				r.symbol(symbol).Params = append(r.symbol(symbol).Params, facts.Param{Name: r.text(pattern)})
			}
		}
		r.children(n, "name", "type_parameters", "return_type", "parameters")
	})
	r.scope = outer
}
