package shell

import (
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestCalls(t *testing.T) {
	type env = map[string]string
	words := strings.Fields
	for script, want := range map[string][]Call{
		`a 'b c' "d\"e" f\ g "$X/y" ''`: {{Args: []string{"a", "b c", `d"e`, "f g", `"$X/y"`, ""}}},
		"a \\\n b # c":                  {{Args: words("a b")}},
		`a && b | c; if d; then e; fi`:  {{Args: words("a"), Gates: true}, {Args: words("b")}, {Args: words("c"), HasInput: true}, {Args: words("d")}, {Args: words("e")}},
		`a <x; b >y; { c; } <<<z`:       {{Args: words("a"), HasInput: true}, {Args: words("b")}, {Args: words("c"), HasInput: true}},
		`a $(b c)`:                      {{Args: words("b c")}, {Args: []string{"a", "$(b c)"}}},
		`A=1 env -u X B='2 3' timeout -k 1 5 nice -n 3 uv run --with p pytest -q`: {
			{Args: words("pytest -q"), Env: env{"A": "1", "B": "2 3"}, Via: []string{"env", "timeout", "nice", "uv run"}},
		},
		`export A=1; B=2 x; y`:   {{Args: words("x"), Env: env{"A": "1", "B": "2"}}, {Args: words("y"), Env: env{"A": "1"}}},
		`time npx --yes -- jest`: {{Args: words("jest"), Via: words("npx")}},
		`command -v go; env`:     {{Args: words("command -v go")}, {Args: words("env")}},
		`cd a; (cd b; x); cd $D; env -C c y; cd ..; z`: {
			{Args: words("cd a")}, {Args: words("cd b"), Dir: "a"}, {Args: words("x"), Dir: "a/b"}, {Args: words("cd $D"), Dir: "a"},
			{Args: words("y"), Dir: "a/c", Via: words("env")}, {Args: words("cd .."), Dir: "a"}, {Args: words("z")},
		},
		`A=1 bash -eo pipefail -c 'cd a; x'; y`: {
			{Args: words("cd a"), Env: env{"A": "1"}}, {Args: words("x"), Env: env{"A": "1"}, Dir: "a"}, {Args: words("y")},
		},
		`sh -c "x $Y"`: {{Args: words("x $Y")}},
		`sh run.sh -c`: {{Args: words("sh run.sh -c")}},
		``:             nil,
	} {
		got, err := Calls(script)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", script, err, diff)
		}
	}
	for _, script := range []string{`a 'b`, `a &&`, `sh -c 'if'`} {
		if _, err := Calls(script); err == nil {
			t.Errorf("%s: no error", script)
		}
	}
}

func TestRewriteVariable(t *testing.T) {
	for script, want := range map[string]string{
		`P=a  x   # P=b`:           `P=new:a  x   # P=b`,
		`P= x; PP=1 y P=2`:         `P=new: x; PP=1 y P=2`,
		`export Q=1 P="a b":$P; x`: `export Q=1 P=new:"a b":$P; x`,
		`export P; P=a`:            `export P; P=new:a`,
		`timeout 5 env -i P=a x`:   `timeout 5 env -i P=new:a x`,
		`env "P=a $B" x`:           `env "P="new:"a $B" x`,
		`export 'P=a'`:             `export 'P='new:'a'`,
		`sh -c 'P=a x'`:            `sh -c 'P=new:a x'`,
		`sh -c "P=\$A:$A x"`:       `sh -c 'P=new:$A:'"$A"' x'`,
		`é=1; P=a 'unclosed`:       `é=1; P=a 'unclosed`,
	} {
		if got := RewriteVariable(script, "P", func(v string) string { return "new:" + v }); got != want {
			t.Errorf("%s\n got %s\nwant %s", script, got, want)
		}
	}
}

func TestRewrite(t *testing.T) {
	edit := func(c Call) []Splice {
		if c.Program() != "go" {
			return nil
		}
		return []Splice{{0, 0, []string{"run"}}, {1, 2, []string{"vet"}}, {len(c.Args), len(c.Args), []string{"a b"}}}
	}
	for script, want := range map[string]string{
		`echo é;  A=1 nice /bin/go test "$P" >log`: `echo é;  A=1 nice run /bin/go vet "$P" 'a b' >log`,
		`sh -c 'go test'`:  `sh -c 'run go vet '\''a b'\'''`,
		`sh -c "echo  go"`: `sh -c "echo  go"`,
	} {
		if got, err := Rewrite(script, edit); err != nil || got != want {
			t.Errorf("%s: %v\n got %s\nwant %s", script, err, got, want)
		}
	}
}

func TestQuotedWordsSurviveTheShell(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	alphabet := []rune("ab='\"\\$`*?[]{}~#!&|;<>() \t\né-")
	words := []string{"", "if", "A=b"}
	for range 500 {
		var word []rune
		for range random.IntN(6) {
			word = append(word, alphabet[random.IntN(len(alphabet))])
		}
		words = append(words, string(word))
	}
	script := `printf '%s\0' ` + Join(words)
	out, err := exec.Command("sh", "-c", script).Output()
	if got := strings.Split(string(out), "\x00"); err != nil || !slices.Equal(got[:len(got)-1], words) {
		t.Errorf("sh read %q, %v", got, err)
	}
	if calls, err := Calls(script); err != nil || !slices.Equal(calls[0].Args[2:], words) {
		t.Errorf("Calls read %+v, %v", calls, err)
	}
}
