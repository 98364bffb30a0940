package extract

import (
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/syntax"
)

// A narrowing is a stretch of code in which a test of a local variable's type is known to have passed.
type narrowing struct {
	tested use
	where  facts.Span
	test   facts.Value

	before, after *binding // the variable without and with the test, which its uses share
}

// A typeTest is a part of a condition, such as `x instanceof T`, that is about one variable.
type typeTest struct {
	variable syntax.Node
	value    facts.Value
}

// maxNarrowings bounds the search that each use of a variable makes.
const maxNarrowings = 512

// noteTest records that a node, if it is true, may prove the type of a variable.
func (r *reader) noteTest(n, variable syntax.Node, value facts.Value) {
	if variable.Kind() != "identifier" || value.Form == facts.Unknown {
		return
	}
	if r.tests == nil {
		r.tests, r.narrowings = map[syntax.Node]typeTest{}, map[string][]narrowing{}
	}
	r.tests[n] = typeTest{variable, value}
}

// narrow applies to a stretch of code what follows from a condition, already read, being true or false.
func (r *reader) narrow(condition syntax.Node, holds bool, where facts.Span) {
	const longest = 2000 // bytes: each link of a chain of && looks at all that precede it
	if len(r.tests) == 0 || condition.End()-condition.Start() > longest {
		return
	}
	switch operator := condition.Child("operator").Kind(); {
	case condition.Kind() == "parenthesized_expression":
		r.narrow(firstNamed(condition), holds, where)
	case operator == "!" || condition.Kind() == "not_operator":
		r.narrow(firstNamed(condition), !holds, where)
	case holds && isAnd(operator), !holds && isOr(operator):
		r.narrow(condition.Child("left"), holds, where)
		r.narrow(condition.Child("right"), holds, where)
	case holds:
		if test, ok := r.tests[condition]; ok {
			name := r.text(test.variable)
			if len(r.narrowings[name]) < maxNarrowings {
				tested := use{r.scope, int32(test.variable.Start())}
				r.narrowings[name] = append(r.narrowings[name], narrowing{tested: tested, where: where, test: test.value})
			}
		}
	}
}

func isAnd(operator string) bool { return operator == "&&" || operator == "and" }
func isOr(operator string) bool  { return operator == "||" || operator == "or" }

// narrowOperand is for `a && b` and `a || b`, where b runs only after a was true or false.
func (r *reader) narrowOperand(n syntax.Node) {
	if operator := n.Child("operator").Kind(); isAnd(operator) || isOr(operator) {
		r.narrow(n.Child("left"), isAnd(operator), spanOf(n.Child("right")))
	}
}

// narrowBranches is for an if. When its first branch leaves, the rest of its block knows the condition to be false.
func (r *reader) narrowBranches(n syntax.Node) {
	condition, consequence := n.Child("condition"), n.Child("consequence")
	r.narrow(condition, true, spanOf(consequence))
	otherwise := facts.Span{Start: int32(consequence.End()), End: int32(n.End())}
	if n.Kind() == "if_statement" && leaves(consequence) {
		otherwise.End = int32(n.Parent().End())
	}
	r.narrow(condition, false, otherwise)
}

func leaves(statement syntax.Node) bool {
	switch statement.Kind() {
	case "block", "statement_block":
		for inner := range namedChildren(statement) {
			if leaves(inner) {
				return true
			}
		}
	case "return_statement", "throw_statement", "raise_statement", "continue_statement", "break_statement":
		return true
	}
	return false
}

// widen ends what is known of a variable where it is assigned to.
func (r *reader) widen(variable syntax.Node) {
	all, at := r.narrowings[r.text(variable)], int32(variable.End())
	if parent := variable.Parent(); strings.Contains(parent.Kind(), "assignment") { // its right side runs first
		at = int32(parent.End())
	}
	for i := range all {
		if where := &all[i].where; where.Start <= at && at < where.End {
			where.End = at
		}
	}
}

// narrowed is a local variable as one use sees it: with the innermost few of the tests around that use.
func (r *reader) narrowed(b *binding, name string, offset int32) *binding {
	const few = 4
	var around []*narrowing
	for i := range r.narrowings[name] {
		if n := &r.narrowings[name][i]; n.where.Start <= offset && offset < n.where.End && n.tested.scope.find(name, n.tested.offset) == b {
			around = append(around, n)
		}
	}
	for _, n := range around[max(0, len(around)-few):] {
		if n.before != b {
			n.before, n.after = b, &binding{value: r.compound(facts.Narrowed, n.test, b.value), local: true}
		}
		b = n.after
	}
	return b
}
