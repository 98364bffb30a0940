// Package extract turns a file's text into facts. A language is one row of a table and one reader.
package extract

import (
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/patchwinnow/winnow/internal/code/facts"
)

// Profile is the shape of a language's symbols.
type Profile string

// The profiles.
const (
	Symbols Profile = "symbols" // code, with signatures, docs, nesting and imports
	Defs    Profile = "defs"    // the same shape, with less filled in
	Schema  Profile = "schema"  // key paths and the types of their values
	Outline Profile = "outline" // a tree of headings
)

// Language is a kind of file that has facts.
type Language struct {
	Name    string
	Prefix  string // of its symbols' ids
	Files   string // extensions and whole file names, separated by spaces
	Family  string // languages that can use each other's names share one
	Group   string // core, systems, scripting, web, data, devops or docs
	Profile Profile
	Parser  string // what reads it
	// Scoped says that references are bound by scopes and imports, not only matched by name.
	Scoped bool
	// Limits says what is not read, for `winnow languages`.
	Limits string

	read    func(lang *Language, source []byte) (*facts.File, error)
	queries []string // a repository's own
}

// IsCode reports whether the language's symbols are declarations, rather than keys or headings.
func (l *Language) IsCode() bool { return l.Profile == Symbols || l.Profile == Defs }

// Read returns the facts of source, which is UTF-8 without a byte-order mark. Syntax errors
// are no error: the facts around them are kept.
func (l *Language) Read(source []byte) (*facts.File, error) {
	file, err := l.read(l, source)
	if err != nil {
		return nil, err
	}
	// Some readers parse the text with an ending added, which a symbol that is never closed takes in.
	for i := range file.Symbols {
		for _, span := range []*facts.Span{&file.Symbols[i].Span, &file.Symbols[i].Body, &file.Symbols[i].Doc} {
			span.Start, span.End = min(span.Start, int32(len(source))), min(span.End, int32(len(source)))
		}
	}
	return file, nil
}

// WithoutGrammar is a language of code whose reader finds nothing, for a SCIP index to fill in.
func WithoutGrammar(name string) *Language {
	return &Language{
		Name: name, Prefix: name, Family: name, Profile: Symbols, Parser: "scip",
		read: func(*Language, []byte) (*facts.File, error) { return &facts.File{Language: name}, nil },
	}
}

// Table finds the language of a path. It is safe for concurrent use.
type Table struct {
	languages []*Language
	byFile    map[string]*Language
}

// BuiltIn is the table without any of a repository's additions.
var BuiltIn = sync.OnceValue(func() *Table {
	return newTable(slices.Concat(pythonLanguages(), goLanguages(), scriptLanguages(), compiledLanguages(), otherLanguages()))
})

func newTable(languages []*Language) *Table {
	t := &Table{languages: languages, byFile: map[string]*Language{}}
	for _, lang := range languages {
		for file := range strings.FieldsSeq(lang.Files) {
			t.byFile[file] = lang
		}
	}
	return t
}

// Of returns the language of a slash-separated path, or nil when there is none.
func (t *Table) Of(file string) *Language {
	if lang := t.byFile[path.Base(file)]; lang != nil {
		return lang
	}
	base := path.Base(file)
	for at := range len(base) { // the longest extension first: .d.ts before .ts
		if base[at] == '.' && t.byFile[base[at:]] != nil {
			return t.byFile[base[at:]]
		}
	}
	if lang := t.byFile[strings.ToLower(path.Ext(base))]; lang != nil && !lang.IsCode() { // DATA.CSV; but .C is not .c
		return lang
	}
	return nil
}

// Named returns the language of that name, or nil.
func (t *Table) Named(name string) *Language {
	if i := slices.IndexFunc(t.languages, func(l *Language) bool { return l.Name == name }); i >= 0 {
		return t.languages[i]
	}
	return nil
}

// Languages lists the table's languages in a fixed order.
func (t *Table) Languages() []*Language { return slices.Clone(t.languages) }
