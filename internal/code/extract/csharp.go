package extract

import (
	"cmp"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/syntax"
)

// csharp reads one file. Foo and Foo<T> are different types, so a type's Params
// are its type parameters, and the Args of a reference to a type count its type arguments.
type csharp struct{ compiled }

func readCSharp(lang *Language, source []byte) (*facts.File, error) {
	c := &csharp{}
	if err := c.run(lang, "a.cs", source, c.node); err != nil {
		return nil, err
	}
	if len(c.file.ErrorLines) > 0 {
		c.retryWithoutBranches(lang, "a.cs")
	}
	c.children(c.tree.Root())
	return c.finish()
}

func (c *csharp) node(n syntax.Node) facts.Value {
	switch n.Kind() {
	case "using_directive":
		c.using(n)
	case "file_scoped_namespace_declaration":
		c.file.Package = withoutSpaces(n.Child("name"))
		c.children(n, "name")
	case "namespace_declaration":
		symbol := c.addSymbol(declaration{kind: facts.Module, traits: facts.Exported | facts.Partial, name: n.Child("name"), node: n, body: n.Child("body")})
		c.inside(symbol, func() { c.children(n.Child("body")) })
	case "class_declaration", "record_declaration", "struct_declaration", "record_struct_declaration", "interface_declaration", "enum_declaration":
		keyword := kindChild(n, "struct", "interface", "enum").Kind() // each is the name of its kind
		c.typeDeclaration(n, cmp.Or(facts.Kind(keyword), facts.Class))
	case "delegate_declaration":
		c.typeDeclaration(n, facts.Type)
	case "method_declaration", "constructor_declaration", "destructor_declaration", "local_function_statement",
		"operator_declaration", "conversion_operator_declaration", "indexer_declaration":
		c.method(n)
	case "property_declaration", "event_declaration":
		c.property(n)
	case "field_declaration", "event_field_declaration":
		c.fields(n)
	case "enum_member_declaration":
		symbol := c.addData(declaration{kind: facts.Constant, traits: facts.Exported | facts.Static, name: n.Child("name"), node: n})
		c.symbol(symbol).Type = c.this(facts.SelfIn)
		c.inside(symbol, func() { c.children(n, "name") })
	case "preproc_if", "preproc_elif":
		c.children(n, "condition")
	default:
		return c.statement(n)
	}
	return facts.Value{}
}

func (c *csharp) using(n syntax.Node) {
	_, path := namedEnds(n)
	imported := facts.Import{Module: csharpPath(path), Name: "*", Form: "using"}
	if alias := n.Child("name"); alias.Exists() && alias != path {
		dot := strings.LastIndex(imported.Module, ".")
		imported.Module, imported.Name, imported.Alias = imported.Module[:max(dot, 0)], imported.Module[dot+1:], c.text(alias)
		if path = firstExisting(path.Child("name"), path); path.Kind() == "generic_name" {
			c.typeArguments(path)
			path = path.FirstChild()
		}
	}
	if kindChild(n, "global").Exists() {
		imported.Traits = facts.Exported
		c.file.Exports = append(c.file.Exports, facts.Export{Name: facts.GlobalUsing, Line: c.line(n)})
	}
	c.addImport(imported, path)
}

func csharpPath(n syntax.Node) string {
	path, _, _ := strings.Cut(strings.TrimPrefix(withoutSpaces(n), "global::"), "<")
	return path
}

func (c *csharp) traits(n syntax.Node) (traits facts.Traits) {
	if c.holderKind() == facts.Interface {
		traits = facts.Exported
	}
	for child := range n.Children() {
		switch child.Kind() {
		case "modifier":
			traits |= modifierTraits(string(child.Text()))
		case "explicit_interface_specifier":
			traits |= facts.Overrides
		case "attribute_list":
			for attribute := range child.Children() {
				if attribute.Kind() == "attribute" {
					traits |= annotationTraits(attribute.Child("name"))
				}
			}
		}
	}
	return traits
}

func (c *csharp) typeParameters(n syntax.Node) (parameters []facts.Param) {
	for parameter := range kindChild(n, "type_parameter_list").Children() {
		if name := parameter.Child("name"); name.Exists() {
			c.addGeneric(name)
			parameters = append(parameters, facts.Param{Name: c.text(name)})
		}
	}
	return parameters
}

func (c *csharp) typeDeclaration(n syntax.Node, kind facts.Kind) {
	symbol := c.unannotated(c.addSymbol(declaration{kind: kind, traits: c.traits(n), name: n.Child("name"), node: n, body: n.Child("body")}), n)
	c.enter(symbol, func() {
		c.symbol(symbol).Params = c.typeParameters(n)
		for child := range n.Children() {
			switch {
			case child.Kind() == "base_list":
				c.bases(child, kind)
			case child.Kind() == "parameter_list" && strings.HasPrefix(n.Kind(), "record"):
				c.positionalProperties(child)
			case child.Field() != "name":
				c.part(child)
			}
		}
	})
}

// bases goes by convention, as the syntax does not tell a class from an interface: only the first can be a class, and IName is none.
func (c *csharp) bases(list syntax.Node, kind facts.Kind) {
	first, _ := namedEnds(list)
	for base := range list.Children() {
		typ := base
		if base.Kind() == "primary_constructor_base_type" {
			typ = base.FirstChild()
			c.node(kindChild(base, "argument_list"))
		}
		ref := c.ref(c.typ(typ))
		isInterface := len(ref.Name) > 1 && ref.Name[0] == 'I' && 'A' <= ref.Name[1] && ref.Name[1] <= 'Z'
		if ref.Role = facts.Extends; kind != facts.Interface && (base != first || isInterface) {
			ref.Role = facts.Implements
		}
	}
}

func (c *csharp) positionalProperties(list syntax.Node) {
	for parameter := range list.Children() {
		if name := parameter.Child("name"); name.Exists() {
			property := c.addData(declaration{kind: facts.Property, traits: facts.Exported, name: name, node: parameter})
			c.inside(property, func() { c.holds(property, c.typ(parameter.Child("type"))) })
		}
	}
}

func (c *csharp) method(n syntax.Node) {
	d := declaration{kind: facts.Method, traits: c.traits(n), node: n, body: firstExisting(n.Child("body"), n.Child("accessors"), n.Child("value"))}
	d.name = firstExisting(n.Child("name"), kindChild(n, "operator", "this"))
	switch {
	case n.Kind() == "local_function_statement":
		d.kind = facts.Function
	case n.Kind() != "method_declaration" || string(d.name.Text()) == "Main": // called without its name
		d.traits |= facts.Entry
	}
	if !d.body.Exists() {
		d.traits |= facts.Abstract
	}
	symbol := c.unannotated(c.addSymbol(d), n)
	if n.Kind() == "destructor_declaration" {
		c.rename(symbol, "~"+c.text(d.name))
	} else if d.name.Kind() == "operator" {
		c.rename(symbol, "operator"+withoutSpaces(d.name.NextSibling()))
	}
	c.enter(symbol, func() {
		c.typeParameters(n)
		c.holds(symbol, c.typ(firstExisting(n.Child("returns"), n.Child("type"))))
		c.parameters(n.Child("parameters"), true)
		c.children(n, "name", "returns", "type", "parameters")
	})
}

func (c *csharp) parameters(list syntax.Node, listed bool) {
	for n := range list.Children() {
		switch {
		case n.Kind() == "parameter":
			var traits facts.Traits
			if kindChild(n, "=").Exists() {
				traits = facts.Optional
			}
			c.children(n, "name", "type")
			c.parameter(n.Child("name"), c.typ(n.Child("type")), traits, listed)
		case n.Field() == "name": // the grammar gives `params T[] name` no node
			c.parameter(n, facts.Value{}, facts.Rest, listed)
		default:
			c.part(n)
		}
	}
}

func (c *csharp) property(n syntax.Node) {
	d := declaration{kind: facts.Property, traits: c.traits(n), name: n.Child("name"), node: n, body: firstExisting(n.Child("accessors"), n.Child("value"))}
	symbol := c.unannotated(c.addData(d), n)
	c.enter(symbol, func() {
		typ := c.typ(n.Child("type"))
		c.holds(symbol, typ)
		c.scope.declareLocal("value", instanceOf(typ), 0)
		c.children(n, "name", "type")
	})
}

func (c *csharp) fields(n syntax.Node) {
	d := declaration{kind: facts.Property, traits: c.traits(n), node: n}
	for modifier := range n.Children() {
		if string(modifier.Text()) == "const" {
			d.kind = facts.Constant
		}
	}
	var typ facts.Value
	variables := kindChild(n, "variable_declaration")
	first := kindChild(variables, "variable_declarator")
	for declarator := range variables.Children() {
		if d.name = declarator.Child("name"); declarator.Kind() != "variable_declarator" || !d.name.Exists() {
			continue
		}
		field := c.unannotated(c.addData(d), n)
		c.inside(field, func() {
			if declarator == first {
				c.node(kindChild(n, "attribute_list"))
				typ = c.typ(variables.Child("type"))
			}
			c.holds(field, typ)
			c.children(declarator, "name")
		})
	}
}
