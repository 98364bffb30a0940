package syntax

import "strings"

// A lineChecker splits Python into lines and indents them as CPython does, and compares that with a tree.
// The grammar accepts nearly any indentation and line break, so its tree alone proves nothing.
type lineChecker struct {
	text     string
	offset   int
	previous string   // the kind of the last token
	brackets int      // how many are open
	indents  []string // of the open blocks, by CPython's rule
	blocks   []Node   // the open blocks that start on a line of their own, by the tree
	entered  Node     // a block whose first token is still to come
	inline   Node     // the last block that started on its header's line
	starting Node     // a statement or clause whose first token is still to come

	// Since the last token:
	lineStart int  // where a new logical line began, or -1
	joined    bool // a backslash ended the last line
}

var (
	pythonClauses = setOf("elif_clause else_clause except_clause except_group_clause finally_clause case_clause " +
		"decorator function_definition class_definition")
	pythonCompound = setOf("if_statement for_statement while_statement try_statement with_statement match_statement " +
		"decorated_definition")
)

// pythonLinesAgree reports whether CPython would find the statements and blocks that the tree has.
func pythonLinesAgree(text string, root Node) bool {
	c := lineChecker{text: text, indents: []string{""}}
	var literal Node
	for n := range root.Preorder() {
		if n == root || literal.Contains(n) {
			continue
		}
		kind := n.Kind()
		if kind == "line_continuation" {
			continue
		}
		if parent := n.Parent().Kind(); n.IsNamed() && !n.IsExtra() && (parent == "module" || parent == "block") || pythonClauses[kind] {
			c.starting = n
		}
		switch {
		case kind == "block":
			if _, statements := namedChildren(n); statements == 0 {
				return false
			}
			c.entered = n
		case kind == "string":
			literal = n
			fallthrough
		case n.IsLeaf():
			if !c.readGap(n.Start()) || !c.token(n) {
				return false
			}
			c.offset = n.End()
		}
	}
	return c.readGap(len(text)) && !c.joined
}

func (c *lineChecker) readGap(end int) bool {
	for i := c.offset; i < end; i++ {
		switch c.text[i] {
		case ' ', '\t':
		case '\n':
			if c.joined {
				return false
			}
			if c.brackets == 0 {
				c.lineStart = i + 1
			}
		case '\\':
			if c.lineStart >= 0 || !strings.HasPrefix(c.text[i:], "\\\n") {
				return false
			}
			c.joined = true
			i++
		default:
			return false
		}
	}
	return true
}

func (c *lineChecker) token(n Node) bool {
	kind := n.Kind()
	switch kind {
	case "comment":
		return !c.joined
	case "(", "[", "{":
		c.brackets++
	case ")", "]", "}":
		c.brackets--
	}
	ok := c.lineStart < 0 && c.continuesLine() || c.lineStart >= 0 && c.startsLine(n)
	c.previous, c.lineStart, c.joined, c.starting, c.entered = kind, -1, false, Node{}, Node{}
	return ok
}

// continuesLine allows a new statement in mid-line only if it is simple, and follows a semicolon or its header.
func (c *lineChecker) continuesLine() bool {
	if !c.starting.Exists() {
		return true
	}
	if kind := c.starting.Kind(); pythonClauses[kind] || pythonCompound[kind] {
		return false
	}
	if c.entered.Exists() {
		c.inline = c.entered
		return true
	}
	// After a semicolon the statement must belong to the same block as the one before it.
	body := c.starting.Parent()
	return c.previous == ";" && Node{body.tree, c.starting.index - 1}.Parent() == body
}

func (c *lineChecker) startsLine(n Node) bool {
	if !c.starting.Exists() || c.inline.Contains(n) {
		return false
	}
	indent := c.text[c.lineStart:n.Start()]
	for len(c.blocks) > 0 && !c.blocks[len(c.blocks)-1].Contains(n) {
		c.blocks, c.indents = c.blocks[:len(c.blocks)-1], c.indents[:len(c.indents)-1]
	}
	outer := c.indents[len(c.indents)-1]
	if !c.entered.Exists() {
		return indent == outer
	}
	c.blocks, c.indents = append(c.blocks, c.entered), append(c.indents, indent)
	return len(indent) > len(outer) && strings.HasPrefix(indent, outer)
}
