package syntax

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	sitter "github.com/smacker/go-tree-sitter"
)

// MaxSize is the size in bytes of the largest file that is parsed.
const MaxSize = 8 << 20

// timeLimit stops error recovery that has run away, as some grammars' does on a hundred bytes. Real code needs a tenth of it at most.
func timeLimit(src []byte) time.Duration {
	return min(3*time.Second+time.Duration(len(src))*5*time.Microsecond, 20*time.Second)
}

// The reasons why a file is not parsed.
var (
	ErrNoGrammar  = errors.New("no grammar for this kind of file")
	ErrBinary     = errors.New("file is binary")
	ErrTooLarge   = fmt.Errorf("file is larger than the %d MiB that can be parsed", MaxSize>>20)
	ErrTooComplex = errors.New("file nests more deeply than its grammar can bear")
	ErrTimeout    = errors.New("parsing took too long")
)

// A grammar is a loaded tree-sitter language.
type grammar struct {
	name    string
	kinds   []string // by symbol
	fields  []string // by field id; 0 is no field
	parsers sync.Pool
}

func newGrammar(lang *sitter.Language) *grammar {
	g := &grammar{kinds: make([]string, lang.SymbolCount()), fields: make([]string, fieldCount(lang)+1)}
	for symbol := range g.kinds {
		g.kinds[symbol] = lang.SymbolName(sitter.Symbol(symbol))
	}
	for id := 1; id < len(g.fields); id++ {
		g.fields[id] = lang.FieldName(id)
	}
	g.parsers.New = func() any {
		parser := sitter.NewParser()
		parser.SetLanguage(lang)
		return parser
	}
	return g
}

// Parse returns the tree of src, which the caller must not change afterwards.
// Syntax errors are nodes of the tree. JSON has no tree: it gives ErrNoGrammar, as a nil language does.
func Parse(lang *Language, src []byte) (*Tree, error) {
	if text := findKept(src); text != nil {
		return text.parse(lang)
	}
	return parseWithin(timeLimit(src), lang, src)
}

func parseWithin(limit time.Duration, lang *Language, src []byte) (*Tree, error) {
	tree, err := parseRaw(limit, lang, src)
	if err != nil {
		return nil, err
	}
	defer tree.Close()
	records, err := flatten(tree.RootNode())
	if err != nil {
		return nil, err
	}
	return &Tree{grammar: lang.grammar(), src: src, records: records}, nil
}

// parseRaw returns tree-sitter's own tree, which the caller must close.
func parseRaw(limit time.Duration, lang *Language, src []byte) (*sitter.Tree, error) {
	if !lang.HasGrammar() {
		return nil, ErrNoGrammar
	}
	if err := checkParsable(src); err != nil {
		return nil, err
	}
	if lang.overflows != nil && lang.overflows(src) {
		return nil, ErrTooComplex
	}
	g := lang.grammar()
	parser := g.parsers.Get().(*sitter.Parser)
	defer g.parsers.Put(parser)
	parser.SetOperationLimit(int(limit.Microseconds()))

	// A context that can be cancelled may poison the parser after the call has returned.
	tree, err := parser.ParseCtx(context.Background(), nil, src)
	if err != nil {
		parser.Reset() // or its next call would resume this parse
		if errors.Is(err, sitter.ErrOperationLimit) {
			return nil, ErrTimeout
		}
		return nil, fmt.Errorf("parsing %s: %w", lang.Name, err)
	}
	return tree, nil
}

func checkParsable(src []byte) error {
	switch {
	case len(src) > MaxSize:
		return ErrTooLarge
	case bytes.IndexByte(src, 0) >= 0:
		return ErrBinary
	}
	return nil
}
