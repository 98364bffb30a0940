package install

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/patchwinnow/winnow/internal/agent/gate"
	"github.com/patchwinnow/winnow/internal/dev/testkit"
)

const settingsFile = ".claude/settings.json"

func newRepo(t *testing.T, files map[string]string) Options {
	t.Helper()
	t.Setenv("WINNOW_STATE_DIR", filepath.Join(t.TempDir(), "state"))
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	root := testkit.Repo(t, nil)
	testkit.WriteFiles(t, root, files)
	return Options{Root: root, Command: "winnow", Agents: []string{"all"}, Gates: []string{"all"}}
}

// tree maps each path to its mode and content.
func tree(t *testing.T, root string) map[string]string {
	t.Helper()
	found := map[string]string{}
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if data, _ := os.ReadFile(path); err == nil {
			found[strings.TrimPrefix(path, root)] = info.Mode().String() + string(data)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func succeeds(t *testing.T) func(Result, error) Result {
	return func(result Result, err error) Result {
		t.Helper()
		if err != nil || result.Refused() {
			t.Fatalf("%+v, %v", result, err)
		}
		return result
	}
}

func TestInstallRepeatsAndUninstallRestores(t *testing.T) {
	const others = `{
    "permissions": {"allow": ["Bash(a && b)"]},
    "hooks": {
        "PreToolUse": [
            {"matcher": "Write|Edit", "hooks": [{"type": "command", "command": "agentless-mcp hook erosion"}]}
        ]
    }
}
`
	for name, files := range map[string]map[string]string{
		"nothing":      nil,
		"other tools":  {settingsFile: others, aiderFile: "# mine\nmodel: x\n", ".git/hooks/pre-push": "#!/usr/bin/env bash\nmake check\n"},
		"empty":        {settingsFile: "", aiderFile: "", ".codex/hooks.json": "{ }", ".git/hooks/pre-commit": shebang},
		"empty lists":  {settingsFile: `{"hooks":{"PreToolUse":[],"PostToolUse":[]}}`, aiderFile: "---\n# only a comment"},
		"Notepad":      {settingsFile: byteOrderMark + strings.ReplaceAll(others, "\n", "\r\n"), aiderFile: "model: x\r\n"},
		"no last line": {settingsFile: `{"model": "x"}`, aiderFile: "git-commit-verify: false # slow", ".git/hooks/pre-commit": "#!/bin/sh"},
		"already set":  {aiderFile: "git-commit-verify: true\n"},
	} {
		t.Run(name, func(t *testing.T) {
			o, ok := newRepo(t, files), succeeds(t)
			before := tree(t, o.Root)
			dry, first := o, o
			dry.DryRun, first.Gates = true, nil
			if result := ok(Install(t.Context(), dry)); !strings.Contains(result.Changes[0].Diff, "winnow gate") || !cmp.Equal(before, tree(t, o.Root)) {
				t.Errorf("dry run: %+v", result)
			}
			ok(Install(t.Context(), first))
			ok(Install(t.Context(), o))
			var settings struct{ Hooks map[string][]hookGroup }
			text := readFile(filepath.Join(o.Root, settingsFile)).text
			if err := json.Unmarshal([]byte(text), &settings); err != nil || len(settings.Hooks["PreToolUse"]) != 4+strings.Count(files[settingsFile], "agentless-mcp") {
				t.Errorf("%v in %s", err, text)
			}
			if again := ok(Install(t.Context(), o)); slices.ContainsFunc(again.Changes, func(c Change) bool { return c.Action != Unchanged }) {
				t.Errorf("second time: %+v", again)
			}
			for _, agent := range Agents() {
				ok(Uninstall(t.Context(), Options{Root: o.Root, Agents: []string{agent}}))
			}
			if diff := cmp.Diff(before, tree(t, o.Root)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestUninstallKeepsLaterEdits(t *testing.T) {
	o, ok := newRepo(t, map[string]string{settingsFile: "{\n\t// mine\n\t\"model\": \"old\"\n}\n"}), succeeds(t)
	ok(Install(t.Context(), o))
	testkit.WriteFiles(t, o.Root, map[string]string{settingsFile: strings.Replace(contents(o.Root, settingsFile), "old", "new", 1)})
	ok(Uninstall(t.Context(), o))
	if got := contents(o.Root, settingsFile); got != "{\n\t// mine\n\t\"model\": \"new\"\n}\n" {
		t.Errorf("%q", got)
	}
}

func TestStoredReceipt(t *testing.T) {
	o, ok := newRepo(t, nil), succeeds(t)
	ok(Install(t.Context(), o))
	path, err := receiptPath(filepath.Join(o.Root, settingsFile))
	if err != nil {
		t.Fatal(err)
	}
	testkit.WriteFiles(t, "/", map[string]string{path: contents("../../../fixtures/gates/v1", "receipt.json")})
	ok(Uninstall(t.Context(), o))
	if got := contents(o.Root, settingsFile); got != `{"hooks": {}}` {
		t.Errorf("%q", got)
	}
}

func TestFilesThatAreLeftAlone(t *testing.T) {
	for _, c := range []struct{ path, text, why string }{
		{settingsFile, `{"hooks": `, "not valid JSON"},
		{settingsFile, `{"hooks": []}`, "wrong kind"},
		{settingsFile, "\xff\xfe{\x00}\x00", "not UTF-8"},
		{aiderFile, "model: [", "not a valid YAML"},
		{aiderFile, "{model: x}", "one key a line"},
		{".git/hooks/pre-commit", "#!/usr/bin/env python3\nprint()\n", "not a shell script"},
		{".git/hooks/pre-commit", "exit 1\n", "not executable"},
		{".git/hooks/pre-commit", shebang + blockStart + "git\nmine\n", "lost its last line"},
		{".cursor/rules/winnow.mdc", "mine", "not winnow's"},
	} {
		o := newRepo(t, map[string]string{c.path: c.text})
		result, err := Install(t.Context(), o)
		refused := slices.DeleteFunc(result.Changes, func(c Change) bool { return c.Action != Refused })
		if data, _ := os.ReadFile(filepath.Join(o.Root, c.path)); err != nil || len(refused) != 1 || !strings.Contains(refused[0].Reason, c.why) || string(data) != c.text {
			t.Errorf("%s, %q: %+v, %v", c.path, c.text, refused, err)
		}
	}
}

func TestHooksPath(t *testing.T) {
	outside := t.TempDir()
	for setting, want := range map[string]Change{
		"tools/hooks": {Path: "tools/hooks/pre-commit", Action: Create},
		".husky/_":    {Path: ".husky/pre-commit", Action: Update},
		outside:       {Path: outside + "/pre-commit", Action: Refused},
	} {
		o := newRepo(t, map[string]string{".husky/pre-commit": "npm test\n"})
		o.Agents = []string{plainGit}
		testkit.Git(t, o.Root, "config", "core.hooksPath", setting)
		if result, err := Install(t.Context(), o); err != nil || result.Changes[0].Path != want.Path || result.Changes[0].Action != want.Action {
			t.Errorf("%s: %+v, %v", setting, result, err)
		}
	}
}

func TestStarterChecks(t *testing.T) {
	o := newRepo(t, map[string]string{
		gate.OwnFile: "# mine\ntest_cmd = 'x'\n", "go.mod": "", "tools/go.mod": "", "tests/test_a.py": "", "ruff.toml": "", `a "b"/Cargo.toml`: "",
		"web/package.json": `{"scripts": {"lint": "eslint", "test": "echo \"Error: no test specified\""}}`, "web/yarn.lock": "",
	})
	o.Agents = []string{"none"}
	for _, o.Force = range []bool{false, true} {
		succeeds(t)(Init(t.Context(), o))
		config, err := gate.Load(o.Root)
		if err != nil {
			t.Fatal(err)
		}
		var names []string
		for _, check := range config.Checks {
			names = append(names, check.Name)
			if isTest := strings.HasSuffix(check.Name, "test"); isTest != (len(check.Triggers) > 0) {
				t.Errorf("%s runs on %v", check.Name, check.Triggers)
			}
		}
		want := []string{"lint", "go vet", "go test", `a "b" cargo check`, `a "b" cargo test`, "ruff", "pytest", "web yarn lint"}
		if !slices.Equal(names, want) || !strings.HasPrefix(contents(o.Root, gate.OwnFile), "# mine\ntest_cmd = 'x'\n") {
			t.Errorf("%q in\n%s", names, contents(o.Root, gate.OwnFile))
		}
	}
}

func TestDoctorSaysThatACheckFailsAlready(t *testing.T) {
	o := newRepo(t, map[string]string{gate.OwnFile: "[[checks]]\nname = 'old'\nsource = { type = 'shell', command = 'false' }"})
	o.Agents = []string{plainGit}
	for _, installed := range []bool{false, true} {
		diagnosis, err := Doctor(t.Context(), o, false)
		if warned := slices.ContainsFunc(diagnosis.Rows, func(r Row) bool { return r.Status == Warn && r.Subject == "check old" }); err != nil || warned != installed {
			t.Errorf("installed = %v: %+v, %v", installed, diagnosis, err)
		}
		succeeds(t)(Install(t.Context(), o))
	}
}
