package hooks

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/patchwinnow/winnow/internal/agent/agents"
)

const (
	coreID   = "py:core.py::Store.load"
	coreText = "class Store:\n    def load(self):\n        # cached\n        value = 1\n        return value\n\n\ndef lonely():\n    return 2\n"
)

// busyDesk has one method with ten callers, among some thirty symbols.
func busyDesk(t *testing.T) *desk {
	users := "from core import Store\n"
	for i := range 10 {
		users += fmt.Sprintf("def user%d(s: Store):\n    s.load()\ndef idle%d(): pass\ndef spare%d(): pass\n", i, i, i)
	}
	return newDesk(t, map[string]string{"core.py": coreText, "users.py": users, "other.py": "def load(): pass\n"})
}

func (d *desk) safeEdit(p agents.Payload) agents.Answer {
	return agents.Guard("test", p, func() (agents.Answer, error) { return SafeEdit(d.Context(), p) })
}

func (d *desk) risky() agents.Answer { return d.safeEdit(d.edit("core.py", "value = 1", "value = 3")) }

func TestWhichEditsAreDenied(t *testing.T) {
	d := busyDesk(t)
	d.expect(d.risky(), "deny", "10 dependents", "py:users.py::user0 (confirmed)", "2 more", `{"operation":"blast_radius","target":"`+coreID+`"}`, "blast-radius "+coreID)
	for name, c := range map[string]struct {
		call   agents.Payload
		effect string
	}{
		"write":         {d.write("core.py", strings.Replace(coreText, "= 1", "= 3", 1)), "deny"},
		"patch":         {d.patch("*** Update File: core.py\n-        value = 1\n+        value = 3\n"), "deny"},
		"delete":        {d.patch("*** Delete File: core.py\n"), "deny"},
		"append inside": {d.edit("core.py", "return value\n", "return value\n        print(1)\n"), "deny"},
		"comment":       {d.edit("core.py", "cached", "kept"), "nothing"},
		"new method":    {d.edit("core.py", "    def load", "    def save(self):\n        pass\n\n    def load"), "nothing"},
		"few users":     {d.edit("core.py", "return 2", "return 3"), "nothing"},
		"new file":      {d.write("new.py", simple), "nothing"},
		"other tool":    {d.shell("ls"), "nothing"},
	} {
		t.Log(name)
		d.session = name
		d.expect(d.safeEdit(c.call), c.effect)
	}
	d.session = ""
	d.expect(d.risky(), "degraded", "session_id")
}

func TestARetryNeverPassesInSilence(t *testing.T) {
	d := busyDesk(t)
	for range mostDenials {
		d.expect(d.risky(), "deny")
	}
	d.expect(d.risky(), "degraded", "denied 5 times")
}

func TestWhichCallsUnlockAnEdit(t *testing.T) {
	d := busyDesk(t)
	impact := func(operation, target string) agents.Payload {
		return d.call("mcp__winnow__impact", object{"operation": operation, "target": target})
	}
	for i, c := range []struct {
		call   agents.Payload
		effect string
	}{
		{impact("blast_radius", coreID), "nothing"},
		{impact("blast_radius", "Store"), "nothing"},
		{d.call("mcp__ctxo__get_blast_radius", object{"symbolId": "core.py::Store.load::method"}), "nothing"},
		{d.shell("cd . && winnow blast-radius --json 'Store.load' | head"), "nothing"},
		{impact("blast_radius", "lonely"), "deny"},
		{impact("blast_radius", "load"), "deny"}, // two symbols have this name
		{impact("why", coreID), "deny"},
		{d.shell("echo winnow blast-radius " + coreID), "deny"},
	} {
		claude := object{"message": object{"content": []object{{"type": "tool_use", "name": c.call.Tool, "input": c.call.Input}}}}
		codex := object{"payload": object{"type": "function_call", "name": c.call.Tool, "arguments": string(c.call.Input)}}
		for _, way := range []struct {
			file string
			line object
		}{{}, {".jsonl", claude}, {"/subagents/agent-1.jsonl", claude}, {".jsonl", codex}} {
			base := filepath.Join(t.TempDir(), "s")
			d.session, d.transcript = base, base+".jsonl"
			if way.line == nil {
				c.call.SessionID, c.call.Event = d.session, agents.PostToolUse
				d.expect(d.safeEdit(c.call), "nothing")
			} else if os.MkdirAll(base+"/subagents", 0o700) != nil || agents.AppendLine(base+way.file, way.line) != nil {
				t.Fatal("cannot write the transcript")
			}
			t.Log(i, way.file)
			d.expect(d.risky(), c.effect)
		}
	}
}

func TestSafeEditSettings(t *testing.T) {
	d := busyDesk(t)
	for i, c := range []struct{ ctxo, own, preview, effect string }{
		{"", "", "3 or more dependents and are in the top 15% (balanced)", "deny"},
		{"gate:\n  sensitivity: strict\n", "", "2 or more dependents and are in the top 30%", "deny"},
		{"\ufeffgate:\r\n  minDependents: 11\r\n", "", "0 of ", "nothing"},
		{"gate: {enabled: false}", "", "turned off", "nothing"},
		{"gate: {enabled: false, percentile: 1}", "safe_edit = {enabled = true, sensitivity = 'strict'}", "top 30%", "deny"},
		{"", "safe_edit = {sensitivity = 'lenient', percentile = 1}", "5 or more dependents and are in the top 1%", "nothing"},
		{"gate: {sensitivity: loose}", "", "(balanced)", "deny"},
		{"gate: [", "safe_edit.min_dependents = 11", "0 of ", "degraded"},
	} {
		d.session = fmt.Sprint(i)
		d.save(ctxoFile, c.ctxo)
		d.save("winnow.toml", c.own)
		d.expect(d.risky(), c.effect)
		preview, err := PreviewOf(t.Context(), d.repo)
		if text := preview.Text(); err != nil || !strings.Contains(text, c.preview) || preview.Enabled && strings.Contains(text, coreID) != (c.effect == "deny") {
			t.Errorf("%d: %s, %v", i, text, err)
		}
	}
}
