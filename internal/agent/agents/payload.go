// Package agents speaks the hook protocol that Claude Code and Codex share, and keeps the hooks' state.
package agents

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/patchwinnow/winnow/internal/shell"
	"github.com/patchwinnow/winnow/internal/sys/textio"
)

// MaxPayload is the size in bytes past which a payload is refused.
const MaxPayload = 4 << 20

// The events that winnow's hooks listen to.
const (
	PreToolUse       = "PreToolUse"
	PostToolUse      = "PostToolUse"
	UserPromptSubmit = "UserPromptSubmit"
)

// Payload is what an agent writes to a hook's standard input.
type Payload struct {
	SessionID      string          `json:"session_id,omitempty"`
	TranscriptPath string          `json:"transcript_path,omitempty"` // Codex may send null
	Cwd            string          `json:"cwd,omitempty"`
	Event          string          `json:"hook_event_name,omitempty"`
	Tool           string          `json:"tool_name,omitempty"`
	ToolUseID      string          `json:"tool_use_id,omitempty"`
	Input          json.RawMessage `json:"tool_input,omitempty"` // its shape depends on Tool
	Prompt         string          `json:"prompt,omitempty"`
	TurnID         string          `json:"turn_id,omitempty"` // only Codex sends it
}

// Read reads one payload. On an error the hook lets the agent go on, and calls Degraded.
func Read(r io.Reader) (Payload, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxPayload+1))
	if err != nil {
		return Payload{}, fmt.Errorf("cannot read the hook's payload: %w", err)
	}
	if len(data) > MaxPayload {
		return Payload{}, fmt.Errorf("the hook's payload is larger than the limit of %d MiB", MaxPayload>>20)
	}
	if data = bytes.TrimSpace(textio.Decode(data)); len(data) == 0 {
		return Payload{}, errors.New("the hook's payload is empty")
	}
	var sent struct {
		Payload
		cursorFields
	}
	if err := json.Unmarshal(data, &sent); err != nil {
		return Payload{}, fmt.Errorf("the hook's payload is malformed: %w", err)
	}
	p := sent.translate(sent.Payload)
	if p.Event == "" && p.Tool == "" && p.Prompt == "" {
		return p, errors.New("the hook's payload names no event and no tool")
	}
	return p, nil
}

// DecodeInput fills v from the tool's arguments.
func (p Payload) DecodeInput(v any) error {
	if len(p.Input) == 0 {
		return fmt.Errorf("the payload for %s has no tool_input", p.Tool)
	}
	if err := json.Unmarshal(p.Input, v); err != nil {
		return fmt.Errorf("the tool_input of %s is malformed: %w", p.Tool, err)
	}
	return nil
}

// IsShell reports whether the tool runs a shell line. Beside Bash, these are Cursor's and Codex's names for it.
func (p Payload) IsShell() bool {
	return p.Tool == "Bash" || p.Tool == cursorShell || p.Tool == "exec_command" || p.Tool == "shell" || p.Tool == "shell_command"
}

// Command returns a shell tool's line, or the text of Codex's apply_patch.
func (p Payload) Command() (string, error) {
	var input struct{ Command, Cmd any }
	if err := p.DecodeInput(&input); err != nil {
		return "", err
	}
	if input.Command == nil {
		input.Command = input.Cmd
	}
	if line, ok := input.Command.(string); ok {
		return line, nil
	}
	var argv struct{ Command []string }
	if p.DecodeInput(&argv) != nil || len(argv.Command) == 0 {
		return "", fmt.Errorf("the tool_input of %s has no command", p.Tool)
	}
	return shell.Join(argv.Command), nil
}
