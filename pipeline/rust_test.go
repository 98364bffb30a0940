package pipeline

import (
	"fmt"
	"testing"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/dev/testkit"
)

func TestASuppliedRustTestSharesItsFileWithTheFix(t *testing.T) {
	block := func(search, replace string) string {
		return fmt.Sprintf("src/lib.rs\n<<<<<<< SEARCH\n%s\n=======\n%s\n>>>>>>> REPLACE\n", search, replace)
	}
	const body, test = "pub fn size(x: i8) -> i8 { x }", "    #[test] fn positive() { assert_eq!(super::size(1), 1); }"
	testkit.Need(t, "cargo")
	file := mustValidate(t, Request{
		Repo: testkit.Repo(t, map[string]string{
			"Cargo.toml": "[package]\nname = \"size\"\nversion = \"0.1.0\"\nedition = \"2021\"\n",
			"src/lib.rs": body + "\n#[cfg(test)]\nmod tests {\n" + test + "\n}\n",
		}),
		TestCommand: "cargo test --offline --lib",
		Supplied:    Supplied{Patches: []string{block(test, test+"\n    #[test] fn negative() { assert_eq!(super::size(-1), 1); }")}},
		Candidates: []candidates.Entry{
			candidates.NewEntry("fix", block(body, "pub fn size(x: i8) -> i8 { x.abs() }")),
			candidates.NewEntry("wrong", block(body, "pub fn size(x: i8) -> i8 { x.max(0) }")),
		},
		Options: Options{CacheDir: t.TempDir(), PassEnv: []string{"RUSTUP_HOME", "CARGO_HOME"}},
	})
	if fix, wrong := file.Find("fix"), file.Find("wrong"); !fix.Fixes() || wrong.Fixes() {
		t.Errorf("fix: %+v\nwrong: %+v", fix, wrong)
	}
}
