package gate

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/patchwinnow/winnow/internal/dev/testkit"
)

const samples = "../../../fixtures/gates/v1"

func loadFiles(t *testing.T, files map[string]string) (*Config, error) {
	dir := t.TempDir()
	testkit.WriteFiles(t, dir, files)
	return Load(dir)
}

func TestStoredSamples(t *testing.T) {
	own, err := Load(samples)
	if err != nil || filepath.Base(own.Path) != OwnFile || len(own.Checks) != 2 || own.Checks[1].runsOn(Commit) {
		t.Fatalf("%+v, %v", own, err)
	}
	text, err := os.ReadFile(samples + "/klasp.toml")
	if err != nil {
		t.Fatal(err)
	}
	// A winnow.toml without the gate's keys does not hide it, and neither does Notepad.
	config, err := loadFiles(t, map[string]string{OwnFile: "test_cmd = 'x'", klaspFile: "\uFEFF" + strings.ReplaceAll(string(text), "\n", "\r\n")})
	if err != nil || len(config.Checks) != 6 || config.Gate.Policy != majorityFail || !config.Triggers[0].matches("make release", "claude_code") {
		t.Errorf("%+v, %v", config, err)
	}
	t.Setenv("KLASP_DISABLED_PLUGINS_FILE", samples+"/disabled-plugins.toml")
	if names, err := disabledPlugins(); !slices.Equal(names, []string{"licences"}) {
		t.Errorf("%q, %v", names, err)
	}
}

func TestBadSettingsNameTheCause(t *testing.T) {
	const check = "[[checks]]\nname = 'a'\n"
	for text, want := range map[string]string{
		"version = 2":                      "version is 2",
		"[gate\n":                          "line 1",
		"[gate]\nthreads = 4":              "line 2: unknown key gate.threads",
		"[gate]\npolicy = 'some'":          `gate.policy is "some"`,
		"[[checks]]":                       "check 1 has no name",
		check:                              `source.type is ""`,
		check + "timeout_secs = 0":         "timeout_secs must be",
		check + "timeout_secs = '5'":       "line 3",
		check + "triggers = [{on=['pr']}]": `a trigger is "pr"`,
		check + "triggers = [{of=['x']}]":  "unknown key",
		check + "source = {type='shell'}":  "a shell source needs command",
		check + "source = {type='pytest', command='x'}":   "a pytest source has no key command",
		check + "source = {type='pytest', extra='x'}":     "unknown key",
		check + "source = {type='go', subcommand='run'}":  `subcommand is "run"`,
		check + "source = {type='plugin', name='../x'}":   "a plugin's name",
		check + "source = {type='lint', only=['colour']}": `no check "colour"`,
		"[[trigger]]\nname = 't'":                         "needs a pattern or commands",
		"[[trigger]]\nname = 't'\npattern = '('":          "missing closing",
	} {
		for _, name := range []string{OwnFile, klaspFile} {
			if _, err := loadFiles(t, map[string]string{name: text}); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s, %q: %v, want %q", name, text, err, want)
			}
		}
	}
	if _, err := loadFiles(t, map[string]string{klaspFile: "test_cmd = 'x'"}); err == nil {
		t.Error("klasp.toml has no keys but the gate's")
	}
}

func TestPolicies(t *testing.T) {
	// The outcomes under any_fail, all_fail and majority_fail. S is a check that was skipped.
	for checks, want := range map[string]string{
		"": "PPP", "P": "PPP", "W": "WWW", "F": "FFF", "FP": "FWW", "FFP": "FWF", "FPP": "FWW", "FW": "FFF", "FS": "FFF", "PW": "WWW",
	} {
		var results []Result
		for _, c := range checks {
			results = append(results, map[rune]Result{'P': {Outcome: Pass}, 'W': {Outcome: Warn}, 'F': {Outcome: Fail}, 'S': {Outcome: Pass, skipped: true}}[c])
		}
		got := ""
		for _, p := range []policy{anyFail, allFail, majorityFail} {
			got += strings.ToUpper(string(p.decide(results)[:1]))
		}
		if got != want {
			t.Errorf("%s: %s, want %s", checks, got, want)
		}
	}
}
