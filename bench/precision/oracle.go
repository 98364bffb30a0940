package main

import (
	"bufio"
	"context"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/scip-code/scip/bindings/go/scip"
)

// An oracle is what a SCIP file says. It shares no code with the product's reader, which it is there to check.
type oracle struct {
	files    map[string]bool
	uses     []use
	symbols  map[string]*symbol
	packages map[string]bool // those that the index declares something in
}

type symbol struct {
	id, name, pkg string
	nature        nature
	declared      []place
}

type nature int

const (
	topLevel nature = iota
	member
	local // also a parameter, a type parameter, and the key of a literal that has no declared type
	module
)

type place struct {
	path string
	line int32 // from 1
}

func (p place) String() string { return fmt.Sprintf("%s:%d", p.path, p.line) }

// A use is a name that refers to one symbol or, as a member of a union does, to several.
type use struct {
	place
	column int32 // in bytes from 0
	name   string
	means  []*symbol
	// declares says that the name is also a declaration, as in `const {a} = b`, or in `{a}` where no type is expected.
	declares bool
}

// isWanted reports whether references to s count towards recall.
func (s *symbol) isWanted() bool { return len(s.declared) > 0 && s.nature <= member }

// isKnown is false for the names that an indexer makes up when it cannot resolve one.
func (o *oracle) isKnown(s *symbol) bool {
	return len(s.declared) > 0 || s.pkg != "" && !o.packages[s.pkg]
}

func readOracle(ctx context.Context, name string, tree fs.FS) (*oracle, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	o := &oracle{files: map[string]bool{}, symbols: map[string]*symbol{}, packages: map[string]bool{}}
	visitor := scip.IndexVisitor{VisitDocument: func(_ context.Context, d *scip.Document) error {
		if !fs.ValidPath(d.RelativePath) || o.files[d.RelativePath] { // scip-go also lists files of the build cache
			return nil
		}
		source, err := fs.ReadFile(tree, d.RelativePath)
		if err != nil {
			return err
		}
		return o.add(d, strings.Split(string(source), "\n"))
	}}
	if err := visitor.ParseStreaming(ctx, bufio.NewReader(file)); err != nil {
		return nil, fmt.Errorf("reading %s: %w", name, err)
	}
	return o, nil
}

// scip-python marks only the first of a name's overloads or redeclarations as a definition.
var endsInDef = regexp.MustCompile(`^\s*(class|(async\s+)?def)\s+$`)

func (o *oracle) add(d *scip.Document, lines []string) error {
	o.files[d.RelativePath] = true
	numbers, declares := map[scip.Position]int{}, map[scip.Position]bool{}
	for _, occurrence := range d.Occurrences {
		r, ok := occurrence.SourceRange()
		if !ok || !r.IsSingleLine() || occurrence.Symbol == "" {
			continue
		}
		at := place{d.RelativePath, r.Start.Line + 1}
		if int(at.line) > len(lines) {
			return fmt.Errorf("%s is past the end of the file: the index was made from other content", at)
		}
		s, line := o.symbol(d.RelativePath, occurrence.Symbol), lines[r.Start.Line]
		start, end := byteColumn(line, r.Start.Character, d.PositionEncoding), byteColumn(line, r.End.Character, d.PositionEncoding)
		if scip.SymbolRole_Definition.Matches(occurrence) || endsInDef.MatchString(line[:start]) {
			s.declared, o.packages[s.pkg], declares[r.Start] = append(s.declared, at), true, true
			continue
		}
		if _, seen := numbers[r.Start]; !seen {
			name, _, _ := strings.Cut(line[start:end], " ")             // scip-python covers all of `a as b`
			if unquoted := strings.Trim(name, `"'`); unquoted != name { // as in T["name"]
				name, start = unquoted, start+1
			}
			numbers[r.Start], o.uses = len(o.uses), append(o.uses, use{place: at, column: int32(start), name: name})
		}
		u := &o.uses[numbers[r.Start]]
		u.means = append(u.means, s)
		if class, ok := strings.CutSuffix(s.id, "`<constructor>`()."); ok && u.name != "super" { // `new C()` names the class too
			u.means = append(u.means, o.symbol(d.RelativePath, class))
		}
	}
	for at, number := range numbers {
		o.uses[number].declares = declares[at]
	}
	return nil
}

// byteColumn takes an unstated encoding for UTF-16, which is what scip-typescript and scip-python then write.
func byteColumn(line string, column int32, encoding scip.PositionEncoding) int {
	if encoding == scip.PositionEncoding_UTF8CodeUnitOffsetFromLineStart {
		return min(int(column), len(line))
	}
	for at, r := range line {
		if column <= 0 {
			return at
		}
		if column--; encoding != scip.PositionEncoding_UTF32CodeUnitOffsetFromLineStart {
			column -= int32(utf16.RuneLen(r) - 1)
		}
	}
	return len(line)
}

func (o *oracle) symbol(path, id string) *symbol {
	key := id
	if scip.IsLocalSymbol(id) {
		key = path + " " + id
	}
	if s := o.symbols[key]; s != nil {
		return s
	}
	s := &symbol{id: id, nature: local}
	if parsed, err := scip.ParseSymbol(id); err == nil && parsed.Package != nil && len(parsed.Descriptors) > 0 {
		s.pkg, s.name, s.nature = parsed.Package.ID(), parsed.Descriptors[len(parsed.Descriptors)-1].Name, natureOf(parsed.Descriptors)
	}
	o.symbols[key] = s
	return s
}

func natureOf(descriptors []*scip.Descriptor) nature {
	last := descriptors[len(descriptors)-1]
	switch {
	case last.Suffix == scip.Descriptor_Namespace, last.Suffix == scip.Descriptor_Meta && last.Name == "__init__":
		return module
	case last.Suffix != scip.Descriptor_Type && last.Suffix != scip.Descriptor_Term && last.Suffix != scip.Descriptor_Method &&
		last.Suffix != scip.Descriptor_Macro:
		return local
	case slices.ContainsFunc(descriptors[:len(descriptors)-1], func(d *scip.Descriptor) bool { return d.Suffix != scip.Descriptor_Namespace }):
		return member
	}
	return topLevel
}
