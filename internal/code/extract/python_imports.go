package extract

import (
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/syntax"
)

func (p *python) importModules(n syntax.Node) {
	for item := range n.Children() {
		if item.Field() != "name" {
			continue
		}
		name, alias := nameAndAlias(item)
		imported := facts.Import{Module: withoutSpaces(name), Alias: p.text(alias), Traits: p.context, Form: "import"}
		if imported.Alias == "" {
			imported.Alias, imported.Traits = p.text(name.FirstChild()), imported.Traits|facts.Rooted
		}
		p.declare(imported.Alias, p.addImport(imported, name), n.End())
	}
}

func (p *python) importNames(n syntax.Node) {
	module := withoutSpaces(n.Child("module_name"))
	if n.Kind() == "future_import_statement" {
		module = "__future__"
	}
	for item := range n.Children() {
		imported := facts.Import{Module: module, Name: "*", Traits: p.context, Form: "from"}
		if item.Kind() == "wildcard_import" {
			p.addImport(imported, item)
		} else if item.Field() == "name" {
			name, alias := nameAndAlias(item)
			if imported.Name, imported.Alias = p.text(name), p.text(alias); imported.Alias == "" {
				imported.Alias = imported.Name
			}
			p.declare(imported.Alias, p.addImport(imported, name), n.End())
		}
	}
}

func nameAndAlias(item syntax.Node) (name, alias syntax.Node) {
	if item.Kind() == "aliased_import" {
		return item.Child("name"), item.Child("alias")
	}
	return item, syntax.Node{}
}

func withoutSpaces(n syntax.Node) string {
	return strings.Join(strings.Fields(strings.ReplaceAll(string(n.Text()), "\\", "")), "")
}

// importByCall records importlib.import_module("a.b").
func (p *python) importByCall(argument syntax.Node) {
	if module, ok := plainString(argument); ok && module != "" && module[0] != '.' {
		p.addImport(facts.Import{Module: module, Traits: p.context | facts.Deferred | facts.Conditional, Form: "require"}, argument)
	}
}

// listExports adds to __all__. A part that is not a plain string becomes "*": any name.
func (p *python) listExports(n syntax.Node) {
	switch n.Kind() {
	case "list", "tuple", "set", "binary_operator", "parenthesized_expression", "expression_list", "argument_list":
		for part := range n.Children() {
			if part.IsNamed() && !part.IsExtra() {
				p.listExports(part)
			}
		}
	default:
		name, ok := plainString(n)
		if !ok {
			name = "*"
		}
		p.file.Exports = append(p.file.Exports, facts.Export{Name: name, Line: p.line(n)})
	}
}

func plainString(n syntax.Node) (text string, ok bool) {
	content := n.FirstChild().NextSibling()
	if n.Kind() != "string" || content.Kind() != "string_content" || content.NextSibling().Kind() != "string_end" {
		return "", false
	}
	return string(content.Text()), true
}
