package extract

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/syntax"
)

func pythonLanguages() []*Language {
	return []*Language{{
		Name: "python", Prefix: "py", Files: ".py .pyi .pyw", Family: "python", Group: "core", Profile: Symbols,
		Parser: "tree-sitter", Scoped: true, Limits: "names made at run time are not seen", read: readPython,
	}}
}

// python reads one file. Its statements are in this file, its expressions and its imports in two more.
type python struct {
	*reader
	module  *scope
	home    *scope          // where an assignment declares: the nearest module, class or function
	outward map[string]bool // home's global (true) and nonlocal (false) names
	class   *pythonClass    // the class whose body or method is being read
	self    string          // what that method calls its instance
	context facts.Traits    // Conditional, Optional, TypeOnly and Deferred, by where the statement stands
	caught  string          // the exceptions that the statements around it catch, as written
}

type pythonClass struct {
	symbol int32
	fields map[string]int32 // what its body declares is Top; what its methods assign, a symbol
}

func readPython(lang *Language, source []byte) (*facts.File, error) {
	r, err := newReader(lang, "a.py", source)
	if err != nil {
		return nil, err
	}
	r.scope.bindsLate = true
	p := &python{reader: r, module: r.scope, home: r.scope}
	r.file.Doc = docstring(r.tree.Root())
	p.children(r.tree.Root())
	return r.finish()
}

func (p *python) children(n syntax.Node) {
	for child := range n.Children() {
		if child.IsNamed() {
			p.read(child)
		}
	}
}

// read takes any node, and returns its value if it is an expression.
func (p *python) read(n syntax.Node) facts.Value {
	switch n.Kind() {
	case "function_definition":
		p.function(n, n)
	case "class_definition":
		p.classDefinition(n, n)
	case "decorated_definition":
		if definition := n.Child("definition"); definition.Kind() == "class_definition" {
			p.classDefinition(definition, n)
		} else {
			p.function(definition, n)
		}
	case "import_statement":
		p.importModules(n)
	case "import_from_statement", "future_import_statement":
		p.importNames(n)
	case "assignment":
		return p.assignment(n)
	case "augmented_assignment":
		p.augmentedAssignment(n)
	case "type_alias_statement":
		p.typeAlias(n)
	case "global_statement", "nonlocal_statement":
		p.declareOutward(n)
	case "if_statement":
		p.ifStatement(n)
	case "try_statement":
		p.tryStatement(n)
	case "with_statement":
		p.withStatement(n)
	case "for_statement":
		p.loopTargets(n.Child("left"), p.read(n.Child("right")), func(target syntax.Node, value facts.Value) {
			p.target(target, assigned{value: value})
		})
		p.under(facts.Conditional, func() { p.read(n.Child("body")); p.read(n.Child("alternative")) })
	case "while_statement", "match_statement":
		p.under(facts.Conditional, func() { p.children(n) })
	case "as_pattern":
		value, alias := p.read(n.FirstChild()), n.Child("alias")
		if name := firstNamed(alias); n.Parent().Kind() == "with_item" && name.Kind() == "identifier" {
			p.target(name, assigned{value: p.compound(facts.Entered, value)})
		} else {
			p.target(alias, assigned{})
		}
	case "elif_clause":
		for part := range namedChildren(n) {
			if p.read(part); part.Field() == "condition" {
				p.narrowBranches(n)
			}
		}
	case "assert_statement":
		p.children(n)
		p.narrow(firstNamed(n), true, facts.Span{Start: int32(n.End()), End: int32(n.Parent().End())})
	case "case_pattern":
		p.pattern(n)
	default:
		return p.expression(n)
	}
	return facts.Value{}
}

func (p *python) under(context facts.Traits, read func()) {
	outer := p.context
	p.context |= context
	read()
	p.context = outer
}

func (p *python) ifStatement(n syntax.Node) {
	condition := string(n.Child("condition").Text())
	forCheckers := strings.HasSuffix(condition, "TYPE_CHECKING") && !strings.Contains(condition, " ")
	absent := ""
	if strings.Contains(condition, "version_info") || strings.Contains(condition, "PY2") || strings.Contains(condition, "PY3") {
		absent = "NameError" // another version of Python has other names
	}
	for child := range n.Children() {
		context := facts.Conditional
		if forCheckers && child.Field() == "consequence" {
			context |= facts.TypeOnly
		}
		p.under(context, func() { p.catching(absent, child) })
		if child.Field() == "condition" {
			p.narrowBranches(n)
		}
	}
}

func (p *python) tryStatement(n syntax.Node) {
	var handled []string
	for clause := range n.Children() {
		if clause.Kind() == "except_clause" {
			handled = append(handled, string(clause.FirstChild().NextSibling().Text()))
		}
	}
	caught, context := strings.Join(handled, " "), facts.Conditional
	if catchesImports(caught) {
		context |= facts.Optional // the other clauses hold the fallback, and what depends on success
	}
	p.under(context, func() {
		for child := range n.Children() {
			if child.Field() == "body" {
				p.catching(caught, child)
			} else {
				p.read(child)
			}
		}
	})
}

// withStatement reads contextlib.suppress as the try that it is.
func (p *python) withStatement(n syntax.Node) {
	caught := ""
	for child := range n.Children() {
		switch {
		case child.Kind() == "with_clause":
			_, caught, _ = strings.Cut(string(child.Text()), "suppress(")
			p.read(child)
		case catchesImports(caught):
			p.under(facts.Conditional|facts.Optional, func() { p.catching(caught, child) })
		default:
			p.catching(caught, child)
		}
	}
}

func (p *python) catching(caught string, body syntax.Node) {
	outer := p.caught
	p.caught += caught
	p.read(body)
	p.caught = outer
}

// catchesImports reports whether a failed import is among these exceptions. A bare except is just a colon.
func catchesImports(caught string) bool {
	return slices.ContainsFunc(strings.FieldsFunc(caught, func(r rune) bool { return r == ',' || r == '(' || r == ')' || unicode.IsSpace(r) }), func(name string) bool {
		return slices.Contains([]string{":", "ImportError", "ModuleNotFoundError", "Exception", "BaseException"}, name)
	})
}

func (p *python) declareOutward(n syntax.Node) {
	if p.outward == nil {
		p.outward = map[string]bool{}
	}
	for name := range n.Children() {
		if name.Kind() == "identifier" {
			p.outward[p.text(name)] = n.Kind() == "global_statement"
		}
	}
}

// declare puts a symbol or an import in scope once the statement that ends at end has run.
func (p *python) declare(name string, value facts.Value, end int) {
	home := p.home
	if p.outward[name] {
		home, end = p.module, 0
	}
	earlier := home.names[name]
	switch {
	case earlier != nil && !earlier.local && p.context.Has(facts.Conditional) && !home.runsLater && earlier.value.Form == facts.OfImport:
		// A fallback for a failed import: the import is what usually holds.
	case earlier == nil && home.runsLater:
		home.declare(name, value, 0)
	default:
		home.declare(name, value, end)
	}
}

func (p *python) traitsOf(name syntax.Node) facts.Traits {
	traits := p.context & (facts.Conditional | facts.TypeOnly)
	text := p.text(name)
	if isDunder := strings.HasPrefix(text, "__") && strings.HasSuffix(text, "__"); isDunder {
		traits |= facts.Entry
	} else if !p.context.Has(facts.Deferred) && !strings.HasPrefix(text, "_") {
		traits |= facts.Exported
	}
	return traits
}

// pythonDecorators are those that neither register a function nor change how it is called.
var pythonDecorators = map[string]facts.Traits{
	"staticmethod": facts.Static, "classmethod": facts.ClassBound, "override": facts.Overrides, "overload": facts.Abstract,
	"property": facts.Accessor, "cached_property": facts.Accessor, "setter": facts.Accessor, "getter": facts.Accessor, "deleter": facts.Accessor,
	"abstractmethod": 0, "final": 0, "dataclass": 0, "total_ordering": 0, "runtime_checkable": 0, "lru_cache": 0, "cache": 0,
}

func (p *python) decorators(outer syntax.Node, symbol int32) {
	for decorator := range outer.Children() {
		if decorator.Kind() != "decorator" {
			continue
		}
		expression := decorator.FirstChild().NextSibling()
		if ref := p.ref(p.read(expression)); expression.Kind() != "call" {
			ref.Role, ref.Args = facts.Calls, 1
		}
		name, _, _ := strings.Cut(string(expression.Text()), "(")
		name = name[strings.LastIndex(name, ".")+1:]
		traits, known := pythonDecorators[name]
		if !known {
			traits = facts.Decorated
		}
		if p.symbol(symbol).Traits |= traits; name == "dataclass" {
			p.symbol(symbol).Kind = facts.Dataclass
		}
	}
}

func (p *python) function(n, outer syntax.Node) {
	d := declaration{kind: facts.Function, name: n.Child("name"), node: n, outer: outer, body: n.Child("body")}
	if len(d.name.Text()) == 0 {
		p.children(n)
		return
	}
	name := p.text(d.name)
	if d.traits = p.traitsOf(d.name); n.FirstChild().Kind() == "async" {
		d.traits |= facts.Async
	}
	if p.home.opaque {
		d.kind = facts.Method
	}
	if name == "__new__" || name == "__init_subclass__" || name == "__class_getitem__" {
		d.traits |= facts.ClassBound
	}
	symbol := p.addSymbol(d)
	if doc := docstring(d.body); doc != (facts.Span{}) {
		p.symbol(symbol).Doc = doc
	}
	if p.home.opaque && (name == "__getattr__" || name == "__getattribute__") {
		p.makesNames(true)
	}
	p.inside(symbol, func() {
		p.decorators(outer, symbol)
		p.typeParameters(n)
		parameters := p.parameters(n.Child("parameters"))
		result := p.annotation(n.Child("return_type"))
		if (name == "__enter__" || name == "__aenter__") && bytes.HasSuffix(d.body.Text(), []byte("return self")) {
			result = facts.Value{Form: facts.SelfIn, Index: symbol} // usually untyped, or typed by a variable
		}
		p.symbol(symbol).Type = result
		p.functionBody(symbol, parameters, d.body)
	})
	p.declare(name, symbolValue(symbol), n.End())
}

func (p *python) functionBody(symbol int32, parameters []pythonParameter, body syntax.Node) {
	outer := *p
	s := p.symbol(symbol)
	if s.Kind == facts.Method {
		p.self = ""
	}
	if s.Kind == facts.Method && !s.Traits.Has(facts.Static) && len(parameters) > 0 && !parameters[0].Traits.Has(facts.Rest) {
		if parameters[0].value = (facts.Value{Form: facts.ClassIn, Index: symbol}); !s.Traits.Has(facts.ClassBound) {
			parameters[0].value.Form, p.self = facts.SelfIn, parameters[0].Name
		}
	}
	for _, parameter := range parameters {
		s.Params = append(s.Params, parameter.Param)
	}
	p.scoped(scope{runsLater: true, bindsLate: true}, func() {
		p.home, p.outward, p.context = p.scope, nil, facts.Deferred|p.context&facts.TypeOnly
		p.declareParameters(parameters)
		p.read(body)
	})
	*p = outer
}

func (p *python) classDefinition(n, outer syntax.Node) {
	d := declaration{kind: facts.Class, name: n.Child("name"), node: n, outer: outer, body: n.Child("body")}
	if len(d.name.Text()) == 0 {
		p.children(n)
		return
	}
	d.traits = p.traitsOf(d.name)
	symbol := p.addSymbol(d)
	if doc := docstring(d.body); doc != (facts.Span{}) {
		p.symbol(symbol).Doc = doc
	}
	around := *p
	p.inside(symbol, func() {
		p.decorators(outer, symbol)
		p.typeParameters(n)
		p.bases(n.Child("superclasses"), symbol)
		p.scoped(scope{opaque: true}, func() {
			p.home, p.outward, p.self = p.scope, nil, ""
			p.context &^= facts.Conditional
			p.class = &pythonClass{symbol: symbol, fields: p.declaredIn(d.body)}
			p.read(d.body)
		})
	})
	*p = around
	if p.symbol(symbol).Kind == facts.Dataclass {
		p.symbol(symbol).Params = dataclassParameters(outer, d.body)
	}
	p.declare(p.text(d.name), symbolValue(symbol), n.End())
}

func (p *python) bases(list syntax.Node, class int32) {
	for base := range list.Children() {
		if !base.IsNamed() || base.IsExtra() {
			continue
		}
		if base.Kind() == "subscript" { // Base[T]
			for argument := base.FirstChild().NextSibling(); argument.Exists(); argument = argument.NextSibling() {
				p.annotation(argument)
			}
			base = base.Child("value")
		}
		value := p.read(base)
		if value.Form != facts.OfRef { // a metaclass, or a base that a call makes
			p.symbol(class).Traits |= facts.Dynamic
			continue
		}
		ref := p.ref(value)
		switch ref.Role = facts.Extends; ref.Name {
		case "Protocol":
			p.symbol(class).Kind = facts.Protocol
		case "Enum", "IntEnum", "StrEnum", "Flag", "IntFlag":
			p.symbol(class).Kind = facts.Enum
		}
	}
}

// declaredIn lists the names that a class's body declares, which a method's `self.name = x` does not declare again.
func (p *python) declaredIn(body syntax.Node) map[string]int32 {
	names := map[string]int32{}
	for statement := range body.Children() {
		for _, name := range []syntax.Node{statement.Child("name"), statement.Child("definition").Child("name"), statement.FirstChild().Child("left")} {
			if name.Kind() == "identifier" {
				names[p.text(name)] = facts.Top
			}
		}
	}
	return names
}

// makesNames notes that the class, or else the module, may have names that its text does not show.
func (p *python) makesNames(inClass bool) {
	if inClass && p.class != nil {
		p.symbol(p.class.symbol).Traits |= facts.Dynamic
	} else if !inClass {
		p.file.Traits |= facts.Dynamic
	}
}

func docstring(body syntax.Node) facts.Span {
	for statement := range body.Children() {
		if first := statement.FirstChild(); statement.Kind() == "expression_statement" && first.Kind() == "string" {
			return spanOf(first)
		} else if !statement.IsExtra() {
			break
		}
	}
	return facts.Span{}
}
