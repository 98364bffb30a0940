package extract

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/config"
	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/syntax"
)

// definable are the kinds that a query may give a symbol, as in @definition.function.
const definable = "function method class struct interface enum type constant variable property module macro"

// With returns the table with a repository's own extensions and queries, and a warning for each that cannot be used.
func (t *Table) With(custom map[string]config.Language) (*Table, []string) {
	if len(custom) == 0 {
		return t, nil
	}
	var warnings []string
	languages, claimed := t.Languages(), map[string]*Language{}
	for _, name := range slices.Sorted(maps.Keys(custom)) {
		warn := func(format string, args ...any) {
			warnings = append(warnings, "languages."+name+": "+fmt.Sprintf(format, args...))
		}
		at := slices.Index(languages, t.Named(name))
		if at < 0 {
			warn("no such language; `winnow languages` lists them")
			continue
		}
		lang := *languages[at]
		languages[at] = &lang
		for i, query := range custom[name].Queries {
			if err := lang.addQuery(query); err != nil {
				warn("query %d is not used: %v", i+1, err)
			}
		}
		for _, file := range custom[name].Files {
			if file == "" || file == "." || strings.ContainsAny(file, "*?/\\ \t\r\n") {
				warn("%q is neither an extension with its dot nor a whole file name", file)
			} else if other := claimed[file]; other != nil && other != &lang {
				warn("%s is given to %s already", file, other.Name)
			} else if claimed[file] = &lang; !isAmong(file, lang.Files) {
				lang.Files += " " + file
			}
		}
	}
	with := newTable(languages)
	maps.Copy(with.byFile, claimed)
	return with, warnings
}

// FilesOf lists the extensions and file names that lead to a language.
func (t *Table) FilesOf(lang *Language) []string {
	return slices.DeleteFunc(strings.Fields(lang.Files), func(file string) bool { return t.byFile[file] != lang })
}

// Key differs between languages that would give different facts for the same text.
func (l *Language) Key() string { return strings.Join(append([]string{l.Name}, l.queries...), "\x00") }

// Grammar returns what raw queries on the language's files run on, or nil.
func (l *Language) Grammar() *syntax.Language {
	first, _, _ := strings.Cut(l.Files, " ")
	if l.Family == "shell" {
		first = ".sh"
	}
	if grammar := syntax.LanguageOf(first); grammar.HasGrammar() {
		return grammar
	}
	return nil
}

// addQuery makes the language's reader add the symbols that a query captures.
func (l *Language) addQuery(text string) error {
	if !l.IsCode() {
		return errors.New("only languages of code take queries")
	}
	query, err := syntax.NewQuery(l.Grammar(), text)
	if err != nil {
		return err
	}
	defines := false
	for _, capture := range query.Captures() {
		if kind, ok := strings.CutPrefix(capture, "definition."); ok && !isAmong(kind, definable) {
			return fmt.Errorf("the kind in @%s must be one of: %s", capture, definable)
		} else if ok {
			defines = true
		}
	}
	if !defines || !slices.Contains(query.Captures(), "name") {
		return errors.New("it must capture a @name and a @definition.KIND")
	}
	read := l.read
	l.queries = append(slices.Clip(l.queries), text)
	l.read = func(lang *Language, source []byte) (*facts.File, error) {
		file, err := read(lang, source)
		if err != nil {
			return nil, err
		}
		matches, complete, err := query.Matches(source)
		if err != nil || !complete {
			file.Omitted++ // at least; the language's own symbols still hold
		}
		r := newTextReader(lang, source)
		r.file = file
		r.mergeSymbols(r.capturedSymbols(matches))
		return file, nil
	}
	return nil
}

// capturedSymbols leaves out those that the file has already. Until one is placed, its Line is the offset of its name.
func (r *reader) capturedSymbols(matches [][]syntax.Capture) (symbols []facts.Symbol) {
	type place struct {
		name string
		line int32
	}
	known := map[place]bool{}
	for _, s := range r.file.Symbols {
		known[place{s.Name, s.Line}] = true
	}
	for _, match := range matches {
		s := facts.Symbol{Traits: facts.Exported}
		for _, c := range match {
			span := r.trimmed(between(c.Start, c.End))
			if kind, ok := strings.CutPrefix(c.Name, "definition."); ok {
				s.Kind, s.Span = facts.Kind(kind), span
				s.Signature = oneLine(r.source[span.Start:lineEnd(r.source[:min(span.End, span.Start+2*maxSignature)], int(span.Start))], maxSignature)
			} else if c.Name == "name" {
				s.Name, s.Line = strings.Trim(oneLine(span.In(r.source), maxKeyName), "\"'`:"), span.Start
			} else if c.Name == "doc" {
				s.Doc = facts.Span{Start: cmp.Or(s.Doc.Start, span.Start), End: span.End}
			}
		}
		if at := (place{s.Name, r.lines.at(s.Line)}); s.Name != "" && s.Kind != "" && !known[at] {
			known[at], symbols = true, append(symbols, s)
		}
	}
	slices.SortStableFunc(symbols, func(a, b facts.Symbol) int { return cmp.Or(int(a.Span.Start-b.Span.Start), int(b.Span.End-a.Span.End)) })
	return symbols
}

// mergeSymbols puts further symbols among the file's, in source order. Those that it had keep their parents and ids.
func (r *reader) mergeSymbols(added []facts.Symbol) {
	own, moved := r.file.Symbols, make([]int32, len(r.file.Symbols))
	r.file.Symbols = make([]facts.Symbol, 0, len(own)+len(added))
	var open []int32
	addBefore := func(offset int32) {
		for ; len(added) > 0 && added[0].Span.Start < offset; added = added[1:] {
			for len(open) > 0 && r.symbol(open[len(open)-1]).Span.End < added[0].Span.End {
				open = open[:len(open)-1]
			}
			if r.within = facts.Top; len(open) > 0 {
				r.within = open[len(open)-1]
			}
			open = append(open, r.place(added[0], added[0].Line))
		}
	}
	for i, s := range own {
		addBefore(s.Span.Start)
		moved[i] = int32(len(r.file.Symbols))
		r.file.Symbols, open = append(r.file.Symbols, s), append(open, moved[i])
	}
	addBefore(int32(len(r.source)) + 1)
	renumberSymbols(r.file, moved)
}

// renumberSymbols rewrites every mention of a symbol that has moved.
func renumberSymbols(file *facts.File, moved []int32) {
	move := func(index *int32, values ...*facts.Value) {
		if index != nil && *index != facts.Top {
			*index = moved[*index]
		}
		for _, v := range values {
			if (v.Form == facts.OfSymbol || v.Form == facts.SelfIn || v.Form == facts.ClassIn || v.Form == facts.SuperIn) && v.Index != facts.Top {
				v.Index = moved[v.Index]
			}
		}
	}
	for _, at := range moved {
		move(&file.Symbols[at].Parent, &file.Symbols[at].Type, &file.Symbols[at].Owner)
	}
	for i := range file.Refs {
		move(&file.Refs[i].Within, &file.Refs[i].From)
	}
	for i := range file.Imports {
		move(&file.Imports[i].Within)
	}
	for i := range file.Exports {
		move(nil, &file.Exports[i].Value)
	}
}
