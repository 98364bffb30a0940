package candidates

import (
	"io"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/sys/lazy"
	"github.com/patchwinnow/winnow/internal/sys/textio"
)

// Read parses the candidate in r, reading no more than the size limit.
func Read(r io.Reader) (*Candidate, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxBytes+1))
	if err != nil {
		return nil, err
	}
	return Parse(data), nil
}

// Parse recognises a candidate's format by its content. What it cannot parse is in Problems.
func Parse(data []byte) *Candidate {
	if len(data) > MaxBytes {
		return tooLarge()
	}
	text := string(textio.Decode(data))
	if strings.TrimSpace(text) == "" {
		return refused(Empty, "the candidate is empty")
	}
	c := &Candidate{sections: map[string]section{}}
	if !strings.Contains(text, "\n") {
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	if colouredDiff().MatchString(text) {
		text = colour().ReplaceAllString(text, "")
		c.repair(0, "", repairTerminalColour, "terminal colour codes were removed")
	}
	c.parse(text)
	c.steps, c.last, c.sections = append(c.steps, c.last...), nil, nil
	switch {
	case c.Format == "" && len(c.Problems) > 0:
	case c.full():
		return refused(TooLarge, "the candidate has more than the limit of %d edits", MaxEdits)
	case c.Format == "" && strings.ContainsRune(text, 0):
		return refused(Unreadable, "the candidate is not a patch: %v", textio.ErrBinary)
	case c.Format == "":
		return refused(Malformed, "no patch found: expected SEARCH/REPLACE blocks, a unified diff, edits.json or *** Begin Patch")
	case c.count == 0 && len(c.Problems) == 0:
		c.problem(0, "", Empty, "the candidate holds no edit")
	}
	return c
}

var (
	colour       = lazy.Regexp(`\x1b\[[0-9;]*[mK]`)
	colouredDiff = lazy.Regexp(`(?m)^\x1b\[[0-9;]*m(diff |--- |@@)`)
)

func (c *Candidate) parse(text string) {
	lines := c.withoutReasoning(slices.Collect(strings.Lines(text)))
	if len(c.Problems) > 0 {
		return
	}
	c.Format = formatOf(lines)
	if c.Format == "" {
		if document, ok := jsonDocument(strings.Join(lines, "")); ok {
			c.Format = EditsJSON
			c.parseEditsJSON(document)
			return
		}
		lines = dedent(lines)
		c.Format = formatOf(lines)
	}
	switch c.Format {
	case SearchReplace:
		c.parseBlocks(withoutEndings(lines))
	case BeginPatch:
		c.parseBeginPatch(withoutEndings(lines))
	case UnifiedDiff:
		c.parseDiff(lines)
	}
	if len(c.steps) > 0 {
		c.findSnippets(lines)
	}
	// A stub is judged by what all the other edits say.
	slices.SortStableFunc(c.last, func(a, b step) int { return stubsLast(a) - stubsLast(b) })
}

// formatOf prefers the explicit formats: an answer that has blocks often also shows a diff.
func formatOf(lines []string) Format {
	var format Format
	for i, line := range lines {
		line = trimEnding(line)
		switch {
		case strings.TrimRight(line, " \t") == beginMarker:
			return BeginPatch
		// Inside a diff, a marker made of dashes is a removed line.
		case opensBlock(line) && (format == "" || line[0] == '<'):
			return SearchReplace
		case startsFile(lines[i:]) || strings.HasPrefix(line, "@@ -"):
			format = UnifiedDiff
		case format == "" && strings.HasPrefix(line, ">") && closesBlock(line):
			return SearchReplace
		}
	}
	return format
}

// dedent undoes the indentation of a patch that was quoted as a whole, as in a Markdown list.
func dedent(lines []string) []string {
	for i, line := range lines {
		indent := indentOf(line)
		if indent == "" || len(indent) == len(line) {
			continue
		}
		probe := []string{line[len(indent):]}
		if i+1 < len(lines) && lines[i+1] != indent {
			probe = append(probe, strings.TrimPrefix(lines[i+1], indent))
		}
		if formatOf(probe) == "" {
			continue
		}
		dedented := make([]string, len(lines))
		for j, line := range lines {
			dedented[j] = strings.TrimPrefix(line, indent)
		}
		// A last line that was only indentation is no line at all.
		return slices.DeleteFunc(dedented, func(line string) bool { return line == "" })
	}
	return lines
}

func withoutEndings(lines []string) []string {
	trimmed := make([]string, len(lines))
	for i, line := range lines {
		trimmed[i] = trimEnding(line)
	}
	return trimmed
}

func trimEnding(line string) string {
	return strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
}

func indentOf(line string) string {
	n := 0
	for n < len(line) && (line[n] == ' ' || line[n] == '\t') {
		n++
	}
	return line[:n]
}

func isBlank(line string) bool { return strings.Trim(line, " \t\r\n") == "" }

func isFence(line string) bool {
	return strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~")
}
