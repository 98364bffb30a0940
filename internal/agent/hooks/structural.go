package hooks

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/patchwinnow/winnow/internal/agent/agents"
)

const structuralGate = "structural"

// Check blocks a broad text search until the session has looked for code by its structure.
func Check(p agents.Payload) (agents.Answer, error) {
	if !isBeforeCall(p) {
		return agents.Answer{}, nil
	}
	search, unlocks, err := readSearch(p)
	switch {
	case unlocks != "":
		return agents.Answer{}, unlock(p, unlocks)
	case err == nil && search == nil:
		return agents.Answer{}, nil
	}
	s, stateErr := openSession(structuralGate, p)
	switch {
	case stateErr != nil:
		return agents.Answer{}, stateErr
	case len(s.notes) > 0: // even a line that cannot be read may run
		if search != nil {
			search.log(p, "native_search_allowed", "unlocked")
		}
		return agents.Answer{}, nil
	case err != nil:
		return agents.Answer{}, err
	}
	search.log(p, "denied", search.kind+"_before_structure")
	return agents.Block(fmt.Sprintf(`winnow: look at the code's structure before searching all of its text.
Do one of these, with the paths or names from your task as the focus:
  call winnow's MCP tool orient with {"operation": "map", "focus": ["NAME"]}
  run: %s --focus NAME
After that, every search is allowed in this session. Searching one file, or filtering a command's output, is allowed already.`, winnowLine("map"))), nil
}

// Mark unlocks broad searches once a session has called a tool that finds code by its structure.
func Mark(p agents.Payload) (agents.Answer, error) {
	if !toolCallOf(p).locates() {
		return agents.Answer{}, nil
	}
	return agents.Answer{}, unlock(p, p.Tool)
}

func unlock(p agents.Payload, by string) error {
	s, err := openSession(structuralGate, p)
	if err != nil || len(s.notes) > 0 {
		return err
	}
	return s.add(note{Unlocked: by})
}

// A broadSearch reads a whole tree.
type broadSearch struct{ kind, pattern string }

// readSearch finds a call's broad search, or else a command before it that unlocks the gate.
func readSearch(p agents.Payload) (_ *broadSearch, unlocks string, _ error) {
	var input struct{ Pattern, Path, Workdir string }
	if p.Tool == "Glob" || p.Tool == "Grep" {
		if err := p.DecodeInput(&input); err != nil || p.Tool == "Grep" && isFile(resolve(p.Cwd, input.Path)) {
			return nil, "", err
		}
		return &broadSearch{strings.ToLower(p.Tool), input.Pattern}, "", nil
	}
	commands := strings.Fields(locatingCommands)
	calls, err := shellCalls(p, append(commands, "rg", "grep", "find")...)
	if len(calls) > 0 {
		_ = p.DecodeInput(&input) // only Codex has a workdir
	}
	for _, call := range calls {
		if args := winnowArgs(call); len(args) > 0 && slices.Contains(commands, args[0]) {
			return nil, "winnow " + args[0], nil
		}
		if searchesTree(call, resolve(resolve(p.Cwd, input.Workdir), call.Dir)) {
			return &broadSearch{"shell_search", strings.Join(call.Args, " ")}, "", nil
		}
	}
	return nil, "", err
}

func (s *broadSearch) log(p agents.Payload, event, reason string) {
	appendLog("hook gate-check", "GATE_LOG", p, map[string]any{
		"ts": epochSeconds(time.Now()), "session_id": p.SessionID, "tool": p.Tool, "pattern": s.pattern, "event": event, "reason": reason,
	})
}
