package syntax

import (
	"bytes"
	"slices"
	"strings"
)

// A pythonFeature is syntax that came after Python 3.8.
type pythonFeature struct {
	sample string // a Python has the feature if it compiles this
	// lower returns what to write instead of a node or a part of it, or nothing if the node does not use the feature.
	lower func(n Node) []edit
}

type edit struct {
	span
	text string
}

func replaced(n Node, text string) edit { return edit{span{n.Start(), n.End()}, text} }

var pythonFeatures = []pythonFeature{
	{"match a:\n case 1: pass\n", lowerMatch},
	{"try: pass\nexcept* A: pass\n", lowerExceptStar},
	{"a[b := 1]\n", lowerAssignedIndex},
	{"a[*b]\n", lowerStarredIndex},
	{"type A = int\n", lowerTypeParameters},
	{`f"{a["b"]}"` + "\n", func(n Node) []edit { return lowerString(n, "fF") }},
	{"type A[T = int] = T\n", lowerTypeParameters},
	{"t''\n", func(n Node) []edit { return lowerString(n, "tT") }},
	{"try: pass\nexcept A, B: pass\n", lowerExceptList},
}

// ForOlderPython rewrites the syntax that a Python is too old for, so that it can judge the rest of src.
// compiles asks that Python. The result has the same lines, but not the same meaning.
func ForOlderPython(src []byte, compiles func(sample string) bool) []byte {
	tree, err := ParseCurrent(LanguageOf("a.py"), src)
	if err != nil {
		return src
	}
	var edits []edit
	for _, feature := range pythonFeatures {
		var uses []edit
		for n := range tree.Root().Preorder() {
			if !n.HasError() || n.Kind() == "match_statement" {
				uses = append(uses, feature.lower(n)...)
			}
		}
		if len(uses) > 0 && !compiles(feature.sample) {
			edits = append(edits, uses...)
		}
	}
	slices.SortStableFunc(edits, func(a, b edit) int { return a.start - b.start })
	var text []byte
	done := 0
	for _, e := range edits {
		if e.start >= done { // else it is inside the one before
			breaks := strings.Repeat("\\\n", bytes.Count(src[e.start:e.end], []byte("\n")))
			text, done = append(append(text, src[done:e.start]...), e.text+breaks...), e.end
		}
	}
	return append(text, src[done:]...)
}

func lowerMatch(n Node) []edit {
	if n.Kind() == "match_statement" || n.Kind() == "case_clause" {
		for part := range n.Children() {
			if part.HasError() {
				break
			} else if part.Kind() == ":" {
				return []edit{{span{n.Start(), part.Start()}, "if 1"}}
			}
		}
	}
	return nil
}

func lowerAssignedIndex(n Node) []edit {
	if n.Kind() == ":=" && n.Parent().Parent().Kind() == "subscript" {
		return []edit{replaced(n, ",")}
	}
	return nil
}

// lowerExceptStar goes by the text, since the star may have been respelled.
func lowerExceptStar(n Node) []edit {
	if !isExceptClause(n) {
		return nil
	}
	if before, _, ok := bytes.Cut(n.Text(), []byte("*")); ok && string(bytes.TrimSpace(before)) == "except" {
		return []edit{{span{n.Start(), n.Start() + len(before) + 1}, "except "}}
	}
	return nil
}

func isExceptClause(n Node) bool {
	return n.Kind() == "except_clause" || n.Kind() == "except_group_clause"
}

// lowerStarredIndex drops the star of `a[*b]` and of the annotation in `*args: *Ts`.
func lowerStarredIndex(n Node) []edit {
	if n.Kind() != "*" {
		return nil
	}
	starred := n.Parent()
	holder := starred.Parent()
	for holder.FirstChild().Start() == n.Start() && holder.Exists() && holder.Kind() != "type" && holder.Parent().Exists() {
		holder = holder.Parent() // the grammar reads `*a[b]` as `(*a)[b]`
	}
	if starred.Kind() == "splat_type" || starred.Kind() == "list_splat" && (holder.Kind() == "subscript" || holder.Kind() == "type") {
		return []edit{replaced(n, " ")}
	}
	return nil
}

func lowerTypeParameters(n Node) []edit {
	if n.Field() == "type_parameters" {
		return []edit{replaced(n, "")}
	} else if n.Kind() == "type_alias_statement" {
		return []edit{{span{n.Start(), n.FirstChild().NextSibling().End()}, "_"}}
	}
	return nil
}

// lowerString empties a string with one of these prefixes, if the grammar has read fields in it.
func lowerString(n Node, prefixes string) []edit {
	if n.Kind() != "string" || !bytes.ContainsAny(n.FirstChild().Text(), prefixes) {
		return nil
	}
	for part := range n.Children() {
		if part.Kind() == "interpolation" {
			return []edit{replaced(n, `f"" `)}
		}
	}
	start := n.FirstChild()
	return []edit{replaced(start, strings.NewReplacer("t", "f", "T", "f").Replace(string(start.Text())))}
}

// lowerExceptList joins the types of `except A, B:`. With `as`, every Python wants parentheses.
func lowerExceptList(n Node) (edits []edit) {
	if !isExceptClause(n) {
		return nil
	}
	for part := range n.Children() {
		if part.Kind() == "as" || part.Kind() == "as_pattern" {
			return nil
		}
		if part.Kind() == "," {
			edits = append(edits, replaced(part, "|"))
		} else if part.Kind() == "binary_operator" { // a list that was respelled
			for operator := range part.Preorder() {
				if operator.Kind() == "|" {
					edits = append(edits, replaced(operator, "|"))
				}
			}
		}
	}
	return edits
}
