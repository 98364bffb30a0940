package syntax

import (
	"bytes"
	"context"
	"errors"
	"fmt"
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
	name   string
	kinds  []string // by symbol
	fields []string // by field id; 0 is no field
	loaded *sitter.Language
}

func newGrammar(lang *sitter.Language) *grammar {
	g := &grammar{loaded: lang, kinds: make([]string, lang.SymbolCount()), fields: make([]string, fieldCount(lang)+1)}
	for symbol := range g.kinds {
		g.kinds[symbol] = lang.SymbolName(sitter.Symbol(symbol))
	}
	for id := 1; id < len(g.fields); id++ {
		g.fields[id] = lang.FieldName(id)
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
	if err := lang.checkBearable(src); err != nil {
		return nil, err
	}
	defer lang.holdScanner()()
	records, err := parseFlat(limit, lang.grammar().loaded, src)
	if err != nil {
		return nil, err
	}
	return &Tree{grammar: lang.grammar(), src: src, records: records}, nil
}

// parseForQuery returns the binding's own tree, which the caller must close.
func parseForQuery(lang *Language, src []byte) (*sitter.Tree, error) {
	if err := lang.checkBearable(src); err != nil {
		return nil, err
	}
	defer lang.holdScanner()()
	parser := sitter.NewParser()
	defer parser.Close()
	parser.SetLanguage(lang.grammar().loaded)
	parser.SetOperationLimit(int(timeLimit(src).Microseconds()))
	tree, err := parser.ParseCtx(context.Background(), nil, src)
	if errors.Is(err, sitter.ErrOperationLimit) {
		return nil, ErrTimeout
	} else if err != nil {
		return nil, fmt.Errorf("parsing %s: %w", lang.Name, err)
	}
	return tree, nil
}

func (l *Language) checkBearable(src []byte) error {
	if !l.HasGrammar() {
		return ErrNoGrammar
	}
	if err := checkParsable(src); err != nil {
		return err
	}
	if l.overflows != nil && l.overflows(src) {
		return ErrTooComplex
	}
	return nil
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
