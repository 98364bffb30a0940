package candidates

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"strings"
	"sync"

	"github.com/patchwinnow/winnow/internal/code/syntax"
	"github.com/patchwinnow/winnow/internal/sys/align"
)

// VoteKey identifies a result up to comments, layout and spelling. Changes with the same one pool their votes.
type VoteKey string

// Normalized is a change as the vote sees it.
type Normalized struct {
	Key   VoteKey          // empty when the change has no effect on code
	Files []NormalizedFile // those whose code changed
}

// NormalizedFile is one file's part in a change.
type NormalizedFile struct {
	Path  string
	Key   VoteKey
	Edits []TokenEdit
}

// TokenEdit is a run of normalised tokens that a change replaced.
type TokenEdit struct {
	Line           int // in the base
	Removed, Added []string
}

// Normalizer computes vote keys for changes to one base, parsing each base
// file once. The zero value is ready, and it is safe for concurrent use.
type Normalizer struct {
	mu    sync.Mutex
	bases map[string]func() *tokenLines
}

// keptBases bounds the parsed base files held at once.
const keptBases = 128

// Normalize computes a change's vote key and changed tokens.
func (n *Normalizer) Normalize(c *Change) Normalized {
	var result Normalized
	hash := sha256.New()
	for _, f := range c.Files {
		before, after := n.base(f), linesOfTokens(f.Path, f.New)
		if before.key == after.key {
			continue
		}
		result.Files = append(result.Files, NormalizedFile{Path: f.Path, Key: after.key, Edits: tokenEdits(before, after)})
		fmt.Fprintf(hash, "%s\x00%s\n", f.Path, after.key)
	}
	if len(result.Files) > 0 {
		result.Key = VoteKey(hex.EncodeToString(hash.Sum(nil)))
	}
	return result
}

func (n *Normalizer) base(f File) *tokenLines {
	if f.Old == nil {
		return linesOfTokens(f.Path, nil)
	}
	n.mu.Lock()
	load := n.bases[f.Path]
	if load == nil {
		if n.bases == nil || len(n.bases) >= keptBases {
			n.bases = map[string]func() *tokenLines{}
		}
		load = sync.OnceValue(func() *tokenLines { return linesOfTokens(f.Path, f.Old) })
		n.bases[f.Path] = load
	}
	n.mu.Unlock()
	return load()
}

// tokenLines is a file's normal form, grouped by source line: whole lines align far more surely than single tokens.
type tokenLines struct {
	key    VoteKey
	tokens []syntax.Token
	lines  []string
	starts []int // of each line in tokens, and then their end
}

func linesOfTokens(path string, blob *Blob) *tokenLines {
	t := &tokenLines{}
	state := "absent"
	if blob != nil && blob.Mode == fs.ModeSymlink {
		state = "link " + string(blob.Content)
	} else if blob != nil {
		normal := syntax.Normalize(path, blob.Content)
		state, t.tokens = fmt.Sprintf("%o %t %x", blob.Mode, normal.Exact, normal.Digest), normal.Tokens
	}
	sum := sha256.Sum256([]byte(state))
	t.key = VoteKey(hex.EncodeToString(sum[:]))
	var line strings.Builder
	t.starts = []int{0}
	for i, token := range t.tokens {
		line.WriteString(token.Text)
		line.WriteByte(0)
		if i+1 == len(t.tokens) || t.tokens[i+1].Line != token.Line {
			t.lines, t.starts = append(t.lines, line.String()), append(t.starts, i+1)
			line.Reset()
		}
	}
	return t
}

// localName stands for every local variable in an edit, so that edits are alike whatever names they chose.
const localName = "$local"

func (t *tokenLines) texts(fromLine, toLine int) []string {
	tokens := t.tokens[t.starts[fromLine]:t.starts[toLine]]
	texts := make([]string, len(tokens))
	for i, token := range tokens {
		// A token's text may share memory with the whole file, which must not stay alive.
		if texts[i] = strings.Clone(token.Text); token.Local {
			texts[i] = localName
		}
	}
	return texts
}

func tokenEdits(before, after *tokenLines) []TokenEdit {
	var edits []TokenEdit
	for _, lines := range align.Diff(before.lines, after.lines) {
		removed, added := before.texts(lines.Start, lines.End), after.texts(lines.ReplStart, lines.ReplEnd)
		for _, span := range align.Diff(removed, added) {
			edit := TokenEdit{Removed: removed[span.Start:span.End], Added: added[span.ReplStart:span.ReplEnd]}
			if len(before.tokens) > 0 {
				edit.Line = int(before.tokens[min(before.starts[lines.Start]+span.Start, len(before.tokens)-1)].Line)
			}
			edits = append(edits, edit)
		}
	}
	return edits
}
