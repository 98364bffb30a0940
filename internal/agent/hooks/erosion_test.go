package hooks

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/patchwinnow/winnow/internal/agent/agents"
)

const (
	simple   = "def f(x):\n    return x\n"
	branchy  = "return 1 if x else 2 if x is None else 3"
	settled  = "complexity_threshold = 2\nboundary_globs = ['*.py']\n"
	copyable = "def total(rows, rate):\n    first = rows[0].price * rate + rows[0].tax * rate\n" +
		"    last = rows[-1].price * rate + rows[-1].tax * rate\n    return round(first + last, 2) + len(rows) * 3\n"
)

func (d *desk) erosion(p agents.Payload) agents.Answer { return Erosion(d.Context(), p, nil) }

func (d *desk) lastRecord() (r record) {
	lines := strings.Split(strings.TrimSpace(contents(d, d.log)), "\n")
	if err := json.Unmarshal([]byte(lines[len(lines)-1]), &r); err != nil {
		d.Fatal(err)
	}
	return r
}

func TestErosionModes(t *testing.T) {
	d := newDesk(t, map[string]string{"a.py": simple})
	for _, c := range []struct{ own, peer, setting, want string }{
		{"", "", "", "advice"},
		{"block", "", "", "block"},
		{"", "block", "", "block"},
		{"advisory", "block", "", "advice"},
		{"", "", "block", "block"},
		{"block", "", "advisory", "advice"},
		{"block", "", "off", "nothing"},
		{"", "off", "block", "nothing"},
		{"blokc", "", "", "advice"},
	} {
		t.Setenv("WINNOW_EROSION_GATE", c.own)
		t.Setenv("AGENTLESS_EROSION_GATE", c.peer)
		if d.save("winnow.toml", settled); c.setting != "" {
			d.save("winnow.toml", settled+"erosion_gate.complexity_delta = '"+c.setting+"'\n")
		}
		d.expect(d.erosion(d.edit("a.py", "return x", branchy)), c.want)
		d.expect(d.erosion(d.patch("*** Update File: a.py\n@@\n-    return x\n+    "+branchy+"\n")), c.want)
	}
}

func TestErosionListsBlockingFindingsFirst(t *testing.T) {
	d := newDesk(t, map[string]string{"a.py": simple, "old.py": copyable, "winnow.toml": settled + "erosion_gate.clone_delta = 'block'\n"})
	text := copyable
	for i := range 20 {
		text += fmt.Sprintf("def g%d(x):\n    %s\n", i, branchy)
	}
	answer := d.erosion(d.write("a.py", text))
	d.expect(answer, "block", "old.py:", "[clone_delta]\nAdvice, which does not block:", "\n  6 more")
}

func TestErosionNeverLogsAnUnjudgedCallAsClean(t *testing.T) {
	d := newDesk(t, map[string]string{"a.py": simple})
	t.Setenv("AGENTLESS_EROSION_LOG", d.log)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	harmless, degradations := d.edit("a.py", "return x", "return -x"), 0
	check := func(answer agents.Answer, outcome string) {
		t.Helper()
		effect := "nothing"
		if outcome == degraded {
			effect, degradations = degraded, degradations+1
		}
		d.expect(answer, effect)
		if logged, _ := agents.Degradations(); d.lastRecord().Outcome != outcome || len(logged) != degradations {
			t.Errorf("want %s and %d degradations: %+v, %+v", outcome, degradations, d.lastRecord(), logged)
		}
	}
	check(d.erosion(harmless), clean)
	if off := d.lastRecord().OffByConfig; !slices.Equal(off, []string{contractDrift}) {
		t.Errorf("off by config: %v", off)
	}
	check(d.erosion(d.write("notes.md", "x")), skipped)
	check(d.erosion(d.write("a.py", "def (")), degraded)
	check(Erosion(t.Context(), agents.Payload{}, errors.New("malformed")), degraded)
	check(Erosion(ended, harmless, nil), degraded)
	for _, settings := range []string{"[", "erosion_gate.complexity_delta = 'blokc'", "erosion_gate.complexity = 'block'"} {
		d.save("winnow.toml", settings)
		check(d.erosion(harmless), degraded)
	}
	if info, err := os.Stat(d.log); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the log: %v, %v", info, err)
	}
}

func TestAPanicIsAnError(t *testing.T) {
	if _, err := bounded(t.Context(), func(context.Context) (int, error) { panic("boom") }); err == nil || !strings.Contains(err.Error(), "boom") {
		t.Errorf("got %v", err)
	}
}

func TestAnUnwritableLogChangesNoDecision(t *testing.T) {
	d := newDesk(t, map[string]string{"a.py": simple, "winnow.toml": settled})
	t.Setenv("WINNOW_EROSION_LOG", d.repo)
	t.Setenv("WINNOW_EROSION_GATE", modeBlock)
	d.expect(d.erosion(d.edit("a.py", "return x", branchy)), "block")
	if logged, _ := agents.Degradations(); len(logged) != 1 {
		t.Errorf("logged %+v", logged)
	}
}

func TestAPatchIsJudgedWholeAndLoggedByFile(t *testing.T) {
	tangled := "def f(x):\n    " + branchy + "\n"
	d := newDesk(t, map[string]string{"a.py": tangled, "b.py": "y = 1\n", "winnow.toml": settled})
	t.Setenv("WINNOW_EROSION_LOG", d.log)
	d.expect(d.erosion(d.patch("*** Update File: a.py\n-def f(x):\n-    "+branchy+"\n*** Update File: b.py\n y = 1\n+def f(x):\n+    "+branchy+"\n")), "nothing")
	if r := d.lastRecord(); strings.Count(contents(t, d.log), "\n") != 2 || r.Rel != "b.py" || len(r.Observed.UnitsOverThreshold) != 1 {
		t.Errorf("the log: %s", contents(t, d.log))
	}
	var ours, sample map[string]any
	line, _, _ := strings.Cut(contents(t, d.log), "\n")
	kept, _, _ := strings.Cut(contents(t, sampleLog), "\n")
	err := errors.Join(json.Unmarshal([]byte(line), &ours), json.Unmarshal([]byte(kept), &sample))
	if got, want := slices.Sorted(maps.Keys(ours)), slices.Sorted(maps.Keys(sample)); err != nil || !slices.Equal(got, want) {
		t.Errorf("the fields are %v, want %v: %v", got, want, err)
	}
}

func TestCopiesAreFoundInALargeRepository(t *testing.T) {
	near := strings.Replace(copyable, "* 3", "* 3 - 1", 1)
	files := map[string]string{"old.py": copyable, "near.py": near}
	for i := range 1000 {
		files[fmt.Sprintf("data/%d.json", i)] = fmt.Sprintf(`{"n": %d}`, i)
	}
	d := newDesk(t, files)
	if _, err := PreviewOf(t.Context(), d.repo); err != nil { // it fills the index
		t.Fatal(err)
	}
	d.expect(d.erosion(d.edit("near.py", " - 1", " - 1 - 2")), "nothing")
	d.expect(d.erosion(d.edit("near.py", " - 1", "")), "advice", "old.py")
	unseen := strings.Replace(copyable, "* 3", "* 3 / 7", 1)
	d.save("unseen.py", unseen)
	d.expect(d.erosion(d.write("new.py", unseen)), "advice", "unseen.py")
}
