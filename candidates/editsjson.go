package candidates

import (
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

var quotedJSON = lazy.Regexp("(?m)^```(?:json)?[ \t\r]*\n\\s*(\\{)|^(\\{)\\s*\"edits\"")

// jsonDocument finds where edits.json starts: at the top of the text, inside a fence, or below prose.
func jsonDocument(text string) (string, bool) {
	if text = strings.TrimSpace(text); strings.HasPrefix(text, "{") {
		return text, true
	}
	if at := quotedJSON().FindStringSubmatchIndex(text); at != nil && strings.Contains(text, `"edits"`) {
		return text[max(at[2], at[4]):], true
	}
	return "", false
}

func (c *Candidate) parseEditsJSON(text string) {
	var document struct {
		Edits *[]struct {
			Index                 json.Number
			Path, Search, Replace *string
		}
		Errors []struct {
			Index        int
			Path, Reason string
		}
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	err := decoder.Decode(&document)
	switch {
	case !utf8.ValidString(text):
		c.problem(0, "", Unreadable, "edits.json is not UTF-8")
	case errors.Is(err, io.ErrUnexpectedEOF):
		c.problem(0, "", Truncated, "the JSON ends before it is closed")
	case err != nil:
		c.problem(0, "", Malformed, "not valid edits.json: %v", err)
	case document.Edits == nil:
		c.problem(0, "", Malformed, `the JSON has no "edits" list`)
	case strings.Contains(text[decoder.InputOffset():], `"edits"`):
		c.problem(0, "", Malformed, "the candidate holds more than one edits.json document")
	}
	if len(c.Problems) > 0 {
		return
	}
	// Applying the blocks that did parse would be applying half a patch.
	for _, e := range document.Errors {
		c.problem(e.Index, e.Path, Malformed, "edits.json lists this block as unparsed: %s", e.Reason)
	}
	for _, e := range *document.Edits {
		index := c.nextIndex()
		if stated, err := e.Index.Float64(); err == nil {
			index = int(stated)
		}
		if e.Path == nil || e.Search == nil || e.Replace == nil {
			c.problem(index, "", Malformed, `an edit needs the strings "path", "search" and "replace"`)
			continue
		}
		search, replace := jsonSides(*e.Search, *e.Replace)
		c.addBlock(&block{
			index:    index,
			path:     blockPath{stated: *e.Path},
			body:     slices.Concat(search, []string{"======="}, replace),
			dividers: []int{len(search)},
		})
	}
}

// jsonSides splits both strings into lines. A final newline closes the last line
// when the other side agrees or is empty; on one side alone it is a blank line.
func jsonSides(search, replace string) (searchLines, replaceLines []string) {
	closed := func(s string) bool { return s == "" || strings.HasSuffix(s, "\n") }
	terminated := closed(search) && closed(replace)
	split := func(s string) []string {
		if s == "" {
			return nil
		}
		if terminated {
			s = strings.TrimSuffix(s, "\n")
		}
		return withoutEndings(strings.Split(s, "\n"))
	}
	return split(search), split(replace)
}

// joinSides is the inverse of jsonSides. It leaves off the last newline where that loses nothing.
func joinSides(searchLines, replaceLines []string) (search, replace string) {
	search, replace = strings.Join(searchLines, "\n"), strings.Join(replaceLines, "\n")
	if s, r := jsonSides(search, replace); len(s) == len(searchLines) && len(r) == len(replaceLines) {
		return search, replace
	}
	if len(searchLines) > 0 {
		search += "\n"
	}
	if len(replaceLines) > 0 {
		replace += "\n"
	}
	return search, replace
}
