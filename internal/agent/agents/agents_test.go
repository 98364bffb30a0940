package agents

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestCommandOfEachAgent(t *testing.T) {
	for payload, want := range map[string]string{
		`{"hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":{"command":"ls -l","timeout":5}}`: "ls -l",
		"\ufeff" + `{"tool_name":"Bash","transcript_path":null,"tool_input":{"command":"ls"}}` + "\r\n":    "ls",
		`{"tool_name":"exec_command","tool_input":{"cmd":"ls"}}`:                                           "ls",
		`{"tool_name":"shell","tool_input":{"command":["bash","-lc","git push"]}}`:                         "bash -lc 'git push'",
	} {
		p, err := Read(strings.NewReader(payload))
		if err != nil || !p.IsShell() {
			t.Fatalf("%s: %+v, %v", payload, p, err)
		}
		if got, err := p.Command(); got != want || err != nil {
			t.Errorf("%s: %q, %v", payload, got, err)
		}
	}
}

func TestBadPayloadsNameTheCause(t *testing.T) {
	for payload, want := range map[string]string{
		"": "empty", `{"tool_name":`: "malformed", `[1]`: "malformed", `null`: "names no event",
		strings.Repeat(" ", MaxPayload+1):                 "limit of 4 MiB",
		`{"tool_name":"Bash"}`:                            "no tool_input",
		`{"tool_name":"Bash","tool_input":{"command":1}}`: "no command",
	} {
		p, err := Read(strings.NewReader(payload))
		if err == nil {
			_, err = p.Command()
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: %v, want %q", payload, err, want)
		}
	}
}

func TestAnswers(t *testing.T) {
	for _, c := range []struct {
		answer         Answer
		code           int
		stdout, stderr string
	}{
		{answer: Answer{}},
		{answer: Block("no"), code: 2, stderr: "no\n"},
		{answer: Block(" "), code: 2, stderr: "blocked by winnow\n"},
		{answer: Deny("no"), stdout: `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny","permissionDecisionReason":"no"}}` + "\n"},
		{answer: Advise(PreToolUse, "a < b"), stdout: `{"hookSpecificOutput":{"hookEventName":"PreToolUse","additionalContext":"a < b"}}` + "\n"},
	} {
		var stdout, stderr strings.Builder
		if code := c.answer.Write(&stdout, &stderr); code != c.code || stdout.String() != c.stdout || stderr.String() != c.stderr {
			t.Errorf("%+v: exit %d, stdout %q, stderr %q", c.answer, code, &stdout, &stderr)
		}
	}
}

func TestErrorsAndPanicsAreLoggedAndLetTheCallRun(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "state")
	t.Setenv("WINNOW_STATE_DIR", dir)
	if err := os.CopyFS(dir, os.DirFS("../../../fixtures/gates/v1")); err != nil {
		t.Fatal(err)
	}
	if err := os.Chmod(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	for _, work := range []func() (Answer, error){
		func() (Answer, error) { return Block("ignored"), errors.New("disk full") },
		func() (Answer, error) { panic("index out of range") },
	} {
		var out strings.Builder
		if code := Guard("gate", Payload{SessionID: "s"}, work).Write(&out, &out); code != 0 || !strings.HasPrefix(out.String(), `{"systemMessage":"winnow gate: degraded`) {
			t.Errorf("exit %d: %s", code, &out)
		}
	}
	log, err := Degradations()
	if err != nil || len(log) != 4 || log[1].Tool != "Bash" || log[2].Reason != "disk full" || log[3].Reason != "internal error: index out of range" {
		t.Errorf("%+v, %v", log, err)
	}
}

func TestStateMustBePrivate(t *testing.T) {
	dir := t.TempDir()
	shared, link := filepath.Join(dir, "shared"), filepath.Join(dir, "link")
	if err := errors.Join(os.Mkdir(shared, 0o700), os.Chmod(shared, 0o777), os.Symlink(dir, link)); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{shared: "others can write", link: "is a link"} {
		t.Setenv("WINNOW_STATE_DIR", path)
		if _, err := StateDir(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", path, err)
		}
	}
	t.Setenv("WINNOW_STATE_DIR", filepath.Join(dir, "new"))
	file, err := SessionFile("marks", "../../x")
	if info, _ := os.Stat(filepath.Dir(file)); err != nil || filepath.Dir(file) != filepath.Join(dir, "new", "marks") || info.Mode().Perm() != 0o700 {
		t.Errorf("%s, %v", file, err)
	}
}

func TestAReleasesLogOfDegradedCallsIsRead(t *testing.T) {
	log, err := ReadLines[Degradation]("../../../fixtures/releases/ec0478d/gates/degraded.jsonl")
	if err != nil || len(log) != 1 || log[0].Reason != "the hook's payload is empty" || log[0].Time.IsZero() {
		t.Errorf("got %+v, %v", log, err)
	}
}
