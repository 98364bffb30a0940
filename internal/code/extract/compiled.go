package extract

import (
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/syntax"
)

func compiledLanguages() []*Language {
	const byCount, unexpanded = "overloads are told apart by argument count, not by type", "macros are not expanded, and every branch of an #if is read"
	languages := []*Language{
		{Name: "java", Prefix: "java", Files: ".java", Family: "jvm", Limits: byCount, read: readJava},
		{Name: "csharp", Prefix: "cs", Files: ".cs", Family: "csharp", Limits: byCount, read: readCSharp},
		{Name: "rust", Prefix: "rs", Files: ".rs", Family: "rust", Limits: "items that macros make are not seen, and types are not inferred", read: readRust},
		{Name: "c", Prefix: "c", Files: ".c .h", Family: "c", Limits: unexpanded, read: readC},
		{Name: "cpp", Prefix: "cpp", Files: ".cpp .cc .cxx .hpp .hh .hxx .ipp .inl", Family: "c", Limits: unexpanded, read: readC},
	}
	for _, lang := range languages {
		lang.Group, lang.Profile, lang.Parser, lang.Scoped = "systems", Symbols, "tree-sitter", true
	}
	return languages
}

// compiled is what the readers of Java, C#, Rust, C and C++ share. Their scopes hold only local
// variables: an inherited member may hide any other name, so the graph binds those.
//
// A name that stands where only a type can is TypeOnly, since types and values may share names.
type compiled struct {
	*reader
	read     func(syntax.Node) facts.Value // takes any node, and returns its value if it is an expression or a type
	generics []typeParameter
	self     int32 // the type, or a member of the type, that `this` stands for
}

// A typeParameter has no references. Its bound, if known, supplies its members.
type typeParameter struct {
	name  string
	bound facts.Value
}

const (
	anonymousType        = "<anonymous>"
	maxCompiledSignature = 160 // of a field, whose value may be long
)

func (c *compiled) run(lang *Language, like string, source []byte, read func(syntax.Node) facts.Value) (err error) {
	if c.reader, err = newReader(lang, like, source); err == nil {
		c.read, c.self = read, facts.Top
	}
	return err
}

// children reads all but the given fields, and returns the value of the last.
func (c *compiled) children(n syntax.Node, except ...string) (last facts.Value) {
	for child := range n.Children() {
		if child.IsError() {
			c.read(child)
		} else if child.IsNamed() && !child.IsExtra() && !slices.Contains(except, child.Field()) {
			last = c.read(child)
		}
	}
	return last
}

func (c *compiled) block(n syntax.Node) { c.scoped(scope{}, func() { c.children(n) }) }

// enter reads what a symbol holds, with a scope for its parameters and type parameters.
func (c *compiled) enter(symbol int32, read func()) {
	generics, self := len(c.generics), c.self
	if s := c.symbol(symbol); s.Kind.IsType() && s.Kind != facts.TypeAlias || s.Owner.Form != facts.Unknown {
		c.self = symbol
	}
	c.inside(symbol, func() { c.scoped(scope{}, read) })
	c.generics, c.self = c.generics[:generics], self
}

func (c *compiled) this(form facts.Form) facts.Value {
	if c.self == facts.Top {
		return facts.Value{}
	}
	return facts.Value{Form: form, Index: c.self}
}

func (c *compiled) holderKind() facts.Kind {
	if c.within == facts.Top {
		return facts.Module
	}
	return c.symbol(c.within).Kind
}

func (c *compiled) rename(symbol int32, name string) {
	s := c.symbol(symbol)
	s.Name, s.Qualified = name, strings.TrimSuffix(s.Qualified, s.Name)+name
}

// holds reads the type of a symbol.
func (c *compiled) holds(symbol int32, typ facts.Value) { c.symbol(symbol).Type = instanceOf(typ) }

// addData declares a field, a constant or a global.
func (c *compiled) addData(d declaration) int32 {
	symbol := c.addSymbol(d)
	s := c.symbol(symbol)
	s.Signature = oneLine([]byte(s.Signature), maxCompiledSignature)
	return symbol
}

func (c *compiled) local(name syntax.Node, value facts.Value) {
	if name.Exists() {
		c.scope.declareLocal(c.text(name), value, name.Start())
	}
}

// parameter declares a local, and lists it if it is one of the function that is being read.
func (c *compiled) parameter(name syntax.Node, typ facts.Value, traits facts.Traits, listed bool) {
	if c.local(name, instanceOf(typ)); listed {
		s := c.symbol(c.within)
		s.Params = append(s.Params, facts.Param{Name: c.text(name), Traits: traits})
	}
}

func (c *compiled) addGeneric(name syntax.Node) {
	c.generics = append(c.generics, typeParameter{name: c.text(name)})
}

func (c *compiled) generic(name syntax.Node) *typeParameter {
	for i := len(c.generics) - 1; i >= 0; i-- {
		if c.generics[i].name == string(name.Text()) {
			return &c.generics[i]
		}
	}
	return nil
}

// variable records a bare name in an expression.
func (c *compiled) variable(name syntax.Node) facts.Value {
	if parameter := c.generic(name); parameter != nil {
		return parameter.bound
	}
	return c.useName(name)
}

// typeName records a bare name that no variable can hide.
func (c *compiled) typeName(name syntax.Node) facts.Value {
	if parameter := c.generic(name); parameter != nil {
		return parameter.bound
	}
	return c.addRef(facts.Ref{Name: c.text(name), Traits: facts.TypeOnly}, int32(name.Start()), nil)
}

func (c *compiled) with(traits facts.Traits, value facts.Value) facts.Value {
	c.ref(value).Traits |= traits
	return value
}

// as gives a role to the reference that read returns, unless that is an older one, such as a type parameter's bound.
func (c *compiled) as(role facts.Role, n syntax.Node, read func(syntax.Node) facts.Value) facts.Value {
	first := int32(len(c.file.Refs))
	value := read(n)
	if value.Index >= first {
		c.ref(value).Role = role
	}
	return value
}

// call reads the arguments of a call, and returns its result.
func (c *compiled) call(callee facts.Value, arguments syntax.Node) facts.Value {
	c.children(arguments)
	ref := c.ref(callee)
	ref.Role, ref.Args = facts.Calls, 0
	for argument := range arguments.Children() {
		if argument.IsError() || argument.Kind() == "parameter_pack_expansion" {
			ref.Traits |= facts.Spread
		} else if argument.IsNamed() && !argument.IsExtra() {
			ref.Args++
		}
	}
	return resultOf(callee)
}

// construct records `new T(...)` as a call of the type.
func (c *compiled) construct(typ syntax.Node, read func(syntax.Node) facts.Value) facts.Value {
	return instanceOf(c.with(facts.Spread, c.as(facts.Calls, typ, read)))
}

func (c *compiled) assignment(n syntax.Node) {
	c.with(facts.Written, c.read(n.Child("left")))
	c.read(n.Child("right"))
}

// modifierTraits serves Java and C#.
func modifierTraits(word string) facts.Traits {
	switch word {
	case "public", "protected", "internal":
		return facts.Exported
	case "static", "const":
		return facts.Static
	case "override":
		return facts.Overrides
	case "partial":
		return facts.Partial
	case "async":
		return facts.Async
	}
	return 0
}

// annotationTraits says what one of Java's annotations or C#'s attributes means for its declaration.
func annotationTraits(name syntax.Node) facts.Traits {
	text := string(name.Text())
	switch strings.TrimSuffix(text[strings.LastIndex(text, ".")+1:], "Attribute") {
	case "Override":
		return facts.Overrides
	case "Test", "ParameterizedTest", "RepeatedTest", "TestFactory", "Before", "After", "BeforeEach", "AfterEach", "BeforeAll", "AfterAll",
		"BeforeClass", "AfterClass", "Fact", "Theory", "TestMethod", "TestCase", "SetUp", "TearDown", "Benchmark":
		return facts.Entry
	case "Deprecated", "SuppressWarnings", "SafeVarargs", "FunctionalInterface", "Nullable", "NonNull", "Nonnull", "NotNull",
		"VisibleForTesting", "Obsolete", "Flags", "MethodImpl", "Pure", "SuppressMessage":
		return 0
	}
	return facts.Decorated
}

func kindChild(n syntax.Node, kinds ...string) syntax.Node {
	for child := range n.Children() {
		if slices.Contains(kinds, child.Kind()) {
			return child
		}
	}
	return syntax.Node{}
}

// namedEnds returns the first and the last of a node's named children.
func namedEnds(n syntax.Node) (first, last syntax.Node) {
	for child := range n.Children() {
		if child.IsNamed() && !child.IsExtra() {
			if last = child; !first.Exists() {
				first = child
			}
		}
	}
	return first, last
}

func firstExisting(nodes ...syntax.Node) syntax.Node {
	if i := slices.IndexFunc(nodes, syntax.Node.Exists); i >= 0 {
		return nodes[i]
	}
	return syntax.Node{}
}

// afterAnnotations is the first token of a declaration that is no part of an annotation or an attribute.
func afterAnnotations(n syntax.Node) syntax.Node {
	for child := range n.Children() {
		switch kind := child.Kind(); {
		case kind == "modifiers":
			if word := afterAnnotations(child); word.Exists() {
				return word
			}
		case !child.IsExtra() && kind != "annotation" && kind != "marker_annotation" && kind != "attribute_list":
			return child
		}
	}
	return syntax.Node{}
}

// unannotated leaves annotations out of a symbol's signature.
func (c *compiled) unannotated(symbol int32, n syntax.Node) int32 {
	s := c.symbol(symbol)
	if start := afterAnnotations(n).Start(); start > n.Start() {
		header := facts.Span{Start: int32(start), End: s.Span.End}
		if s.Body.Start > header.Start {
			header.End = s.Body.Start
		}
		s.Signature = c.signature(header)
	}
	return symbol
}
