package extract

import (
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/syntax"
)

// A narrowing is a stretch of code in which a local variable is known to have passed a test of its type, or to hold what it was given.
type narrowing struct {
	tested use
	where  facts.Span
	value  facts.Value // the test, or what was given
	given  bool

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
		r.tests = map[syntax.Node]typeTest{}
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
			r.addNarrowing(test.variable, narrowing{where: where, value: test.value})
		}
	}
}

func (r *reader) addNarrowing(variable syntax.Node, n narrowing) {
	if r.narrowings == nil {
		r.narrowings = map[string][]narrowing{}
	}
	if name := r.text(variable); len(r.narrowings[name]) < maxNarrowings {
		n.tested = use{r.scope, int32(variable.Start())}
		r.narrowings[name] = append(r.narrowings[name], n)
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

// give ends what is known of a variable where it is assigned to. It then holds the value until the next assignment, or the end of the block.
func (r *reader) give(variable syntax.Node, value facts.Value) {
	all, at := r.narrowings[r.text(variable)], int32(variable.End())
	if parent := variable.Parent(); strings.Contains(parent.Kind(), "assignment") { // its right side runs first
		at = int32(parent.End())
	}
	for i := range all {
		if where := &all[i].where; where.Start <= at && at < where.End {
			where.End = at
		}
	}
	if block := blockAfter(variable); block.Exists() && value.Form != facts.Unknown {
		r.addNarrowing(variable, narrowing{where: facts.Span{Start: at, End: int32(block.End())}, value: value, given: true})
	}
}

// blockAfter is the block whose remainder runs only after a variable is assigned to, if the assignment is that plain.
func blockAfter(variable syntax.Node) syntax.Node {
	switch parent := variable.Parent(); parent.Kind() {
	case "assignment", "assignment_expression":
		statement := parent.Parent()
		if block := statement.Parent(); statement.Kind() == "expression_statement" && strings.HasSuffix(block.Kind(), "block") {
			return block
		}
	case "for_statement":
		return parent.Child("body")
	case "as_pattern_target":
		if item := parent.Parent().Parent(); item.Kind() == "with_item" {
			return item.Parent().Parent().Parent() // the name outlives the with
		}
	}
	return syntax.Node{}
}

// narrowed is a local variable as one use sees it: with the innermost few of the tests around that use.
func (r *reader) narrowed(b *binding, name string, offset int32) *binding {
	const few = 4
	var around []*narrowing
	for i := range r.narrowings[name] {
		n := &r.narrowings[name][i]
		addsNothing := n.given && (b.typed || b.value.Form != facts.Unknown) // its type is declared, or it is assigned only once
		if n.where.Start <= offset && offset < n.where.End && !addsNothing && n.tested.scope.find(name, n.tested.offset) == b {
			around = append(around, n)
		}
	}
	for _, n := range around[max(0, len(around)-few):] {
		if n.before != b {
			test := n.value
			if n.given { // it too is only inferred: a loop or a closure may see a later value
				test = r.compound(facts.Proof, n.value)
			}
			n.before, n.after = b, &binding{value: r.compound(facts.Narrowed, test, b.value), local: true}
		}
		b = n.after
	}
	return b
}
