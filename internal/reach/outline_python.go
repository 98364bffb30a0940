package reach

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/syntax"
)

// pythonOutline is the statements of a module and of its undecorated classes, in order.
type pythonOutline struct {
	statements []*statement

	source        []byte
	line, counted int // the line at that offset
}

// statement is one of a module or class. An import of several names is one for each.
type statement struct {
	class     string // or ""
	text      string // its syntax, less the functions' bodies
	functions []function
	bodies    []syntax.Node // of those
	spelled   []string      // the names outside them, but for the functions' own
	binds     string        // the one name that it defines, or ""
	quiet     bool          // it does nothing else that a test could notice
	imports   string        // a place, or ""
}

func outlinePython(name string, source []byte) outline {
	tree, err := syntax.Parse(syntax.LanguageOf(name), source)
	if err != nil || tree.Root().HasError() {
		return nil
	}
	o := &pythonOutline{source: source, line: 1}
	o.addBlock(tree.Root(), "")
	return o
}

func (o *pythonOutline) addBlock(block syntax.Node, class string) {
	first := true
	for n := range block.Children() {
		switch kind := n.Kind(); {
		case kind == "comment":
			continue
		case class == "" && (kind == "import_statement" || kind == "import_from_statement") && n.Child("name").Exists():
			o.addImports(n)
		case class == "" && kind == "class_definition":
			header := o.add(n, "", n.Child("body"))
			header.binds = string(n.Child("name").Text())
			o.addBlock(n.Child("body"), header.binds)
		default:
			s := o.add(n, class, syntax.Node{})
			s.binds, s.quiet = definedBy(n, class != "")
			if first && isDocstring(n) {
				s.text += "(docstring)" // which it is no more with something before it
			}
		}
		first = false
	}
}

func (o *pythonOutline) addImports(n syntax.Node) {
	for imported := range n.Children() {
		if imported.Field() != "name" {
			continue
		}
		target, bound := imported, imported.FirstChild()
		if imported.Kind() == "aliased_import" {
			target, bound = imported.Child("name"), imported.Child("alias")
		}
		place := "import:" + string(target.Text()) + ":"
		if from := n.Child("module_name"); from.Exists() {
			place = "import:" + string(from.Text()) + ":" + string(target.Text())
		}
		s := &statement{binds: string(bound.Text()), quiet: true, imports: strings.Join(strings.Fields(place), "")}
		s.text = fmt.Sprint(s.imports, " ", imported.Kind(), " ", s.binds)
		o.statements = append(o.statements, s)
	}
}

// add describes a statement, less one of its parts.
func (o *pythonOutline) add(root syntax.Node, class string, less syntax.Node) *statement {
	s := &statement{class: class}
	var text strings.Builder
	var walk func(syntax.Node)
	walk = func(n syntax.Node) {
		switch parent := n.Parent(); {
		case n.Kind() == "comment" || n == less:
		case n.Field() == "body" && parent.Kind() == "function_definition":
			o.line, o.counted = o.line+bytes.Count(o.source[o.counted:parent.Start()], []byte("\n")), parent.Start()
			s.functions, s.bodies = append(s.functions, function{strconv.Itoa(o.line), string(n.Text())}), append(s.bodies, n)
			if first := n.FirstChild(); isDocstring(first) {
				text.Write(first.Text()) // a doctest or a help text uses it without a call
			}
			if bytes.Contains(n.Text(), []byte("yield")) && yields(n) {
				text.WriteString("(generator)") // calling one runs none of its body, so some callers go unrecorded
			}
		case n.IsLeaf() || n.Kind() == "string":
			text.WriteString(strconv.Itoa(len(n.Text())) + " ")
			text.Write(n.Text())
			if class == "" || parent.Kind() != "function_definition" || parent != root && parent.Parent() != root {
				s.spelled = append(s.spelled, namesIn(n)...)
			}
		default:
			text.WriteString("(" + n.Kind())
			for child := range n.Children() {
				walk(child)
			}
			text.WriteString(")")
		}
	}
	walk(root)
	s.text = text.String()
	o.statements = append(o.statements, s)
	return s
}

// changedIn allows for new statements that only define a name which no code at load spells.
func (o *pythonOutline) changedIn(later outline) (places []string, ok bool) {
	left := o.statements
	for _, s := range later.(*pythonOutline).statements {
		if len(left) > 0 && left[0].class == s.class && left[0].text == s.text {
			places, left = append(places, changedBodies(left[0].functions, s.functions)...), left[1:]
			continue
		}
		// Python looks up special names without asking, and respells private ones.
		if !s.quiet || strings.HasPrefix(s.binds, "__") || slices.ContainsFunc(o.statements, s.clashesWith) {
			return nil, false
		}
		if s.class != "" {
			places = append(places, "member:"+s.class+":"+s.binds)
			continue
		}
		places = append(append(places, o.functionsSpelling(s.binds)...), "name:"+s.binds)
		if s.imports != "" {
			places = append(places, s.imports)
		}
	}
	return places, len(left) == 0
}

// clashesWith reports whether a statement of the base may use or define the name that this one does.
func (s *statement) clashesWith(old *statement) bool {
	if s.class != "" && s.class != old.class {
		return false
	}
	return old.class == s.class && old.binds == s.binds || mayMean(old.spelled, s.binds)
}

func (o *pythonOutline) functionsSpelling(name string) (places []string) {
	for _, s := range o.statements {
		for i, body := range s.bodies {
			if mayMean(namesIn(body), name) {
				places = append(places, s.functions[i].place)
			}
		}
	}
	return places
}

// namesIn leaves out attributes, which are not looked up in the scope.
func namesIn(root syntax.Node) (names []string) {
	for n := range root.Preorder() {
		if n.Kind() == "identifier" && n.Field() != "attribute" {
			names = append(names, string(n.Text()))
		}
	}
	return names
}

// reflective are the built-in functions through which code can use a name without spelling it.
var reflective = strings.Fields("globals locals vars dir eval exec")

func mayMean(spelled []string, name string) bool {
	return slices.ContainsFunc(spelled, func(word string) bool { return word == name || slices.Contains(reflective, word) })
}

// definedBy gives the name of a function or variable, and reports whether defining it calls nothing.
func definedBy(n syntax.Node, inClass bool) (name string, quiet bool) {
	switch n.Kind() {
	case "expression_statement":
		if only := n.FirstChild(); !only.NextSibling().Exists() {
			return definedBy(only, inClass)
		}
	case "assignment":
		// An annotation can make it a field. In a class a named value may be a descriptor, which acts without being asked for.
		if left, right := n.Child("left"), n.Child("right"); left.Kind() == "identifier" {
			quiet = right.Exists() && !n.Child("type").Exists() && callsNothing(right)
			return string(left.Text()), quiet && (!inClass || len(namesIn(right)) == 0)
		}
	case "function_definition":
		returns := n.Child("return_type")
		return string(n.Child("name").Text()), callsNothing(n.Child("parameters")) && (!returns.Exists() || callsNothing(returns))
	case "decorated_definition":
		name, quiet = definedBy(n.Child("definition"), inClass)
		for part := range n.Children() {
			text := string(bytes.TrimSpace(part.Text()))
			quiet = quiet && (part.Kind() != "decorator" || text == "@staticmethod" || text == "@classmethod")
		}
	}
	return name, quiet
}

func callsNothing(root syntax.Node) bool {
	for n := range root.Preorder() {
		switch n.Kind() {
		case "call", "for_in_clause", "named_expression", "assignment":
			return false
		case "identifier":
			if isOperand(n, root) {
				return false
			}
		}
	}
	return true
}

// holders are the kinds of syntax that keep a value without calling any of its methods.
var holders = strings.Fields(`tuple list expression_list parenthesized_expression
	parameters default_parameter typed_parameter typed_default_parameter list_splat_pattern dictionary_splat_pattern`)

// isOperand reports whether something within root, such as a subscript or an operator, acts on a name.
// Annotations are taken to do no more than raise.
func isOperand(n, root syntax.Node) (acted bool) {
	for ; n != root; n = n.Parent() {
		acted = acted || !slices.Contains(holders, n.Parent().Kind())
		if n.Parent().Kind() == "type" {
			return false
		}
	}
	return acted
}

func isDocstring(statement syntax.Node) bool {
	if statement.Kind() == "expression_statement" {
		statement = statement.FirstChild()
	}
	return statement.Kind() == "string" || statement.Kind() == "concatenated_string"
}

func yields(n syntax.Node) bool {
	for child := range n.Children() {
		if kind := child.Kind(); kind == "yield" || kind != "function_definition" && kind != "lambda" && yields(child) {
			return true
		}
	}
	return false
}
