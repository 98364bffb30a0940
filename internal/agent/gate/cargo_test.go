package gate

import (
	"strings"
	"testing"

	"github.com/patchwinnow/winnow/internal/dev/testkit"
)

func TestCargo(t *testing.T) {
	testkit.Need(t, "cargo")
	for _, c := range []struct{ subcommand, code, want string }{
		{"check", `pub fn a() -> u8 { "x" }`, "src/lib.rs:1: error: mismatched types: expected `u8`, found `&str` [E0308]"},
		{"test", `#[test] fn bad() { assert_eq!(1, 2) }`, "error: test failed: "},
		{"build", `pub fn a() {}`, "PASS  cargo"},
	} {
		repo := testkit.Repo(t, map[string]string{
			"Cargo.toml": "[package]\nname = 'a'\nversion = '0.1.0'\nedition = '2021'\n", "src/lib.rs": c.code,
			OwnFile: "[[checks]]\nname = 'cargo'\nsource = { type = 'cargo', extra_args = '--offline', subcommand = '" + c.subcommand + "' }",
		})
		report := Run(t.Context(), eventsOf(t, repo, "git commit && git push"))
		if text := report.Text(); !strings.Contains(text, c.want) || c.subcommand == "test" && !strings.Contains(text, "bad [cargo:cargo]") || len(report.Checks) != 1 {
			t.Errorf("cargo %s:\n%s", c.subcommand, text)
		}
	}
}
