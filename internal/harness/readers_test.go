package harness

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

type sample struct {
	Parser, Instance, Version, Log string
	Tests                          map[string]string
}

// samples are logs of tiny projects, with the statuses that swebench 5.0.2 finds in them.
// Those in recorded/ come from the real runners; those in written/ were typed after their formats.
func samples(t testing.TB) (all []sample) {
	lines, err := os.ReadFile("testdata/statuses.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(lines)) {
		var s sample
		if err := json.Unmarshal([]byte(line), &s); err != nil {
			t.Fatal(err)
		}
		log, err := os.ReadFile(filepath.Join("testdata", s.Log))
		if err != nil {
			t.Fatal(err)
		}
		s.Parser, s.Log = Parser(s.Parser, s.Instance, s.Version), string(log)
		all = append(all, s)
	}
	return all
}

func marked(output string) string {
	return "+ : '" + startMarker + "'\n" + output + "\n+ : '" + endMarker + "'\n"
}

func TestReadersAgreeWithTheHarness(t *testing.T) {
	for _, s := range samples(t) {
		for _, ending := range []string{"\n", "\r\n"} {
			report := Grade(Spec{LogParser: s.Parser, FailToPass: []string{"x"}}, strings.ReplaceAll(marked(s.Log), "\n", ending))
			if diff := cmp.Diff(s.Tests, report.Tests); diff != "" {
				t.Errorf("%s with %q: %s", s.Parser, ending, diff)
			}
		}
	}
}

func FuzzLogs(f *testing.F) {
	random, all := rand.New(rand.NewPCG(1, 2)), samples(f)
	for i, s := range all {
		f.Add(uint8(i), s.Log)
		for range 5 {
			other := all[random.IntN(len(all))].Log
			f.Add(uint8(i), s.Log[:random.IntN(len(s.Log))]+other[random.IntN(len(other)):]+s.Log[random.IntN(len(s.Log)):])
		}
	}
	f.Fuzz(func(t *testing.T, sample uint8, log string) {
		parser := all[int(sample)%len(all)].Parser
		report := Grade(Spec{LogParser: parser, FailToPass: []string{"no such test"}}, marked(log))
		if report.Resolved() || report.Result == nil && report.Reason == "" {
			t.Errorf("%s resolves a test that the log does not name, or gives no cause: %+v", parser, report.Outcome)
		}
	})
}

func TestTheLastOfANameCounts(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for parser, lines := range map[string][2]string{
		"pytest": {"PASSED %s", "FAILED %s - why"}, "pytest_v2": {"%s PASSED", "FAILED %s - why"}, "django": {"%s ... ok", "%s ... FAIL"},
		"sympy": {"%s ok", "%s F"}, "gotest": {"  --- PASS: %s (0s)", "--- FAIL: %s (0s)"}, "cargo": {"test %s ... ok", "test %s ... FAILED"},
		"jest": {" ✓ %s (1 ms)", " ✕ %s"}, "tap": {"ok 1 %s", "not ok 2 %s"}, "redis": {"[ok]: %s (1 ms)", "[err]: %s in a.tcl"},
	} {
		want, log := map[string]string{}, ""
		for range 200 {
			name, kind := fmt.Sprintf("test_%c%d", []rune("aé[.")[random.IntN(4)], random.IntN(20)), random.IntN(2)
			want[name], log = []string{passed, failed}[kind], log+fmt.Sprintf(lines[kind], name)+"\n"
		}
		if diff := cmp.Diff(want, readerNamed(parser).all(log).status); diff != "" {
			t.Errorf("%s: %s", parser, diff)
		}
	}
}
