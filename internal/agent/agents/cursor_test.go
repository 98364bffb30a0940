package agents

import (
	"strings"
	"testing"
)

func TestCursorsPayloads(t *testing.T) {
	for _, fields := range []string{
		`"hook_event_name":"preToolUse","tool_name":"Shell","cwd":"/r/a","tool_input":{"command":"git commit"}`,
		`"hook_event_name":"preToolUse","tool_name":"Shell","cwd":"/r","tool_input":{"command":"git commit","working_directory":"/r/a"}`,
		`"hook_event_name":"preToolUse","tool_name":"Shell","cwd":"","tool_input":{"command":"git commit","cwd":"a"}`,
		`"hook_event_name":"beforeShellExecution","command":"git commit","cwd":"/r/a"`,
	} {
		p, err := Read(strings.NewReader(`{"conversation_id":"c","workspace_roots":["/r"],` + fields + `}`))
		line, _ := p.Command()
		if err != nil || !p.IsShell() || p.Event != PreToolUse || p.Cwd != "/r/a" || p.SessionID != "c" || line != "git commit" {
			t.Errorf("%s: %+v, %v", fields, p, err)
		}
	}
}
