package syntax

/*
#include <stdbool.h>
#include <stdint.h>

void ts_query_cursor_set_match_limit(void *, uint32_t);
bool ts_query_cursor_did_exceed_match_limit(const void *);
*/
import "C"

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"
	"unsafe"

	sitter "github.com/smacker/go-tree-sitter"
)

// heartbeat goes before every query. tree-sitter cannot be interrupted between two matches, and this matches every node.
const heartbeat = "_\n"

// The bounds of a query.
const (
	maxQuerySize    = 16 << 10
	maxQueryNesting = 32
	maxQueriedDepth = 2000
	maxOpenMatches  = 128
	maxCaptures     = 200_000
	queryTimeLimit  = 5 * time.Second
)

// ErrBadQuery is what an error is when the fault lies in a query's text.
var ErrBadQuery = errors.New("bad query")

// A Query is a compiled tree-sitter query.
type Query struct {
	lang       *Language
	compiled   *sitter.Query
	timeLimit  time.Duration
	captures   []string
	predicates [][]predicate // by pattern
}

// A Capture is one node of a match.
type Capture struct {
	Name, Kind string
	Start, End int
}

// HasGrammar reports whether the language has trees.
func (l *Language) HasGrammar() bool { return l != nil && l.load != nil }

// NewQuery compiles patterns. They may use the predicates eq?, match? and any-of?, also with not- or any- before them.
func NewQuery(lang *Language, text string) (*Query, error) {
	if !lang.HasGrammar() {
		return nil, ErrNoGrammar
	}
	if err := checkQueryShape(text); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrBadQuery, err)
	}
	compiled, err := sitter.NewQuery([]byte(heartbeat+text), lang.load())
	if at, ok := errors.AsType[*sitter.QueryError](err); ok {
		err = queryErrorAt(text, min(max(int(at.Offset)-len(heartbeat), 0), len(text)), queryFault(at.Type))
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrBadQuery, err)
	}
	q := &Query{lang: lang, compiled: compiled, timeLimit: queryTimeLimit, predicates: make([][]predicate, compiled.PatternCount())}
	for id := range compiled.CaptureCount() {
		q.captures = append(q.captures, compiled.CaptureNameForId(id))
	}
	if len(q.captures) == 0 {
		return nil, fmt.Errorf("%w: it captures nothing; put a @name after a node", ErrBadQuery)
	}
	for pattern := range compiled.PatternCount() {
		for _, steps := range compiled.PredicatesForPattern(pattern) {
			p, err := q.predicate(steps[:len(steps)-1])
			if err != nil {
				return nil, fmt.Errorf("%w: %w", ErrBadQuery, err)
			} else if p.test != nil {
				q.predicates[pattern] = append(q.predicates[pattern], p)
			}
		}
	}
	return q, nil
}

func queryFault(kind sitter.QueryErrorType) string {
	switch kind {
	case sitter.QueryErrorNodeType:
		return "unknown node type"
	case sitter.QueryErrorField:
		return "unknown field"
	case sitter.QueryErrorCapture:
		return "unknown capture"
	case sitter.QueryErrorStructure:
		return "a pattern that no tree can have"
	}
	return "syntax error"
}

func queryErrorAt(text string, offset int, fault string) error {
	before, rest := text[:offset], text[offset:]
	place := fmt.Sprintf("%s at line %d, column %d", fault, 1+strings.Count(before, "\n"), offset-strings.LastIndexByte(before, '\n'))
	if words := strings.Fields(rest); len(words) > 0 {
		return fmt.Errorf("%s: %.40q", place, words[0])
	}
	return errors.New(place + ": the query ends too early")
}

// checkQueryShape refuses what would overflow tree-sitter's stack, or send it round a loop that consumes no node.
func checkQueryShape(text string) error {
	if len(text) > maxQuerySize {
		return fmt.Errorf("it is longer than %d KiB", maxQuerySize>>10)
	}
	type group struct{ isNode, quantified bool }
	var open []group
	var last group // what a quantifier would repeat
	for at, started := 0, false; at < len(text); at++ {
		b := text[at]
		if !started && strings.IndexByte("@*+?", b) >= 0 { // it would apply to the heartbeat
			return queryErrorAt(text, at, "syntax error")
		}
		switch started = started || b > ' ' && b != ';'; {
		case b == ';':
			at += strings.IndexByte(text[at:]+"\n", '\n')
		case b == '"':
			for at++; at < len(text) && text[at] != '"'; at++ {
				if text[at] == '\\' {
					at++
				}
			}
			last = group{}
		case b == '(' || b == '[':
			inner := strings.TrimSpace(text[at+1:]) + " "
			if open, last = append(open, group{isNode: b == '(' && !strings.ContainsAny(inner[:1], `(["; `)}), (group{}); len(open) > maxQueryNesting {
				return queryErrorAt(text, at, "nesting that is too deep")
			}
		case (b == ')' || b == ']') && len(open) > 0:
			last, open = open[len(open)-1], open[:len(open)-1]
			if last.quantified = last.quantified && !last.isNode; last.quantified && len(open) > 0 {
				open[len(open)-1].quantified = true
			}
		case b == '#' || b == '@': // a name, which may hold a question mark
			at += strings.IndexAny(text[at+1:]+" ", " \t\r\n()[]\"*+;")
		case b == '*' || b == '+' || b == '?':
			if last.quantified {
				return queryErrorAt(text, at, "a repetition of something that is optional or repeated")
			}
			if last.quantified = true; len(open) > 0 {
				open[len(open)-1].quantified = true
			}
		case b == '_':
			last = group{}
		}
	}
	return nil
}

// A predicate holds if the test passes for all the nodes of a capture, or with anyOne for one of them.
type predicate struct {
	capture         string
	test            func(text []byte, textOf func(capture string) []byte) bool
	negated, anyOne bool
}

// predicate has no test for a directive, such as set!.
func (q *Query) predicate(steps []sitter.QueryPredicateStep) (p predicate, err error) {
	words, isCapture := make([]string, len(steps)), make([]bool, len(steps))
	for i, step := range steps {
		if isCapture[i] = step.Type == sitter.QueryPredicateStepTypeCapture; isCapture[i] {
			words[i] = q.captures[step.ValueId]
		} else {
			words[i] = q.compiled.StringValueForId(step.ValueId)
		}
	}
	name := words[0]
	if strings.HasSuffix(name, "!") {
		return p, nil
	} else if len(words) < 3 || !isCapture[1] {
		return p, fmt.Errorf("#%s needs a capture and a value", name)
	}
	if p.capture = words[1]; name != "any-of?" {
		name, p.anyOne = strings.CutPrefix(name, "any-")
	}
	switch name, p.negated = strings.CutPrefix(name, "not-"); {
	case name == "eq?" && isCapture[2]:
		p.test = func(text []byte, textOf func(string) []byte) bool { return bytes.Equal(text, textOf(words[2])) }
	case name == "eq?" || name == "any-of?":
		p.test = func(text []byte, _ func(string) []byte) bool { return slices.Contains(words[2:], string(text)) }
	case name == "match?":
		pattern, err := regexp.Compile(words[2])
		if err != nil {
			return p, fmt.Errorf("#%s: %w", words[0], err)
		}
		p.test = func(text []byte, _ func(string) []byte) bool { return pattern.Match(text) }
	default:
		return p, fmt.Errorf("unknown predicate #%s; there are eq?, match? and any-of?, and their not- forms", words[0])
	}
	return p, nil
}

func (p predicate) holds(match []Capture, src []byte) bool {
	textOf := func(name string) []byte {
		if i := slices.IndexFunc(match, func(c Capture) bool { return c.Name == name }); i >= 0 {
			return src[match[i].Start:match[i].End]
		}
		return nil
	}
	for _, c := range match {
		if c.Name == p.capture && (p.test(src[c.Start:c.End], textOf) != p.negated) == p.anyOne {
			return p.anyOne
		}
	}
	return !p.anyOne
}

// Captures lists the names that the query captures.
func (q *Query) Captures() []string { return slices.Clone(q.captures) }

// Matches parses src and returns the captures of each match. It is not complete if it met a bound on time or matches.
func (q *Query) Matches(src []byte) (matches [][]Capture, complete bool, err error) {
	tree, err := parseForQuery(q.lang, src)
	if err != nil {
		return nil, false, err
	}
	defer tree.Close()
	if records, err := flattenNode(tree.RootNode()); err != nil {
		return nil, false, err
	} else if depthOf(records) > maxQueriedDepth {
		return nil, false, ErrTooComplex
	}
	cursor := sitter.NewQueryCursor()
	defer cursor.Close()
	defer runtime.KeepAlive(q)
	raw := *(*unsafe.Pointer)(unsafe.Pointer(cursor)) // TestQueryCursorLayout holds that it comes first
	C.ts_query_cursor_set_match_limit(raw, maxOpenMatches)
	cursor.Exec(q.compiled, tree.RootNode())
	for deadline, count := time.Now().Add(q.timeLimit), 0; count < maxCaptures && time.Now().Before(deadline); {
		found, ok := cursor.NextMatch()
		if !ok {
			return matches, !bool(C.ts_query_cursor_did_exceed_match_limit(raw)), nil
		}
		match := make([]Capture, len(found.Captures))
		for i, c := range found.Captures {
			match[i] = Capture{q.captures[c.Index], c.Node.Type(), int(c.Node.StartByte()), int(c.Node.EndByte())}
		}
		if len(match) > 0 && !slices.ContainsFunc(q.predicates[found.PatternIndex], func(p predicate) bool { return !p.holds(match, src) }) {
			matches, count = append(matches, match), count+len(match)
		}
	}
	return matches, false, nil
}

func depthOf(records []record) (deepest int32) {
	depths := make([]int32, len(records))
	for i := 1; i < len(records); i++ {
		depths[i] = depths[records[i].parent] + 1
		deepest = max(deepest, depths[i])
	}
	return deepest
}
