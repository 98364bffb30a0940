package hooks

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Package candidates reads this format too, but refuses to guess. A gate must foresee Codex's own guesses: it takes
// the first of several matches, lets Add File replace a file, and puts a hunk with no old lines at the file's end.

const (
	addFile    = "*** Add File: "
	deleteFile = "*** Delete File: "
	updateFile = "*** Update File: "
	moveTo     = "*** Move to: "
)

// codexSteps reads the text of an apply_patch call.
func codexSteps(patch string) (steps []step, err error) {
	lines := strings.Split(withLF(patch), "\n")
	is := func(marker string) func(string) bool {
		return func(line string) bool { return strings.TrimSpace(line) == marker }
	}
	begin, end := slices.IndexFunc(lines, is("*** Begin Patch")), len(lines)-1
	for end > begin && !is("*** End Patch")(lines[end]) {
		end--
	}
	if begin < 0 || end == begin {
		return nil, errors.New("the patch is not between *** Begin Patch and *** End Patch")
	}
	for lines = lines[begin+1 : end]; len(lines) > 0; {
		header, body := strings.TrimSpace(lines[0]), lines[1:]
		if next := slices.IndexFunc(body, startsFile); next >= 0 {
			body = body[:next]
		}
		if lines = lines[1+len(body):]; header == "" && len(body) == 0 {
			continue
		}
		s, err := codexStep(header, body)
		if err != nil {
			return nil, err
		}
		steps = append(steps, s)
	}
	return steps, nil
}

func startsFile(line string) bool {
	return strings.HasPrefix(line, addFile) || strings.HasPrefix(line, deleteFile) || strings.HasPrefix(line, updateFile)
}

func codexStep(header string, body []string) (step, error) {
	if !startsFile(header) {
		return step{}, fmt.Errorf("the patch has %.80q where a file should be named", header)
	}
	_, path, _ := strings.Cut(header, ": ")
	s := step{path: path, creates: strings.HasPrefix(header, addFile)}
	if s.creates {
		var text strings.Builder
		for _, line := range body {
			if added, ok := strings.CutPrefix(line, "+"); ok {
				text.WriteString(added + "\n")
			}
		}
		s.rewrite = func(string) (string, error) { return text.String(), nil }
	} else if strings.HasPrefix(header, updateFile) {
		if len(body) > 0 && strings.HasPrefix(body[0], moveTo) {
			s.moveTo, body = strings.TrimSpace(body[0][len(moveTo):]), body[1:]
		}
		s.rewrite = func(old string) (string, error) { return applyChunks(old, body) }
	}
	return s, nil
}

// A chunk is a hunk of an Update File section.
type chunk struct {
	below    string // the text after @@
	old, new []string
	atEnd    bool
}

func readChunks(body []string) ([]*chunk, error) {
	c := &chunk{}
	chunks := []*chunk{c}
	for _, line := range body {
		switch mark := cmp.Or(line, " "); {
		case strings.HasPrefix(line, "@@"):
			c = &chunk{below: strings.TrimPrefix(line[2:], " ")}
			chunks = append(chunks, c)
		case strings.TrimRight(line, " \t") == "*** End of File":
			c.atEnd = true
		case line == "" && c.atEnd:
		case mark[0] == ' ':
			c.old, c.new = append(c.old, mark[1:]), append(c.new, mark[1:])
		case mark[0] == '-':
			c.old = append(c.old, mark[1:])
		case mark[0] == '+':
			c.new = append(c.new, mark[1:])
		default:
			return nil, fmt.Errorf("the patch has %.80q inside a hunk", line)
		}
	}
	return chunks, nil
}

func applyChunks(text string, body []string) (string, error) {
	chunks, err := readChunks(body)
	if err != nil {
		return "", err
	}
	var lines, result, appended []string
	if text != "" {
		lines = strings.Split(strings.TrimSuffix(withLF(text), "\n"), "\n")
	}
	copied, from := 0, 0
	for _, c := range chunks {
		if strings.TrimSpace(c.below) != "" {
			if from = seek(lines, []string{c.below}, from, false) + 1; from == 0 {
				return "", skip("the line after @@ is not in the file, so the call fails")
			}
		}
		if len(c.old) == 0 {
			appended = append(appended, c.new...)
			continue
		}
		at := seek(lines, c.old, from, c.atEnd)
		if at < 0 && c.old[len(c.old)-1] == "" { // it may stand for the file's last line ending
			if c.old = c.old[:len(c.old)-1]; len(c.new) > 0 && c.new[len(c.new)-1] == "" {
				c.new = c.new[:len(c.new)-1]
			}
			at = seek(lines, c.old, from, c.atEnd)
		}
		if at < 0 {
			return "", skip("a hunk's lines are not in the file, so the call fails")
		}
		result = append(append(result, lines[copied:at]...), c.new...)
		copied, from = at+len(c.old), at+len(c.old)
	}
	ending := "\n"
	if mostlyCRLF(text) {
		ending = "\r\n"
	}
	return strings.Join(slices.Concat(result, lines[copied:], appended, []string{""}), ending), nil
}

// seek finds the first place for some lines under the strictest reading that has one, or returns -1.
func seek(lines, wanted []string, from int, atEnd bool) int {
	if atEnd {
		from = max(from, len(lines)-len(wanted))
	}
	for _, read := range []func(string) string{
		func(line string) string { return line },
		func(line string) string { return strings.TrimRight(line, " \t\r") },
		strings.TrimSpace,
		func(line string) string { return strings.Map(plainPunctuation, strings.TrimSpace(line)) },
	} {
		for at := from; at+len(wanted) <= len(lines); at++ {
			if slices.EqualFunc(lines[at:at+len(wanted)], wanted, func(a, b string) bool { return read(a) == read(b) }) {
				return at
			}
		}
	}
	return -1
}

func plainPunctuation(r rune) rune {
	switch {
	case r >= '‐' && r <= '―' || r == '−':
		return '-'
	case r >= '‘' && r <= '‛':
		return '\''
	case r >= '“' && r <= '‟':
		return '"'
	case r > unicode.MaxASCII && unicode.Is(unicode.Zs, r):
		return ' '
	}
	return r
}
