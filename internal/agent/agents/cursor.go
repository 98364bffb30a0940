package agents

import (
	"cmp"
	"encoding/json"
	"path/filepath"
)

// cursorFields are what Cursor sends beside, or in place of, the shared fields. It runs Claude Code's hooks too.
type cursorFields struct {
	Conversation string          `json:"conversation_id"`
	Roots        []string        `json:"workspace_roots"`
	Command      json.RawMessage `json:"command"`
}

// translate puts a payload of Cursor's into the shared terms, and leaves any other as it is.
func (c cursorFields) translate(p Payload) Payload {
	switch p.Event {
	case "preToolUse":
		p.Event = PreToolUse
	case "postToolUse":
		p.Event = PostToolUse
	case "beforeShellExecution":
		p.Event, p.Tool = PreToolUse, cursorShell
		p.Input, _ = json.Marshal(map[string]json.RawMessage{"command": c.Command}) // it was decoded from JSON
	}
	p.SessionID = cmp.Or(p.SessionID, c.Conversation)
	if p.Cwd == "" && len(c.Roots) > 0 {
		p.Cwd = c.Roots[0]
	}
	var input struct {
		Cwd string
		Dir string `json:"working_directory"`
	}
	if p.Tool == cursorShell && p.DecodeInput(&input) == nil {
		if dir := cmp.Or(input.Dir, input.Cwd); filepath.IsAbs(dir) {
			p.Cwd = dir
		} else {
			p.Cwd = filepath.Join(p.Cwd, dir)
		}
	}
	return p
}

const cursorShell = "Shell"
