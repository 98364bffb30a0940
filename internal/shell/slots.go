package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

var (
	inDoubleQuotes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`")
	inDocument     = strings.NewReplacer(`\`, `\\`, "$", `\$`, "`", "\\`") // or between backquotes
)

// QuoteAt returns the source that stands for words in the place of mark, a plain word that script holds once.
// It reports false if the mark is in a comment.
func QuoteAt(script, mark string, words []string) (string, bool) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return Join(words), true // the shell will name the fault
	}
	at, text, w := strings.Index(script, mark), strings.Join(words, " "), walker{src: script}
	holds := func(n syntax.Node) bool { return start(n) <= at && at < end(n) }
	var escape func(string) string // for the innermost quotes; nil if bare
	found, backquotes := false, 0
	syntax.Walk(file, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.CallExpr:
			args := w.texts(n.Args)
			sh := slices.IndexFunc(args, func(arg string) bool { return IsShell(path.Base(arg)) })
			if i := slices.IndexFunc(n.Args, func(word *syntax.Word) bool { return holds(word) }); sh >= 0 && i > sh &&
				i == sh+inlineScript(args[sh:]) && w.source(n.Args[i]) != mark {
				inner, _ := w.unquote(n.Args[i])
				text, _ = QuoteAt(inner, mark, words)
				words = []string{text}
			}
		case *syntax.Redirect:
			if n.Hdoc != nil && holds(n.Hdoc) {
				if escape = inDocument.Replace; strings.ContainsAny(w.source(n.Word), `'"\`) {
					escape = strings.Clone
				}
			}
		case *syntax.CmdSubst:
			if holds(n) {
				if escape = nil; n.Backquotes {
					backquotes++
				}
			}
		case *syntax.DblQuoted:
			if holds(n) {
				escape = inDoubleQuotes.Replace
			}
		case *syntax.SglQuoted:
			if holds(n) {
				found, escape = true, strings.NewReplacer("'", `'\''`).Replace
			}
		case *syntax.Lit:
			found = found || strings.Contains(n.Value, mark)
		}
		return !found
	})
	source := Join(words)
	if escape != nil {
		source = escape(text)
	}
	for range backquotes {
		source = inDocument.Replace(source)
	}
	return source, found
}
