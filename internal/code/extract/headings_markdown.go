package extract

import (
	"bytes"
	"cmp"
	"html"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/syntax"
	"github.com/patchwinnow/winnow/internal/sys/textio"
)

// goldmark's cost grows with the square of these.
const (
	maxMarkdownNesting = 200  // quote and list marks that start one line
	maxMarkdownMarks   = 2000 // brackets, backticks, link definitions and the like in one block
)

func readMarkdown(lang *Language, source []byte) (*facts.File, error) {
	h, marks := newHeadings(lang, source), &markdownMarks{}
	h.source = textio.WithLineFeeds(source)
	for line := range bytes.Lines(h.source) {
		lead := line[:len(line)-len(bytes.TrimLeft(line, " \t>-+*.)0123456789"))]
		if bytes.Count(lead, []byte(">"))+len(bytes.Fields(lead)) > maxMarkdownNesting {
			return nil, syntax.ErrTooComplex
		}
	}
	inline := parser.DefaultInlineParsers()
	for i := range inline {
		inline[i].Value = boundedInline{inline[i].Value.(parser.InlineParser), marks}
	}
	body := withoutFrontMatter(h.source)
	document := parser.NewParser(
		parser.WithBlockParsers(parser.DefaultBlockParsers()...), parser.WithInlineParsers(inline...),
		parser.WithParagraphTransformers(util.Prioritized(marks, 0)),
	).Parse(text.NewReader(body))
	h.file.Omitted = marks.crowded
	_ = ast.Walk(document, func(n ast.Node, entering bool) (ast.WalkStatus, error) { // it gives no error
		if entering {
			h.markdownNode(n)
		}
		return ast.WalkContinue, nil
	})
	return h.finishOutline()
}

func (h headings) markdownNode(n ast.Node) {
	switch n := n.(type) {
	case *ast.Heading:
		span := h.markdownSpan(n)
		if !bytes.HasPrefix(span.In(h.source), []byte("#")) {
			span = h.withNextLine(span) // its underline
		}
		h.addHeading(markdownTitle(n, h.source), n.Level, span)
	case *ast.FencedCodeBlock:
		language := clipped(string(n.Language(h.source)), maxKeySummary)
		span := h.markdownSpan(n)
		if closed := h.withNextLine(span); bytes.HasSuffix(closed.In(h.source), []byte("```")) || bytes.HasSuffix(closed.In(h.source), []byte("~~~")) {
			span = closed
		}
		h.addPart(facts.CodeBlock, cmp.Or(language, "code"), strings.TrimSuffix("code-"+language, "-"), 0, span)
	case *ast.Paragraph:
		if n.Lines().Len() > 1 && isTableRule(h.markdownLine(n, 1)) {
			h.addPart(facts.Table, previewOf(h.markdownLine(n, 0)), "table", 0, h.markdownSpan(n))
		} else if n.Parent().Kind() == ast.KindDocument {
			h.addParagraph(h.markdownSpan(n))
		}
	case *ast.Link:
		h.addLink("link", string(util.UnescapePunctuations(n.Destination)), n.Pos())
	case *ast.Image:
		h.addLink("image", string(util.UnescapePunctuations(n.Destination)), n.Pos())
	case *ast.AutoLink:
		h.addLink("link", string(n.URL(h.source)), n.Pos())
	}
}

func (h headings) markdownLine(n ast.Node, i int) []byte {
	line := n.Lines().At(i)
	return h.source[line.Start:line.Stop]
}

// markdownSpan reaches from a block's first mark to the end of its last line of content.
func (h headings) markdownSpan(n ast.Node) facts.Span {
	start := min(max(n.Pos(), 0), len(h.source))
	last := start
	if count := n.Lines().Len(); count > 0 {
		start, last = min(start, n.Lines().At(0).Start), n.Lines().At(count-1).Start
	}
	return between(start, lineEnd(h.source, last))
}

func (h headings) withNextLine(span facts.Span) facts.Span {
	return h.trimmed(between(int(span.Start), lineEnd(h.source, min(int(span.End)+1, len(h.source)))))
}

// isTableRule finds tables here because goldmark's extensions cost a millisecond at every start.
func isTableRule(line []byte) bool {
	return len(bytes.Trim(line, "|:- \t\r\n")) == 0 && bytes.ContainsRune(line, '|') && bytes.ContainsRune(line, '-')
}

// markdownTitle is a heading's text without its markup.
func markdownTitle(heading ast.Node, source []byte) string {
	var title strings.Builder
	_ = ast.Walk(heading, func(n ast.Node, entering bool) (ast.WalkStatus, error) { // it gives no error
		if n.Kind() == ast.KindImage {
			return ast.WalkSkipChildren, nil
		}
		if link, ok := n.(*ast.AutoLink); ok && entering {
			title.Write(link.Label(source))
		} else if part, ok := n.(*ast.Text); ok && entering {
			if part.IsRaw() {
				title.Write(part.Value(source))
			} else {
				title.WriteString(html.UnescapeString(string(util.UnescapePunctuations(part.Value(source)))))
			}
			if part.SoftLineBreak() {
				title.WriteByte(' ')
			}
		}
		return ast.WalkContinue, nil
	})
	return title.String()
}

// withoutFrontMatter blanks out settings at the top, whose closing line would make a heading of them.
func withoutFrontMatter(source []byte) []byte {
	fence := string(bytes.TrimSpace(source[:lineEnd(source, 0)]))
	if fence != "---" && fence != "+++" {
		return source
	}
	end := 0
	for line := range bytes.Lines(source) {
		closes := end > 0 && string(bytes.TrimSpace(line)) == fence
		if end += len(line); closes {
			source = bytes.Clone(source)
			blank(source[:end])
			break
		}
	}
	return source
}

// markdownMarks counts the inline marks of the block being parsed.
type markdownMarks struct {
	block   ast.Node
	count   int
	crowded int32 // blocks that had too many
}

// Transform reads the link definitions that start a paragraph, unless there may be too many.
func (m *markdownMarks) Transform(paragraph *ast.Paragraph, block text.Reader, context parser.Context) {
	if paragraph.Lines().Len() <= maxMarkdownMarks {
		parser.LinkReferenceParagraphTransformer.Transform(paragraph, block, context)
	} else {
		m.crowded++
	}
}

// boundedInline takes the marks of a block for plain text once there have been too many.
type boundedInline struct {
	parser.InlineParser
	marks *markdownMarks
}

func (b boundedInline) Parse(parent ast.Node, block text.Reader, context parser.Context) ast.Node {
	if b.marks.block != parent {
		b.marks.block, b.marks.count = parent, 0
	}
	if b.marks.count++; b.marks.count < maxMarkdownMarks {
		return b.InlineParser.Parse(parent, block, context)
	} else if b.marks.count == maxMarkdownMarks {
		b.marks.crowded++
	}
	return nil
}

func (b boundedInline) CloseBlock(parent ast.Node, block text.Reader, context parser.Context) {
	if closer, ok := b.InlineParser.(parser.CloseBlocker); ok {
		closer.CloseBlock(parent, block, context)
	}
}
