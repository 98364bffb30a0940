package install

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/patchwinnow/winnow/internal/agent/agents"
	"github.com/patchwinnow/winnow/internal/agent/gate"
	"github.com/patchwinnow/winnow/internal/sys/git"
)

const proofTimeout = time.Minute

// A failingCase is a tool call that a gate must stop, and the repository in which it is made.
type failingCase struct {
	proves string            // what doctor reports, as in "blocked a failing commit"
	files  map[string]string // committed
	tool   string
	input  func(repo string) any
	says   string // a part of the refusal, so that a crash with exit code 2 does not pass for one
}

// failingCases has a row for each gate, by its name in Gates.
func failingCases() map[string]failingCase {
	return map[string]failingCase{
		commitGate: {
			proves: "blocked a failing commit",
			files:  map[string]string{gate.OwnFile: "[[checks]]\nname = 'doctor'\nsource = { type = 'shell', command = 'echo meant-to-fail; exit 1' }\n"},
			tool:   "Bash",
			input:  func(string) any { return map[string]string{"command": "git commit -m test"} },
			says:   "meant-to-fail",
		},
		erosionGate: {
			proves: "blocked an edit that adds complexity, with that check set to block",
			files: map[string]string{
				gate.OwnFile: "complexity_threshold = 2\nerosion_gate = { complexity_delta = 'block' }\n",
				"a.py":       "def shared(x):\n    return x\n",
			},
			tool:  "Edit",
			input: editInput("return 1 if x else 2 if x is None else 3"),
			says:  "complexity_delta",
		},
		structuralGate: {
			proves: "blocked a broad search at the start of a session",
			files:  map[string]string{"a.py": ""},
			tool:   "Bash",
			input:  func(string) any { return map[string]string{"command": "grep -r shared ."} },
			says:   "orient",
		},
		safeEditGate: {
			proves: "denied an edit to a function on which others depend",
			files: map[string]string{
				gate.OwnFile: "safe_edit = { min_dependents = 1, percentile = 100 }\n",
				"a.py":       "def shared(x):\n    return x\n\n\ndef user():\n    shared(1)\n",
			},
			tool:  "Edit",
			input: editInput("return -x"),
			says:  "blast-radius",
		},
	}
}

func editInput(replacement string) func(repo string) any {
	return func(repo string) any {
		return map[string]string{"file_path": filepath.Join(repo, "a.py"), "old_string": "return x", "new_string": replacement}
	}
}

// A scratch is a throwaway repository, with its own state, cache and logs.
type scratch struct{ dir, repo string }

func newScratch(ctx context.Context, files map[string]string) (scratch, error) {
	dir, err := os.MkdirTemp("", "winnow-doctor-")
	if err != nil {
		return scratch{}, err
	}
	s := scratch{dir, filepath.Join(dir, "repo")}
	err = git.Create(ctx, s.repo, "base", files)
	records := filepath.Join(dir, "WINNOW_STATE_DIR", trustFolder)
	return s, cmp.Or(err, os.MkdirAll(records, 0o700), record(records, filepath.Join(s.repo, ".git"), s.repo))
}

func (s scratch) remove() { _ = os.RemoveAll(s.dir) }

func (s scratch) environment() []string {
	var env []string
	for _, name := range []string{"WINNOW_STATE_DIR", "WINNOW_CACHE_DIR", "WINNOW_EROSION_LOG", "WINNOW_GATE_LOG"} {
		env = append(env, name+"="+filepath.Join(s.dir, name))
	}
	return env
}

func (s scratch) git(ctx context.Context, args ...string) ([]byte, error) {
	env := slices.Concat(git.Identity("doctor"), s.environment(), []string{"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1"})
	return git.Call{Dir: s.repo, Args: args, Env: env}.Run(ctx)
}

// feed runs an installed command as an agent would, and returns nil if it stops the call.
func (c failingCase) feed(ctx context.Context, root, command string) error {
	ctx, cancel := context.WithTimeout(ctx, proofTimeout)
	defer cancel()
	s, err := newScratch(ctx, c.files)
	defer s.remove()
	if err != nil {
		return err
	}
	input, _ := json.Marshal(c.input(s.repo)) // maps of strings always encode
	payload, _ := json.Marshal(agents.Payload{SessionID: filepath.Base(s.dir), Cwd: s.repo, Event: agents.PreToolUse, Tool: c.tool, Input: input})
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", command)
	cmd.Dir, cmd.Env = root, slices.Concat(os.Environ(), s.environment(), []string{"CLAUDE_PROJECT_DIR=" + root})
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = strings.NewReader(string(payload)), &stdout, &stderr, time.Second
	if err := cmd.Run(); cmd.ProcessState == nil {
		return err
	}
	code := cmd.ProcessState.ExitCode()
	if code == agents.ExitBlock && strings.Contains(stderr.String(), c.says) ||
		code == 0 && strings.Contains(stdout.String(), `"permissionDecision":"deny"`) && strings.Contains(stdout.String(), c.says) {
		return nil
	}
	return fmt.Errorf("`%s` did not block a failing case (exit code %d%s)", command, code, firstLine(stderr.String()+stdout.String()))
}

func firstLine(output string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(output), "\n")
	return strings.TrimSuffix(": "+line, ": ")
}

// proveGitHooks has git run winnow's part of each hook. The rest belongs to other tools, and is not run.
func (d *doctor) proveGitHooks(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, proofTimeout)
	defer cancel()
	c := failingCases()[commitGate]
	s, err := newScratch(ctx, c.files)
	defer s.remove()
	remote := filepath.Join(s.dir, "remote.git")
	if err == nil {
		_, err = s.git(ctx, "init", "-q", "--bare", remote)
	}
	if err != nil {
		return err
	}
	dir, husky := d.hooksDir(ctx)
	actions := map[string][]string{"pre-commit": {"commit", "--allow-empty", "-m", "test"}, "pre-push": {"push", remote, "HEAD:refs/heads/test"}}
	for _, name := range gitHookNames() {
		block, err := installedBlock(filepath.Join(dir, name), husky)
		if err != nil {
			return fmt.Errorf("git's %s hook %w", name, err)
		}
		if !strings.HasPrefix(dir, d.repo.CommonDir+"/") && !Trusted(ctx, d.repo) {
			return errNotInstalled // the hook is shared, or may have come with the clone
		}
		if err := os.WriteFile(filepath.Join(s.dir, name), []byte(shebang+block), 0o755); err != nil {
			return err
		}
		_, err = s.git(ctx, append([]string{"-c", "core.hooksPath=" + s.dir}, actions[name]...)...)
		if refusal, ok := errors.AsType[*git.Error](err); !ok || !strings.Contains(refusal.Stderr, c.says) {
			return fmt.Errorf("git's %s hook did not block a failing case", name)
		}
	}
	return nil
}

func installedBlock(path string, husky bool) (string, error) {
	f := readFile(path)
	script, err := splitHook(f.text)
	switch err = cmp.Or(f.err, err); {
	case err != nil:
		return "", fmt.Errorf("cannot be used: %w", err)
	case script.block == "":
		return "", errors.New("does not run winnow")
	case !husky && !isExecutable(path):
		return "", errors.New("is not executable")
	case !script.first:
		return "", errors.New("runs something before winnow, which may end it")
	}
	return script.block, nil
}
