package navigate

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/internal/code/index"
)

// SkeletonRequest asks for files without the bodies of their functions.
type SkeletonRequest struct {
	Paths      []string
	Docstrings *bool // keep the first 200 characters of each; the default is the setting of that name
	Numbers    bool
}

// Skeleton is the imports and declarations of some files.
type Skeleton struct {
	Answer
	Files []FileSkeleton `json:"files"`
}

// FileSkeleton is one file's, or the reason why it has none.
type FileSkeleton struct {
	Path         string `json:"path"`
	Language     string `json:"language"`
	IDPrefix     string `json:"id_prefix"` // with a qualified name after it, this is a stable id
	Source       string `json:"text"`
	OmittedLines int    `json:"omitted_lines"`
	Error        string `json:"error,omitempty"`
}

const (
	longestDoc    = 200
	longestHeader = 300
	shortValue    = 3 // a declaration of this many lines is shown whole
)

// Skeleton outlines files in their own syntax.
func (r *Repo) Skeleton(ctx context.Context, q SkeletonRequest) (*Skeleton, error) {
	if len(q.Paths) == 0 {
		return nil, errors.New("a file is needed")
	}
	return askWith(ctx, r.glance, func(v *view) (*Skeleton, error) {
		s, costs := &Skeleton{}, make([]int, len(q.Paths))
		docs := v.Config.Docstrings
		if q.Docstrings != nil {
			docs = *q.Docstrings
		}
		for i, name := range q.Paths {
			file := FileSkeleton{Path: name}
			f, err := v.file(name)
			if err == nil {
				file.Path, file.Language = f.Path, languageName(f)
				file.Source, err = skeletonOf(f, v.overview(f), docs, q.Numbers)
			}
			if err != nil {
				file.Error = err.Error()
			} else if file.IDPrefix = f.Language.Prefix + ":" + f.Path + "::"; len(f.Facts().ErrorLines) > 0 {
				s.note("%s has syntax that could not be read at line %d", f.Path, f.Facts().ErrorLines[0])
			}
			s.Files, costs[i] = append(s.Files, file), tokens(file.Source)
		}
		share := fairShare(costs, answerBudget)
		for i := range s.Files {
			s.Files[i].Source, s.Files[i].OmittedLines = shorten(s.Files[i].Source, share)
		}
		return s, nil
	})
}

// overview lists the symbols that a summary of a file shows. If a module is one wrapping function, they are those inside it.
func (v *view) overview(f *index.File) []graph.Symbol {
	all := slices.Collect(graph.Symbols(f))
	isWrapped := !slices.ContainsFunc(all, graph.Symbol.IsListed) && !v.Tests.IsTest(f.Path)
	return slices.DeleteFunc(all, func(s graph.Symbol) bool {
		if isWrapped {
			return isInFunction(s) || s.Facts().Traits.Has(facts.Assigned)
		}
		return !s.IsListed()
	})
}

// bones chooses the lines of a file that a skeleton shows. Its slices go by line number.
type bones struct {
	source []byte
	lines  []string
	shown  []bool
	before []string // text of our own, above and below a line
	after  []string
}

func skeletonOf(f *index.File, symbols []graph.Symbol, docs, numbers bool) (string, error) {
	if f.Language == nil {
		return "", notFoundf("%s is in no language that winnow reads; slice shows its lines", f.Path)
	}
	lines, err := sourceLines(f)
	if err != nil {
		return "", err
	}
	b := bones{lines: slices.Concat([]string{""}, lines), shown: make([]bool, len(lines)+2), before: make([]string, len(lines)+2), after: make([]string, len(lines)+2)}
	if b.source, err = f.Source(); err != nil {
		return "", err
	}
	for _, imported := range f.Facts().Imports {
		if imported.Within == facts.Top && f.Language.IsCode() {
			b.showImport(int(imported.Line))
		}
	}
	for _, s := range symbols {
		b.showSymbol(s, docs)
	}
	if f.Language.IsCode() {
		b.showTopLevel(f.Facts(), symbols)
	}
	var text strings.Builder
	for i, line := range b.lines {
		if !b.shown[i] {
			continue
		}
		if text.WriteString(b.before[i]); numbers {
			text.WriteString(numbered(i, clip(line, longestHeader)))
		} else {
			text.WriteString(clip(line, longestHeader) + "\n")
		}
		text.WriteString(b.after[i])
	}
	return text.String(), nil
}

func (b *bones) show(first, last int) {
	for line := max(first, 1); line <= min(last, len(b.lines)-1); line++ {
		b.shown[line] = true
	}
}

func unclosed(line string) int {
	return strings.Count(line, "(") + strings.Count(line, "{") - strings.Count(line, ")") - strings.Count(line, "}")
}

// showImport shows the whole bracketed statement that a line is part of.
func (b *bones) showImport(line int) {
	if line >= len(b.lines) || b.shown[line] {
		return
	}
	first, open := line, 0
	for above := line - 1; above > 0 && !b.shown[above] && open <= 0; above-- {
		open += unclosed(b.lines[above])
		if word, _, _ := strings.Cut(strings.TrimSpace(b.lines[above]), " "); open > 0 && slices.Contains([]string{"import", "from", "export", "use", "pub", "const"}, word) {
			first = above
		}
	}
	last := first
	for open = unclosed(b.lines[first]); (open > 0 || last < line) && last+1 < len(b.lines); open += unclosed(b.lines[last]) {
		if last++; last > line+200 { // the bracket was in a comment
			last = line
			break
		}
	}
	b.show(first, last)
	b.showCondition(first)
}

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }

// showCondition shows the if or try that indents a line of the top level.
func (b *bones) showCondition(line int) {
	indent := len(indentOf(b.lines[line]))
	for above := line - 1; above > 0 && indent > 0; above-- {
		if text := b.lines[above]; strings.TrimSpace(text) != "" && len(indentOf(text)) < indent {
			b.shown[above], indent = true, len(indentOf(text))
		} else if b.shown[above] && len(indentOf(text)) == indent {
			return
		}
	}
}

func (b *bones) showSymbol(s graph.Symbol, docs bool) {
	d := s.Facts()
	first, last := int(d.StartLine), min(int(d.EndLine), len(b.lines)-1)
	if first > last {
		return
	}
	header := min(int(d.Line), last)
	if d.Body != (facts.Span{}) && d.Body.Start >= d.Span.Start && int(d.Body.Start) < len(b.source) {
		text := string(b.source[d.Span.Start:d.Body.Start])
		if b.source[d.Body.Start] != '{' {
			text = strings.TrimSpace(text)
		}
		header = min(first+strings.Count(text, "\n"), last)
		for header > int(d.Line) && strings.HasPrefix(strings.TrimSpace(b.lines[header]), "#") {
			header--
		}
	} else if last-first < shortValue && s.File.Language.IsCode() || d.Kind.IsFunction() && d.Traits.Has(facts.Abstract) {
		header = last
	}
	if b.show(first, header); d.Traits.Has(facts.Conditional) {
		b.showCondition(first)
	}
	indent := indentOf(b.lines[first])
	if docs && d.Doc != (facts.Span{}) {
		doc := clip(strings.Join(strings.Fields(string(d.Doc.In(b.source))), " "), longestDoc) + "\n"
		if d.Doc.Start < d.Span.Start {
			b.before[first] = indent + doc
		} else {
			b.after[header] = indent + "    " + doc
		}
	}
	if header == last || !s.File.Language.IsCode() {
		return
	}
	if closer := strings.TrimSpace(b.lines[last]); strings.ContainsAny(b.lines[header], "{[(") && unclosed(b.lines[header]) > 0 && (strings.Trim(closer, "})];,") == "" || strings.HasPrefix(closer, "}")) || closer == "end" {
		b.show(last, last)
	}
	next := graph.Symbol{File: s.File, Index: s.Index + 1}
	if hasMembers := int(next.Index) < len(s.File.Facts().Symbols) && s.Contains(next); !hasMembers || d.Kind.IsFunction() {
		b.after[header] += indent + "    ...\n"
	}
}

// showTopLevel shows the package, and how each statement outside the symbols starts if it uses or exports a name.
func (b *bones) showTopLevel(file *facts.File, symbols []graph.Symbol) {
	busy := make([]bool, len(b.shown))
	mark := func(line int32, value bool) { busy[min(max(int(line), 0), len(busy)-1)] = value }
	for _, ref := range file.Refs {
		if ref.Within == facts.Top {
			mark(ref.Line, true)
		}
	}
	for _, export := range file.Exports {
		mark(export.Line, true)
	}
	for _, s := range symbols {
		for line := s.Facts().StartLine; line <= s.Facts().EndLine && s.Facts().Parent == facts.Top; line++ {
			mark(line, false)
		}
	}
	for _, s := range file.Symbols {
		if s.Parent == facts.Top { // it may stand in a group or a callback
			mark(s.StartLine, true)
		}
	}
	head, lastShown := 0, 0
	for line, text := range b.lines {
		if text != "" && indentOf(text) == "" && !strings.ContainsAny(text[:1], "#/*") {
			if strings.ContainsAny(text[:1], "})]") && head > 0 && b.shown[head] && unclosed(b.lines[head]) > 0 {
				b.shown[line] = true
			}
			head = line
		}
		if busy[line] || file.Package != "" && strings.HasPrefix(text, "package "+file.Package) {
			b.shown[head], lastShown = head > 0, max(lastShown, head)
			if !b.shown[line] && !strings.HasSuffix(b.after[lastShown], "...\n") {
				b.after[lastShown] += indentOf(text) + "...\n"
			}
		}
		if b.shown[line] {
			lastShown = line
		}
	}
}

// Text renders the result.
func (s *Skeleton) Text() string {
	p := s.newPage()
	for _, file := range s.Files {
		if file.Error != "" {
			p.line("%s: %s", file.Path, file.Error)
			continue
		}
		p.line("%s  (ids: %s<Qualified.name>)", file.Path, file.IDPrefix)
		p.block("", file.Source)
		p.omitted(file.OmittedLines, "line", "ask for this file alone, or slice it")
	}
	return p.String()
}
