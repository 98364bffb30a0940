package pipeline

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/dev/testkit"
	"github.com/patchwinnow/winnow/verdict"
)

// contest is a project whose candidates give whole files.
type contest struct {
	files map[string]string
	Request
}

func newContest(t *testing.T, command string, files map[string]string) *contest {
	t.Helper()
	return &contest{files, Request{Repo: testkit.Repo(t, files), TestCommand: command, Options: Options{CacheDir: t.TempDir()}}}
}

func (c *contest) enter(id string, files map[string]string) {
	var patch strings.Builder
	for _, name := range slices.Sorted(maps.Keys(files)) {
		fmt.Fprintf(&patch, "%s\n<<<<<<< SEARCH\n%s=======\n%s>>>>>>> REPLACE\n", name, c.files[name], files[name])
	}
	c.Candidates = append(c.Candidates, candidates.NewEntry(id, patch.String()))
}

func defaultVote(t *testing.T, file *verdict.File) verdict.Ranking {
	t.Helper()
	ranking, err := file.Vote("")
	if err != nil || ranking.Winner == nil {
		t.Fatalf("no winner: %v, %+v", err, ranking)
	}
	return ranking
}

// cells words each set's row of the matrix, by "author on rival".
func cells(file *verdict.File) map[string]string {
	all := map[string]string{}
	for _, set := range file.Run.RivalTests {
		all[set.Authors[0]+" on the base"] = fmt.Sprint("fails ", set.Reproducing)
		for _, c := range file.Candidates {
			for _, r := range set.Results {
				if r.ExecutionGroup == c.ExecutionGroup && len(r.Failed)+len(r.Excused) > 0 {
					all[set.Authors[0]+" on "+c.ID] = fmt.Sprint("fails ", r.Failed, ", excused ", r.Excused)
				}
			}
		}
	}
	return all
}

func sameCells(t *testing.T, file *verdict.File, want map[string]string) {
	t.Helper()
	if diff := cmp.Diff(want, cells(file)); diff != "" {
		t.Errorf("the matrix differs (-want +got):\n%s", diff)
	}
}

const oldPythonTests = "import unittest, m\nclass T(unittest.TestCase):\n    def test_old(self):\n        assert m.sign(2) == 1\n"

func pythonContest(t *testing.T) *contest {
	t.Helper()
	return newContest(t, plainPython(t)+" -m unittest", map[string]string{"m.py": "def sign(x):\n    return 1\n", "test_m.py": oldPythonTests})
}

func pythonCase(name, claim string) string {
	return fmt.Sprintf("    def test_%s(self):\n        assert %s\n", name, claim)
}

func TestRivalsTestsFindTheWholeFix(t *testing.T) {
	t.Parallel()
	c := pythonContest(t)
	c.enter("partial", map[string]string{
		"m.py":      "def _flip(x):\n    return -1\ndef sign(x):\n    return _flip(x) if x < 0 else 1\n",
		"test_m.py": oldPythonTests + pythonCase("flip", "m._flip(0)") + pythonCase("minus", "m.sign(-2) == -1") + pythonCase("easy", "True"),
	})
	c.enter("inert", map[string]string{"m.py": "def sign(x):\n    return +1\n"})
	c.enter("whole", map[string]string{
		"m.py":      "def sign(x):\n    return (x > 0) - (x < 0)\n",
		"test_m.py": oldPythonTests + pythonCase("zero", "m.sign(0) == 0") + pythonCase("wrong", "False"),
	})
	c.Output = filepath.Join(t.TempDir(), "v.jsonl")
	file := mustValidate(t, c.Request)
	want := map[string]string{
		"partial on the base": "fails [test_m.T.test_flip test_m.T.test_minus]",
		"partial on inert":    "fails [test_m.T.test_minus], excused [test_m.T.test_flip]",
		"partial on whole":    "fails [], excused [test_m.T.test_flip]",
		"whole on the base":   "fails [test_m.T.test_zero]",
		"whole on partial":    "fails [test_m.T.test_zero], excused []",
		"whole on inert":      "fails [test_m.T.test_zero], excused []",
	}
	sameCells(t, file, want)
	if ranking := defaultVote(t, file); *ranking.Winner != "whole" || !ranking.Good || file.Find("whole").Regression != verdict.Passed {
		t.Errorf("the ranking is %+v", ranking)
	}

	c.Resume = true
	resumed := mustValidate(t, c.Request)
	if red := defaultVote(t, resumed).LeavesRed; !slices.Equal(red, []string{"test_m.T.test_wrong"}) {
		t.Errorf("the winner is said to leave %q red", red)
	}
	if sameCells(t, resumed, want); resumed.End.Seconds[stageRivals] > 0 {
		t.Error("resuming ran the rivals' tests again")
	}
	c.Resume, c.NoRivals = false, true
	sameCells(t, mustValidate(t, c.Request), map[string]string{})
}

func TestOnePrivateImportDoesNotExcuseAWholeFile(t *testing.T) {
	t.Parallel()
	c := pythonContest(t)
	c.enter("wrong", map[string]string{"m.py": "def sign(x):\n    return -1 if x < 0 or x > 9 else 1\n"})
	c.enter("right", map[string]string{
		"m.py": "def _flip(x):\n    return -1\ndef sign(x):\n    return _flip(x) if x < 0 else 1\n",
		"test_m.py": "from m import (\n    _flip,  # new\n    sign,\n)\n" + oldPythonTests +
			pythonCase("flip", "_flip(0)") + pythonCase("minus", "sign(-2) == -1") + pythonCase("large", "sign(10) == 1"),
	})
	sameCells(t, mustValidate(t, c.Request), map[string]string{
		"right on the base": "fails [test_m.T.test_flip test_m.T.test_minus]",
		"right on wrong":    "fails [test_m.T.test_large], excused [test_m.T.test_flip]",
	})
}

func TestAPrivateNameInAHelperExcusesEveryTest(t *testing.T) {
	t.Parallel()
	c := pythonContest(t)
	c.enter("plain", map[string]string{"m.py": "def sign(x):\n    return -1 if x < 0 else 1\n"})
	c.enter("named", map[string]string{
		"m.py": "NEG = -1\ndef sign(x):\n    return NEG if x < 0 else 1\n",
		"test_m.py": "from m import NEG\ndef want():\n    return NEG\n" + oldPythonTests +
			pythonCase("const", "NEG") + pythonCase("minus", "m.sign(-2) == want()"),
	})
	if got := cells(mustValidate(t, c.Request))["named on plain"]; !strings.HasPrefix(got, "fails [], excused") {
		t.Errorf("a right rival %s", got)
	}
}

func TestACandidateThatFailsItsOwnTestLosesATie(t *testing.T) {
	t.Parallel()
	c := pythonContest(t)
	c.enter("partial", map[string]string{
		"m.py":      "def sign(x):\n    return -1 if x < 0 else 1\n",
		"test_m.py": oldPythonTests + pythonCase("minus", "m.sign(-2) == -1") + pythonCase("zero", "m.sign(0) == 0"),
	})
	c.enter("whole", map[string]string{"m.py": "def sign(x):\n    return (x > 0) - (x < 0)\n"})
	if ranking := defaultVote(t, mustValidate(t, c.Request)); *ranking.Winner != "whole" || ranking.Tied != nil || ranking.LeavesRed != nil {
		t.Errorf("the ranking is %+v", ranking)
	}
}

func TestARewrittenTestIsDisputedUnlessARivalFixesAsMuchWithoutIt(t *testing.T) {
	t.Parallel()
	c := pythonContest(t)
	minus := pythonCase("minus", "m.sign(-1) == -1")
	c.enter("idle", map[string]string{"m.py": "def sign(x):\n    return +1\n"})
	c.enter("rewrites", map[string]string{
		"m.py": "def sign(x):\n    return x\n", "test_m.py": strings.Replace(oldPythonTests, "== 1", "== 2", 1) + minus,
	})
	file := mustValidate(t, c.Request)
	alone := defaultVote(t, file)
	if *alone.Winner != "rewrites" || !alone.Good || len(alone.Disputed) != 1 || alone.Disputed[0].Test != "test_m.T.test_old" {
		t.Errorf("beside a patch that fixes nothing, the ranking is %+v", alone)
	}
	if file.Find("rewrites").Regression != verdict.Failed {
		t.Error("a candidate's own version of a test gave its verdict")
	}
	c.enter("keeps", map[string]string{"m.py": "def sign(x):\n    return (x > 0) - (x < 0)\n"})
	ranking := defaultVote(t, mustValidate(t, c.Request))
	if *ranking.Winner != "keeps" || len(ranking.Disputed) != 1 || !ranking.Disputed[0].Upheld {
		t.Errorf("beside one that fixes as much, it is %+v", ranking)
	}
}

func TestAnotherPartOfTheCommandIsDisputedOnlyIfOwnTestsSatisfyIt(t *testing.T) {
	t.Parallel()
	for check, good := range map[string]bool{"! grep -q abs m.py": false, "! grep -q abs m.py || grep -q minus test_m.py": true} {
		c := pythonContest(t)
		c.TestCommand += " && { " + check + "; }"
		c.enter("inert", map[string]string{"m.py": "def sign(x):\n    return +1\n"})
		c.enter("fix", map[string]string{
			"m.py": "def sign(x):\n    return x // abs(x)\n", "test_m.py": oldPythonTests + pythonCase("minus", "m.sign(-2) == -1"),
		})
		if ranking := defaultVote(t, mustValidate(t, c.Request)); (*ranking.Winner == "fix") != good {
			t.Errorf("with %q the ranking is %+v", check, ranking)
		}
	}
}

func TestAFixThatOnlyItsOwnTestLoadsCanWin(t *testing.T) {
	t.Parallel()
	c := newContest(t, plainPython(t)+" -m unittest", map[string]string{
		"m.py": "def sign(x):\n    return 1\n", "test_m.py": oldPythonTests, "untested.py": "def half(x):\n    return x\n",
	})
	c.enter("wrong", map[string]string{"untested.py": "def half(x):\n    return x * 2\n"})
	c.enter("right", map[string]string{
		"untested.py":  "def half(x):\n    return x / 2\n",
		"test_half.py": "import unittest, untested\nclass T(unittest.TestCase):\n" + pythonCase("half", "untested.half(4) == 2"),
	})
	if ranking := defaultVote(t, mustValidate(t, c.Request)); *ranking.Winner != "right" || len(ranking.Excluded) != 1 {
		t.Errorf("the ranking is %+v", ranking)
	}
}

func TestATestThatDoesNotCompileWithARivalSaysNothingOfIt(t *testing.T) {
	t.Parallel()
	const head, tests = "package x\n\n", "package x\n\nimport \"testing\"\n\nfunc TestOld(t *testing.T) { Size() }\n"
	c := newContest(t, "go test -vet=off .", map[string]string{
		"go.mod": "module x\n\ngo 1.21\n", "a.go": head + "func Size() int { return 0 }\n", "a_test.go": tests,
	})
	c.enter("helper", map[string]string{
		"a.go": head + "func one() int { return 1 }\n\nfunc Size() int { return one() }\n",
		"a_test.go": strings.Replace(tests, `"testing"`, `(f "fmt"; "testing")`, 1) +
			"\nfunc TestOne(t *testing.T) { f.Print(one()) }\n\nfunc TestSize(t *testing.T) { if Size() != 1 { t.Fail() } }\n",
	})
	c.enter("plain", map[string]string{"a.go": head + "func Size() int { return 1 }\n"})
	c.enter("wrong", map[string]string{"a.go": head + "func Size() int { return 2 }\n"})
	sameCells(t, mustValidate(t, c.Request), map[string]string{
		"helper on the base": "fails [x::TestOne x::TestSize]", "helper on plain": "fails [], excused [x::TestOne]",
		"helper on wrong": "fails [x::TestSize], excused [x::TestOne]",
	})
}

func TestInlineTestsAreGraftedOntoRivals(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "cargo")
	source := func(value, more string) string {
		return fmt.Sprintf("pub fn size() -> i32 {\n    %s\n}\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn old() {\n        super::size();\n    }\n%s}\n", value, more)
	}
	c := newContest(t, "cargo test --offline --lib", map[string]string{
		"Cargo.toml": "[package]\nname = \"x\"\nversion = \"0.1.0\"\nedition = \"2021\"\n", "src/lib.rs": source("0", ""),
	})
	c.PassEnv = []string{"CARGO_HOME", "RUSTUP_HOME"}
	c.enter("wrong", map[string]string{"src/lib.rs": source("2", "")})
	c.enter("right", map[string]string{"src/lib.rs": source("1", "    #[test]\n    fn one() {\n        assert_eq!(super::size(), 1);\n    }\n")})
	if ranking := defaultVote(t, mustValidate(t, c.Request)); *ranking.Winner != "right" || len(ranking.Differences) != 1 {
		t.Errorf("the ranking is %+v", ranking)
	}
}

func TestALargePoolTriesOnlySomeSets(t *testing.T) {
	t.Parallel()
	c := newContest(t, "sh check.sh", map[string]string{"lib.sh": "n=0\n", "check.sh": ". ./lib.sh\n"})
	for n := 1; n <= maxRivalSets+2; n++ {
		c.enter(fmt.Sprint(n), map[string]string{"lib.sh": fmt.Sprintf("n=%d\n", n), "check.sh": fmt.Sprintf(". ./lib.sh\ntest $n -ge %d\n", n)})
	}
	file := mustValidate(t, c.Request)
	for i, set := range file.Run.RivalTests {
		if tried := i < maxRivalSets; set.Cut == tried || tried && len(set.Results) != len(c.Candidates) {
			t.Errorf("set %d is %+v", i, set)
		}
	}
	if got := cells(file); len(file.Run.RivalTests) != len(c.Candidates) || got["3 on 2"] != "fails [(the test command)], excused []" || got["2 on 3"] != "" {
		t.Errorf("%d sets, and the matrix %v", len(file.Run.RivalTests), got)
	}
}
