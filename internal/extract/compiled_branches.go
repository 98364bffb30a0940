package extract

import "bytes"

// retryWithoutBranches is for a file with an #if inside a declaration, which no grammar reads.
// It parses the first branches alone, and keeps that tree if it has fewer errors.
func (c *compiled) retryWithoutBranches(lang *Language, like string) {
	if !bytes.Contains(c.source, []byte("endif")) {
		return
	}
	if r, err := newReader(lang, like, firstBranches(c.source)); err == nil && len(r.file.ErrorLines) < len(c.file.ErrorLines) {
		r.file.ErrorLines = c.file.ErrorLines // the other branches stay unread
		c.reader = r
	}
}

// firstBranches blanks the lines of each #if, and all of its branches but the first. Offsets stay as they are.
func firstBranches(source []byte) []byte {
	text := bytes.Clone(source)
	depth, skippedAt, continued := 0, 0, false
	for line := range bytes.Lines(text) {
		rest, isDirective := bytes.CutPrefix(bytes.TrimSpace(line), []byte("#"))
		word, _ := cutWord(bytes.TrimSpace(rest))
		hide := skippedAt > 0 || continued
		switch {
		case !isDirective:
		case bytes.HasPrefix(word, []byte("if")):
			depth, hide = depth+1, true
		case (string(word) == "else" || string(word) == "elif") && skippedAt == 0:
			skippedAt, hide = depth, true
		case string(word) == "endif":
			if skippedAt == depth {
				skippedAt = 0
			}
			depth, hide = depth-1, true
		}
		if continued = hide && bytes.HasSuffix(rest, []byte(`\`)); hide {
			blank(line)
		}
	}
	return text
}
