package syntax

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"
)

// A scope is a Python function, lambda or comprehension.
// A class body is none: the scopes inside it skip it, and the names that it binds are pinned.
type scope struct {
	parent        *scope
	unit          *unit
	comprehension bool
	bindings      map[string]int // a number for each variable, or parameter
	nonlocal      []string
}

// parameter stands for a binding whose name callers can use.
const parameter = -1

// A unit is an outermost scope with all that it holds. Whatever is doubtful about a name
// pins that name in the whole unit, so that the doubt cannot merge two programs.
type unit struct {
	pinned   set
	exposed  bool // all names are pinned
	mentions []mention
}

type mention struct {
	node  Node
	scope *scope
}

type resolver struct {
	text     string
	units    []*unit
	bindings int
	depth    int
	tooDeep  bool
	pinned   Node // the last node pinned, so that nested ones cost nothing
}

// A place is where a node stands: scope is nil outside all functions.
type place struct {
	scope   *scope
	inClass bool
}

var (
	// frameReaders can see a function's variables by name.
	frameReaders = setOf("locals vars eval exec dir f_locals _getframe currentframe co_varnames co_freevars " +
		"co_cellvars getclosurevars")
	// The grammar takes a keyword for a name where no keyword fits.
	pythonKeywords = setOf("False None True and as assert async await break class continue def del elif else except " +
		"finally for from global if import in is lambda nonlocal not or pass raise return try while with yield")
	pythonTargetLists = setOf("pattern_list tuple_pattern list_pattern list_splat_pattern as_pattern_target " +
		"tuple list list_splat parenthesized_expression")
)

// pythonLocals returns the binding of each identifier that could be renamed unnoticed.
func pythonLocals(text string, root Node) (map[Node]int, bool) {
	r := resolver{text: text}
	r.visit(root, place{})
	locals := map[Node]int{}
	for _, u := range r.units {
		if u.exposed {
			continue
		}
		for _, m := range u.mentions {
			name := r.name(m.node)
			// Names with two underscores may be mangled, or be the result of mangling.
			if binding := m.scope.lookUp(name); binding > 0 && !u.pinned[name] && !pythonKeywords[name] && !strings.Contains(name, "__") {
				locals[m.node] = binding
			}
		}
	}
	return locals, !r.tooDeep
}

func (s *scope) lookUp(name string) int {
	for ; s != nil; s = s.parent {
		if binding, ok := s.bindings[name]; ok && !slices.Contains(s.nonlocal, name) {
			return binding
		}
	}
	return 0
}

func (r *resolver) name(n Node) string { return r.text[n.Start():n.End()] }

func (r *resolver) open(at place) *scope {
	s := &scope{parent: at.scope, bindings: map[string]int{}}
	if at.scope != nil {
		s.unit = at.scope.unit
	} else {
		s.unit = &unit{pinned: set{}}
		r.units = append(r.units, s.unit)
	}
	return s
}

func (r *resolver) visit(n Node, at place) {
	if r.depth == maxDepth {
		r.tooDeep = true
		return
	}
	r.depth++
	defer func() { r.depth-- }()

	switch n.Kind() {
	case "function_definition", "lambda":
		r.function(n, at)
		return
	case "class_definition":
		r.pin(n.Child("name"), at)
		for child := range n.Children() {
			r.visit(child, place{at.scope, at.inClass || child.Field() == "body"})
		}
		return
	case "list_comprehension", "set_comprehension", "dictionary_comprehension", "generator_expression":
		r.comprehension(n, at)
		return
	}
	if at.scope != nil {
		r.study(n, at)
	}
	for child := range n.Children() {
		r.visit(child, at)
	}
}

// study notes what n itself mentions, binds or pins.
func (r *resolver) study(n Node, at place) {
	switch n.Kind() {
	case "identifier":
		r.identifier(n, at)
	case "assignment", "augmented_assignment", "for_statement":
		if left := n.Child("left"); left.Kind() == "identifier" || !n.Child("type").Exists() {
			r.bind(left, at)
		}
	case "as_pattern_target":
		r.bind(n, at)
	case "named_expression":
		home := at.scope
		for home != nil && home.comprehension {
			home = home.parent
		}
		if name := n.Child("name"); home == at.scope {
			r.bind(name, at)
		} else {
			r.pin(name, at) // it binds outside the comprehension, unless that is an error
		}
	case "nonlocal_statement":
		for name := range n.Children() {
			if at.inClass {
				r.pin(name, at)
			} else {
				at.scope.nonlocal = append(at.scope.nonlocal, r.name(name))
			}
		}
	case "global_statement", "import_statement", "import_from_statement", "case_pattern", "type", "type_parameter":
		r.pin(n, at) // annotations can be evaluated later, from their text
	case "interpolation", "format_expression":
		for child := range n.Children() {
			if child.Kind() == "=" {
				r.pin(n, at)
			}
		}
	case "print", "type_alias_statement", "match_statement":
		r.pin(cmp.Or(n.FirstChild(), n), at) // the grammar may have taken a name for the keyword
	case "string_content":
		if strings.Contains(r.name(n), "@") { // pandas reads a variable with query("a > @limit")
			r.pin(n, at)
		}
	case "exec_statement":
		at.scope.unit.exposed = true
	}
}

func (r *resolver) identifier(n Node, at place) {
	name, u := r.name(n), at.scope.unit
	isAttribute := n.Field() == "attribute"
	isKeyword := n.Field() == "name" && n.Parent().Kind() == "keyword_argument"
	// Python folds some non-ASCII names together.
	if frameReaders[name] && !isKeyword || strings.ContainsFunc(name, isNotASCII) {
		u.exposed = true
	}
	if !isAttribute && !isKeyword {
		u.mentions = append(u.mentions, mention{n, at.scope})
	}
}

func isNotASCII(r rune) bool { return r >= utf8.RuneSelf }

// pin fixes every word of n, in strings too.
func (r *resolver) pin(n Node, at place) {
	if at.scope == nil || r.pinned.Contains(n) {
		return
	}
	r.pinned = n
	for _, word := range lexicalTokens(r.name(n)) {
		at.scope.unit.pinned[word.Text] = true
	}
}

func (r *resolver) bind(target Node, at place) {
	var other Node // an attribute or subscript, which binds nothing
	for n := range target.Preorder() {
		switch {
		case other.Contains(n) || pythonTargetLists[n.Kind()]:
		case n.Kind() != "identifier":
			other = n
		case at.inClass:
			r.pin(n, at)
		case at.scope.bindings[r.name(n)] == 0:
			r.bindings++
			at.scope.bindings[r.name(n)] = r.bindings
		}
	}
}

// function evaluates defaults and annotations outside the function, and its body inside.
func (r *resolver) function(n Node, outside place) {
	inside := place{scope: r.open(outside)}
	r.pin(n.Child("name"), outside)
	r.pin(n.Child("type_parameters"), inside)
	for param := range n.Child("parameters").Children() {
		name := param
		for !name.IsLeaf() {
			if name, _ = namedChildren(name); name.Parent().Kind() == "tuple_pattern" {
				r.pin(param, inside) // Python 2
			}
		}
		inside.scope.bindings[r.name(name)] = parameter
		r.visit(param.Child("type"), outside)
		r.visit(param.Child("value"), outside)
	}
	r.visit(n.Child("type_parameters"), outside)
	r.visit(n.Child("return_type"), outside)
	r.visit(n.Child("body"), inside)
}

// comprehension evaluates the first iterable outside, and all else inside.
func (r *resolver) comprehension(n Node, outside place) {
	inside := place{scope: r.open(outside)}
	inside.scope.comprehension = true
	iterable := outside
	for child := range n.Children() {
		if child.Kind() != "for_in_clause" {
			r.visit(child, inside)
			continue
		}
		r.bind(child.Child("left"), inside)
		for part := range child.Children() {
			if part.Field() == "left" {
				r.visit(part, inside)
			} else {
				r.visit(part, iterable)
			}
		}
		iterable = inside
	}
}
