package extract

import (
	"bytes"
)

// newScriptReader parses a file, and again in other words if it has valid TypeScript that the grammar lacks.
func newScriptReader(lang *Language, source []byte) (*reader, error) {
	like := "a." + lang.Prefix
	r, err := newReader(lang, like, source)
	if err != nil || lang.Prefix == "js" || len(r.file.ErrorLines) == 0 {
		return r, err
	}
	if text := plainerTypeScript(source); !bytes.Equal(text, source) {
		if second, err := newReader(lang, like, text); err == nil && errorCount(second.tree) < errorCount(r.tree) {
			second.source = source
			return second, nil
		}
	}
	return r, nil
}

// plainerTypeScript drops the keyword from `export type *`, and puts a semicolon before a generic call signature
// that only a line break parts from the member above. Offsets stay as they are.
func plainerTypeScript(source []byte) []byte {
	text := bytes.Clone(source)
	afterMember := false
	for line := range bytes.Lines(text) {
		code := bytes.TrimSpace(line)
		if len(code) == 0 || code[0] == '*' || bytes.HasPrefix(code, []byte("//")) || bytes.HasPrefix(code, []byte("/*")) {
			continue
		}
		if bytes.HasPrefix(code, []byte("export type *")) {
			blank(code[len("export "):len("export type")])
		} else if at := bytes.IndexByte(line, '<'); code[0] == '<' && at > 0 && afterMember {
			line[at-1] = ';'
		}
		afterMember = bytes.IndexByte([]byte("{([<,;:=|&?"), code[len(code)-1]) < 0 && !bytes.HasSuffix(code, []byte("=>"))
	}
	return text
}
