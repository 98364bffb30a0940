package hooks

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/patchwinnow/winnow/internal/agent/agents"
	"github.com/patchwinnow/winnow/internal/dev/testkit"
)

type object = map[string]any

// A desk is a repository, and one session of an agent in it.
type desk struct {
	*testing.T
	repo, transcript, log, session string
}

func newDesk(t *testing.T, files map[string]string) *desk {
	dir := t.TempDir()
	for _, name := range []string{"EROSION_GATE", "EROSION_LOG", "GATE_LOG"} {
		t.Setenv("WINNOW_"+name, "")
		t.Setenv("AGENTLESS_"+name, "")
	}
	t.Setenv("WINNOW_STATE_DIR", filepath.Join(dir, "state"))
	t.Setenv("WINNOW_CACHE_DIR", filepath.Join(dir, "cache"))
	return &desk{t, resolve("", testkit.Repo(t, files)), filepath.Join(dir, "session.jsonl"), filepath.Join(dir, "log.jsonl"), "one"}
}

func (d *desk) call(tool string, input object) agents.Payload {
	return agents.Payload{SessionID: d.session, Cwd: d.repo, TranscriptPath: d.transcript, Event: agents.PreToolUse, Tool: tool, Input: []byte(encode(input))}
}

func (d *desk) edit(path, old, now string) agents.Payload {
	return d.call("Edit", object{"file_path": filepath.Join(d.repo, path), "old_string": old, "new_string": now})
}

func (d *desk) write(path, content string) agents.Payload {
	return d.call("Write", object{"file_path": filepath.Join(d.repo, path), "content": content})
}

func (d *desk) patch(body string) agents.Payload {
	return d.call("apply_patch", object{"command": "*** Begin Patch\n" + body + "*** End Patch\n"})
}

func (d *desk) shell(line string) agents.Payload { return d.call("Bash", object{"command": line}) }

func (d *desk) save(path, content string) {
	testkit.WriteFiles(d, d.repo, map[string]string{path: content})
}

// expect checks what an answer does (nothing, advice, degraded, deny or block) and some of what it says.
func (d *desk) expect(answer agents.Answer, effect string, parts ...string) {
	d.Helper()
	var stdout, stderr strings.Builder
	got := "nothing"
	switch code := answer.Write(&stdout, &stderr); {
	case code == agents.ExitBlock:
		got = "block"
	case strings.Contains(stdout.String(), `"permissionDecision"`):
		got = "deny"
	case strings.Contains(stdout.String(), `"additionalContext"`):
		got = "advice"
	case strings.Contains(stdout.String(), `"systemMessage"`):
		got = "degraded"
	}
	if got != effect {
		d.Errorf("got %s, want %s: %s", got, effect, answer.Text())
	}
	for _, part := range parts {
		if !strings.Contains(answer.Text(), part) {
			d.Errorf("%q is not in %q", part, answer.Text())
		}
	}
}

func encode(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}

func contents(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}
