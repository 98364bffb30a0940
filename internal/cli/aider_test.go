package cli_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/patchwinnow/winnow/internal/dev/testkit"
)

// scriptedModel gives note.txt each text in turn, and writes commit messages.
func scriptedModel(t *testing.T, edits ...string) *httptest.Server {
	next := make(chan string, len(edits))
	for _, edit := range edits {
		next <- edit
	}
	close(next)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct{ Messages []struct{ Content string } }
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil || r.URL.Path != "/v1/chat/completions" {
			t.Errorf("unexpected request: %s %s (%v)", r.Method, r.RequestURI, err)
			http.Error(w, "unexpected", http.StatusBadRequest)
			return
		}
		reply := "Edit the note"
		if !strings.Contains(request.Messages[0].Content, "commit message") {
			reply = "note.txt\n```\n" + <-next + "\n```\n"
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(map[string]any{
			"id": "1", "object": "chat.completion", "model": "scripted",
			"choices": []any{map[string]any{"index": 0, "finish_reason": "stop", "message": map[string]string{"role": "assistant", "content": reply}}},
		})
	}))
	t.Cleanup(server.Close)
	return server
}

func TestAiderCannotCommitWhatTheGateRefuses(t *testing.T) {
	t.Parallel()
	aider := testkit.Installed(t, "aider/bin/aider")
	home, model := t.TempDir(), scriptedModel(t, "forbidden", "allowed")
	testkit.WriteFiles(t, home, map[string]string{
		".gitconfig": "[user]\nname = test\nemail = test@example.invalid\n",
		// With these two, Aider does not download the list of models.
		".aider/caches/model_prices_and_context_window.json": `{"none": {}}`,
		".aider.model.metadata.json":                         `{"openai/scripted": {"max_input_tokens": 99999, "litellm_provider": "openai", "mode": "chat"}}`,
	})
	repo := testkit.Repo(t, map[string]string{
		"note.txt":    "first\n",
		"winnow.toml": "[[checks]]\nname = 'words'\nsource = { type = 'shell', command = '! grep forbidden note.txt' }\n",
	})
	run := func(input, program string, args ...string) string {
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Dir, cmd.Stdin, cmd.Env = repo, strings.NewReader(input), []string{
			"PATH=" + os.Getenv("PATH"), "HOME=" + home, "COLUMNS=500", "OPENAI_API_BASE=" + model.URL + "/v1", "OPENAI_API_KEY=none",
			"LITELLM_LOCAL_MODEL_COST_MAP=True", "HF_HUB_OFFLINE=1",
			// Anything else that it asked for would come here too, and fail the test.
			"HTTP_PROXY=" + model.URL, "HTTPS_PROXY=" + model.URL, "NO_PROXY=127.0.0.1",
		}
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", program, err, out)
		}
		return string(out)
	}
	run("", "winnow", "install", "--agent", "aider")
	out := run("Edit the note\nEdit it again\n", aider, "--model", "openai/scripted", "--edit-format", "whole", "--no-stream", "--no-pretty",
		"--no-fancy-input", "--analytics-disable", "--no-check-update", "--no-show-release-notes", "--no-show-model-warnings", "--no-detect-urls",
		"--no-gitignore", "--no-dirty-commits", "--map-tokens", "0", "note.txt")
	history := testkit.Git(t, repo, "log", "--patch", "--no-ext-diff", "--", "note.txt")
	if !strings.Contains(out, "the commit is blocked") || strings.Contains(history, "forbidden") || !strings.Contains(history, "+allowed") {
		t.Errorf("Aider said:\n%s\nand the history is:\n%s", out, history)
	}
}
