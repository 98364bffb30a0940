package extract

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/patchwinnow/winnow/internal/code/facts"
)

// maxHTMLDepth bounds the open elements that are remembered.
const maxHTMLDepth = 256

type htmlReader struct {
	headings
	open []htmlElement

	heading htmlElement // the one whose text is being read, if its tag is not ""
	title   []byte
}

type htmlElement struct {
	tag    string
	start  int
	symbol int32 // Top if it is none
}

func readHTML(lang *Language, source []byte) (*facts.File, error) {
	h := &htmlReader{headings: newHeadings(lang, source)}
	tokens := html.NewTokenizer(bytes.NewReader(source))
	for start, kind := 0, tokens.Next(); kind != html.ErrorToken; kind = tokens.Next() {
		span := between(start, start+len(tokens.Raw()))
		switch start = int(span.End); kind {
		case html.StartTagToken, html.SelfClosingTagToken:
			h.startTag(tokens.Token(), span)
		case html.EndTagToken:
			h.endTag(tokens.Token().Data, span)
		case html.CommentToken:
			h.comments = append(h.comments, span)
		case html.TextToken:
			if h.heading.tag != "" && len(h.title) < maxQualified {
				h.title = append(h.title, tokens.Text()...)
			}
		}
	}
	return h.finishOutline()
}

func (h *htmlReader) startTag(token html.Token, span facts.Span) {
	tag, attributes := token.Data, map[string]string{}
	for _, attribute := range token.Attr {
		attributes[attribute.Key] = attribute.Val
	}
	switch tag {
	case "a", "link":
		h.addLink("link", attributes["href"], int(span.Start))
	case "script":
		h.addLink("script", attributes["src"], int(span.Start))
	case "img":
		h.addLink("image", attributes["src"], int(span.Start))
	case "p", "li", "dt", "dd", "tr", "td", "th", "option": // whose end tags may be left out
		if len(h.open) > 0 && h.open[len(h.open)-1].tag == tag {
			h.endTag(tag, facts.Span{Start: span.Start, End: span.Start})
		}
	}
	element := htmlElement{tag, int(span.Start), facts.Top}
	if isHTMLHeading(tag) {
		h.heading, h.title = element, nil
		return
	}
	id := clipped(attributes["id"], maxKeyName)
	if kind := htmlKind(tag, id); kind != "" && h.heading.tag == "" {
		if len(h.open) == maxHTMLDepth {
			h.file.Omitted++
			return
		}
		element.symbol = h.addPart(kind, strings.TrimSuffix(tag+"#"+id, "#"), cmp.Or(id, tag), 0, span)
	}
	if token.Type == html.StartTagToken && !isVoidHTML(tag) && len(h.open) < maxHTMLDepth {
		if h.open = append(h.open, element); element.symbol != facts.Top {
			h.within = element.symbol
		}
	}
}

func (h *htmlReader) endTag(tag string, span facts.Span) {
	if isHTMLHeading(tag) && h.heading.tag != "" {
		h.addHeading(strings.Join(strings.Fields(string(h.title)), " "), int(h.heading.tag[1]-'0'), between(h.heading.start, int(span.End)))
		h.heading.tag = ""
		return
	}
	for depth, element := range slices.Backward(h.open) {
		if element.tag != tag {
			continue
		}
		// Whatever began inside the element ends with it.
		for h.within != facts.Top && int(h.symbol(h.within).Span.Start) >= element.start {
			if h.within == element.symbol {
				h.endOpen(span.End)
			} else {
				h.endOpen(span.Start)
			}
		}
		if h.open = h.open[:depth]; tag == "p" {
			h.addParagraph(h.trimmed(between(element.start, int(span.End))))
		}
		return
	}
}

func isHTMLHeading(tag string) bool {
	return len(tag) == 2 && tag[0] == 'h' && '1' <= tag[1] && tag[1] <= '6'
}

func isVoidHTML(tag string) bool {
	return isAmong(tag, "area base br col embed hr img input link meta source track wbr")
}

// htmlKind is "" for an element that has no place in an outline.
func htmlKind(tag, id string) facts.Kind {
	switch {
	case isAmong(tag, "header nav main section article aside footer form dialog search"):
		return facts.Landmark
	case tag == "table":
		return facts.Table
	case tag == "pre":
		return facts.CodeBlock
	case id != "":
		return facts.Element
	}
	return ""
}

// isAmong reports whether word is among some that are separated by spaces.
func isAmong(word, words string) bool {
	for candidate := range strings.SplitSeq(words, " ") {
		if candidate == word {
			return true
		}
	}
	return false
}
