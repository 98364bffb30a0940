package extract

import (
	"cmp"
	"strconv"
	"strings"
	"unicode"

	"github.com/patchwinnow/winnow/internal/code/facts"
)

// headings builds the outline of a document.
type headings struct {
	*reader
	slugs map[string]int // how often each was taken again
}

func newHeadings(lang *Language, source []byte) headings {
	return headings{newTextReader(lang, source), map[string]int{}}
}

// slug is the anchor that GitHub gives a heading.
func (h headings) slug(title string) string {
	base := strings.Map(func(char rune) rune {
		switch {
		case char == ' ':
			return '-'
		case char == '-' || unicode.In(char, unicode.L, unicode.M, unicode.Nd, unicode.Nl, unicode.Pc):
			return unicode.ToLower(char)
		}
		return -1
	}, title)
	base = cmp.Or(base, "section")
	slug := base
	for _, taken := h.slugs[slug]; taken; _, taken = h.slugs[slug] {
		h.slugs[base]++
		slug = base + "-" + strconv.Itoa(h.slugs[base])
	}
	h.slugs[slug] = 0
	return slug
}

// addPart records a part of the document inside the open section.
func (h headings) addPart(kind facts.Kind, title, slug string, level int, span facts.Span) int32 {
	title = cmp.Or(clipped(strings.Join(strings.Fields(title), " "), maxKeyName), slug)
	if level == 0 {
		if level = 1; h.within != facts.Top {
			level += int(h.symbol(h.within).Shape.Level)
		}
	}
	return h.place(facts.Symbol{Name: title, Qualified: slug, Kind: kind, Span: span, Signature: title, Shape: &facts.Shape{Level: int32(level)}}, span.Start)
}

// addHeading starts a section, which ends those of the same or a lower rank.
func (h headings) addHeading(title string, level int, span facts.Span) {
	for h.within != facts.Top && h.symbol(h.within).Kind == facts.Heading && int(h.symbol(h.within).Shape.Level) >= level {
		h.endOpen(span.Start)
	}
	h.within = h.addPart(facts.Heading, title, h.slug(clipped(title, maxQualified)), level, span)
}

// endOpen ends the symbol being read, which was placed with its header alone, before an offset.
func (r *reader) endOpen(end int32) {
	s := r.symbol(r.within)
	if end > s.Span.End {
		s.Body = r.trimmed(facts.Span{Start: s.Span.End, End: end})
		if s.Body.End == s.Body.Start {
			s.Body = facts.Span{}
		}
		s.Span.End = max(s.Span.End, s.Body.End)
	}
	s.EndLine, r.within = r.lines.at(max(s.Span.End-1, s.Span.Start)), s.Parent
}

// addParagraph makes the first paragraph of a section its doc.
func (h headings) addParagraph(span facts.Span) {
	doc := &h.file.Doc
	if h.within != facts.Top {
		doc = &h.symbol(h.within).Doc
	}
	if *doc == (facts.Span{}) {
		*doc = span
	}
}

func (h headings) addLink(form, target string, offset int) {
	if target = strings.TrimSpace(target); target != "" && !strings.HasPrefix(target, "data:") {
		h.addModule(form, target, int32(offset))
	}
}

func (h headings) finishOutline() (*facts.File, error) {
	for h.within != facts.Top {
		h.endOpen(int32(len(h.source)))
	}
	return h.finish()
}

// addModule records the import of a whole file or module.
func (r *reader) addModule(form, module string, offset int32) facts.Value {
	r.file.Imports = append(r.file.Imports, facts.Import{Module: clipped(module, maxQualified), Form: form, Line: r.lines.at(offset), Within: r.within})
	return facts.Value{Form: facts.OfImport, Index: int32(len(r.file.Imports) - 1)}
}
