package hooks

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/agent/agents"
	"github.com/patchwinnow/winnow/internal/shell"
)

// ServerMatcher matches the tools of the MCP servers that can unlock a gate. Codex turns a hyphen in a name into an underscore.
const ServerMatcher = "mcp__(winnow|agentless|ctxo|ast[-_]mcp)__.*"

// A toolCall is a call to one of those servers.
type toolCall struct {
	name      string
	Operation string `json:"operation"`
	Target    string `json:"target"`
	SymbolID  string `json:"symbolId"`
}

// toolCallOf returns the zero value for any other call.
func toolCallOf(p agents.Payload) (call toolCall) {
	for _, server := range []string{"winnow", "agentless", "ctxo", "ast-mcp", "ast_mcp"} {
		if name, ok := strings.CutPrefix(p.Tool, "mcp__"+server+"__"); ok {
			call.name = name
			_ = p.DecodeInput(&call) // a tool may have no arguments, or others of these names
		}
	}
	return call
}

// locates reports whether the call finds code by its structure.
func (c toolCall) locates() bool {
	switch c.name {
	case "orient", "graph":
		return c.Operation == "map" || c.Operation == "path"
	case "symbols":
		return c.Operation != "locate" && c.Operation != ""
	case "read":
		return c.Operation == "slice"
	case "find_referencing_symbols", "impact",
		"file_outline", "get_symbol", "search_symbols", "get_docstrings", "list_imports", "ast_query",
		"get_logic_slice", "get_blast_radius", "get_context_for_task", "get_ranked_context", "find_importers", "get_class_hierarchy":
		return true
	}
	return false
}

// locatingCommands are the same operations on the command line.
const locatingCommands = "map path find-symbol skeleton expand explain slice refs blast-radius importers logic-slice hierarchy search context"

// winnowArgs returns the words after winnow's name, if a shell command runs it.
func winnowArgs(call shell.Call) []string {
	args := call.Args
	if len(args) > 2 && args[0] == "go" && (args[1] == "tool" || args[1] == "run") {
		args = args[2:]
	}
	if self, _ := os.Executable(); args[0] == self || slices.Contains([]string{"winnow", "agentless-mcp"}, filepath.Base(args[0])) {
		return args[1:]
	}
	return nil
}

// winnowLine is a shell line that runs winnow for the agent, whose PATH the hook shares.
func winnowLine(args ...string) string {
	program := "winnow"
	if _, err := exec.LookPath(program); err != nil {
		if self, err := os.Executable(); err == nil {
			program = self
		}
	}
	return shell.Join(append([]string{program}, args...))
}

// shellCalls parses a shell tool's line, unless it has none of the words, which spares most lines the parser.
func shellCalls(p agents.Payload, words ...string) ([]shell.Call, error) {
	if !p.IsShell() {
		return nil, nil
	}
	line, err := p.Command()
	if err != nil || !slices.ContainsFunc(words, func(word string) bool { return strings.Contains(line, word) }) {
		return nil, err
	}
	return shell.Calls(line)
}
