package hooks

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/patchwinnow/winnow/internal/agent/agents"
)

// A replacement is the input of Claude Code's Edit, or one entry of its MultiEdit.
type replacement struct {
	Old *string `json:"old_string"`
	New *string `json:"new_string"`
	All bool    `json:"replace_all"`
}

func claudeStep(p agents.Payload) (step, error) {
	var input struct {
		Path    string        `json:"file_path"`
		Content *string       `json:"content"`
		Edits   []replacement `json:"edits"`
		replacement
	}
	if err := p.DecodeInput(&input); err != nil {
		return step{}, err
	}
	lacks := func(field string) error { return fmt.Errorf("the tool_input of %s has no %s", p.Tool, field) }
	switch {
	case input.Path == "":
		return step{}, lacks("file_path")
	case p.Tool == "Write" && input.Content == nil:
		return step{}, lacks("content")
	case p.Tool == "Write":
		return step{path: input.Path, creates: true, rewrite: func(string) (string, error) { return *input.Content, nil }}, nil
	case p.Tool == "Edit":
		input.Edits = []replacement{input.replacement}
	case len(input.Edits) == 0:
		return step{}, lacks("edits")
	}
	for _, r := range input.Edits {
		if r.Old == nil || r.New == nil {
			return step{}, lacks("old_string and new_string")
		}
	}
	return step{path: input.Path, creates: *input.Edits[0].Old == "", rewrite: func(old string) (text string, err error) {
		text = withLF(old)
		for _, r := range input.Edits {
			if text, err = r.apply(text); err != nil {
				return "", err
			}
		}
		if mostlyCRLF(old) {
			text = strings.ReplaceAll(text, "\n", "\r\n")
		}
		return text, nil
	}}, nil
}

func withLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

func mostlyCRLF(text string) bool { return 2*strings.Count(text, "\r\n") > strings.Count(text, "\n") }

func (r replacement) apply(text string) (string, error) {
	old, with := asWrittenIn(text, withLF(*r.Old)), withLF(*r.New)
	switch count := strings.Count(text, old); {
	case old == "" && strings.TrimSpace(text) == "":
		return with, nil
	case old == "":
		return "", skip("old_string is empty and the file is not, so the call fails")
	case count == 0:
		return "", skip("old_string is not in the file, so the call fails")
	case count > 1 && !r.All:
		return "", skip("old_string is in the file more than once, so the call fails")
	case with == "" && !strings.HasSuffix(old, "\n") && strings.Contains(text, old+"\n"):
		old += "\n" // Claude Code deletes the line's end too
	}
	return strings.ReplaceAll(text, old, with), nil
}

// asWrittenIn returns the text's own spelling of a part, since Claude Code lets straight quotes match curly ones.
func asWrittenIn(text, part string) string {
	if strings.Contains(text, part) {
		return part
	}
	straighten := strings.NewReplacer("‘", "'", "’", "'", "“", `"`, "”", `"`).Replace
	before, _, found := strings.Cut(straighten(text), straighten(part))
	if !found {
		return part
	}
	return string([]rune(text)[utf8.RuneCountInString(before):][:utf8.RuneCountInString(part)])
}
