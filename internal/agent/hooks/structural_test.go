package hooks

import (
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/patchwinnow/winnow/internal/agent/agents"
)

func (d *desk) check(p agents.Payload) agents.Answer {
	return agents.Guard("test", p, func() (agents.Answer, error) { return Check(p) })
}

func TestWhichSearchesAreBroad(t *testing.T) {
	d := newDesk(t, map[string]string{"a.py": "", "src/b.py": "", "src/deep/c.py": ""})
	for effect, lines := range map[string][]string{
		"block": {
			"rg x", "rg x src", "rg -n -g '*.py' -A 3 x", "rg -e x src", "rg --type py x", "rg --color never x", "rg --files", "rg x a.py src",
			"grep -rn x .", "grep -R x", "grep --color -r x src", "grep -d recurse x src", "grep -r x *", "find . -name '*.py'", "find src -ipath x",
			"cd src && rg x deep", "rg x | head", "ls | rg x src", "(rg x)", "sh -c 'rg x'", "timeout 5 /usr/bin/rg -- -x", "echo $(rg -l x)",
		},
		"nothing": {
			"rg x a.py", "rg src a.py", "rg -e src a.py", "rg -tpy x a.py", "rg --version", "cat a.py | rg x", "rg x <a.py", "ls | grep x", "grep x a.py",
			"grep -rn x a.py", "grep -er a.py", "git grep x", "ls | xargs grep x", "cd src && rg x b.py", "echo 'rg x'", "find . -type d", "$RG x", "cargo test",
		},
		"degraded": {"rg 'x"},
	} {
		for _, line := range lines {
			t.Log(line)
			d.expect(d.check(d.shell(line)), effect)
		}
	}
	d.expect(d.check(d.call("Glob", object{"pattern": "*"})), "block", `"operation": "map"`, " map --focus")
	d.expect(d.check(d.call("Grep", object{"pattern": "x"})), "block")
	d.expect(d.check(d.call("Grep", object{"pattern": "x", "path": "src"})), "block")
	d.expect(d.check(d.call("Grep", object{"pattern": "x", "path": "a.py"})), "nothing")
	d.expect(d.check(d.call("exec_command", object{"cmd": "rg x deep", "workdir": "src"})), "block")
}

func TestWhichCallsUnlockSearches(t *testing.T) {
	d := newDesk(t, map[string]string{"a.py": ""})
	for call, effect := range map[string]string{
		"winnow__orient map": "nothing", "agentless__orient path": "nothing", "winnow__symbols find": "nothing", "winnow__read slice": "nothing",
		"winnow__find_referencing_symbols": "nothing", "winnow__impact blast_radius": "nothing", "winnow__graph path": "nothing",
		"ast_mcp__file_outline": "nothing", "ast-mcp__get_symbol": "nothing", "ctxo__get_logic_slice": "nothing", "winnow__search_symbols": "nothing",
		"winnow__orient health": "block", "winnow__symbols locate": "block", "winnow__read dir": "block", "winnow__capabilities": "block", "other__orient map": "block",
	} {
		tool, operation, _ := strings.Cut("mcp__"+call, " ")
		d.session = call
		if _, err := Mark(d.call(tool, object{"operation": operation})); err != nil {
			t.Fatal(err)
		}
		t.Log(call)
		if d.expect(d.check(d.shell("rg x")), effect); effect == "nothing" && !regexp.MustCompile(ServerMatcher).MatchString(tool) {
			t.Errorf("the installed matcher misses %s", tool)
		}
	}
	d.session = "by the command line"
	t.Setenv("AGENTLESS_GATE_LOG", d.log)
	d.expect(d.check(d.shell("echo winnow map; rg x")), "block")
	d.expect(d.check(d.shell("go tool winnow map --focus x | head")), "nothing")
	d.expect(d.check(d.shell("rg x")), "nothing")
	if log := contents(t, d.log); !regexp.MustCompile(`"denied".*\n.*"native_search_allowed","pattern":"rg x"`).MatchString(log) {
		t.Errorf("the log: %s", log)
	}
}

func TestSearchesPassWithoutTrustworthyState(t *testing.T) {
	d := newDesk(t, map[string]string{"a.py": ""})
	d.session = ""
	d.expect(d.check(d.shell("rg x")), "degraded", "session_id")
	d.session = "one"
	if dir, err := agents.StateDir(structuralGate); err != nil || os.Chmod(dir, 0o777) != nil {
		t.Fatal("cannot open up the state folder", err)
	}
	d.expect(d.check(d.shell("rg x")), "degraded", "others can write")
}

func TestOldSessionsAreForgotten(t *testing.T) {
	d := newDesk(t, map[string]string{"a.py": ""})
	d.check(d.shell("winnow map"))
	long := time.Now().Add(-sessionLife - time.Hour)
	if path, err := agents.SessionFile(structuralGate, d.session); err != nil || os.Chtimes(path, long, long) != nil {
		t.Fatal("cannot age the session", err)
	}
	d.session = "two"
	d.check(d.shell("winnow map"))
	d.session = "one"
	d.expect(d.check(d.shell("rg x")), "block")
}
