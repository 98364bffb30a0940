package hooks

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/patchwinnow/winnow/internal/agent/agents"
)

const sampleLog = "../../../fixtures/gates/v1/erosion.jsonl"

func readTrial(t *testing.T, log string) *Trial {
	t.Helper()
	trial, err := ReadTrial(strings.NewReader(log))
	if err != nil {
		t.Fatal(err)
	}
	return trial
}

func fates(trial *Trial) map[string]fate {
	all := map[string]fate{}
	for _, c := range trial.cases {
		all[c.id+" "+c.Check] = c.fate
	}
	return all
}

func TestTheSampleLogStaysReadable(t *testing.T) {
	t.Chdir("../../../fixtures/gates/v1") // the sample names its transcript by a relative path
	trial := readTrial(t, contents(t, "erosion.jsonl")+`{"v": 1, "ts`)
	want := map[string]fate{"u1#0 complexity_delta": actedOn, "u1#1 contract_drift": notActedOn, "u3#0 complexity_delta": notApplied}
	if diff := cmp.Diff(want, fates(trial)); diff != "" {
		t.Error(diff)
	}
	text := trial.Report().Text()
	for _, part := range []string{"clean 1, advisory 1, blocked 1, degraded 1, skipped 1", "left out: 6.", "rate: 1.00 (1 of 1 observed)"} {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in %s", part, text)
		}
	}
	for _, log := range []string{`{"v": 2, "outcome": "clean"}`, `{"name": "another file"}`} {
		if _, err := ReadTrial(strings.NewReader(log)); err == nil {
			t.Errorf("%s was read", log)
		}
	}
}

func TestWhatBecameOfEachFinding(t *testing.T) {
	d := newDesk(t, map[string]string{"old.py": copyable, "winnow.toml": settled})
	t.Setenv("WINNOW_EROSION_LOG", d.log)
	write := func(id, path, text string, result object) {
		p := d.write(path, text)
		p.ToolUseID = id
		d.erosion(p)
		if d.save(path, text); result != nil && agents.AppendLine(d.transcript, result) != nil {
			t.Fatal("cannot write the transcript")
		}
	}
	claude := func(id string, failed bool) object {
		return object{"message": object{"content": []object{{"type": "tool_result", "tool_use_id": id, "is_error": failed}}}}
	}
	codex := func(id, output string) object {
		return object{"payload": object{"type": "custom_tool_call_output", "call_id": id, "output": output}}
	}
	tangled := "def f(x):\n    " + branchy + "\n"
	write("refused", "a.py", tangled, claude("refused", true))
	write("lost", "b.py", tangled, nil)
	write("once", "c.py", tangled, claude("once", false))
	write("failed-fix", "c.py", simple, claude("failed-fix", true))
	write("kept", "d.py", tangled, codex("kept", "Exit code: 0\nOutput:\nSuccess. Updated the following files:\nM d.py\n"))
	write("other", "d.py", tangled+"y = 1\n", claude("other", false))
	write("rejected", "e.py", tangled, codex("rejected", "patch rejected by user"))
	write("copy", "f.py", copyable, claude("copy", false))
	write("still", "f.py", copyable+"y = 1\n", claude("still", false))
	write("shared", "f.py", "from old import total\n", claude("shared", false))
	d.session = "two"
	write("elsewhere", "d.py", simple, claude("elsewhere", false))
	want := map[string]fate{
		"refused#0 complexity_delta": notApplied, "lost#0 complexity_delta": unresolved, "once#0 complexity_delta": unobserved,
		"kept#0 complexity_delta": notActedOn, "rejected#0 complexity_delta": notApplied, "copy#0 clone_delta": actedOn,
	}
	if diff := cmp.Diff(want, fates(readTrial(t, contents(t, d.log)))); diff != "" {
		t.Error(diff)
	}
	if err := os.Remove(d.transcript); err != nil {
		t.Fatal(err)
	}
	if report := readTrial(t, contents(t, d.log)).Report(); report.MissingTranscripts != 1 || report.Checks[0].Applied != 0 {
		t.Errorf("without a transcript: %s", report.Text())
	}
}

func trialOf(applied int) *Trial {
	trial := &Trial{}
	for i := range applied {
		c := &trialCase{id: fmt.Sprintf("u%d#0", i), fate: unobserved}
		c.Check, c.Path = cloneDelta, "=cmd.py"
		trial.cases = append(trial.cases, c)
	}
	return trial
}

func TestALabelledSampleDecidesWhetherACheckQualifies(t *testing.T) {
	sample := func(seed int64) string {
		var csv strings.Builder
		if count, err := trialOf(50).WriteSample(&csv, seed); err != nil || count != samplePerCheck {
			t.Fatal(count, err)
		}
		return csv.String()
	}
	blank := sample(0)
	if blank != sample(0) || blank == sample(1) || !strings.Contains(blank, ",'=cmd.py,") {
		t.Errorf("the sample: %s", blank)
	}
	fill := func(wrongs, corrects int) string {
		return strings.Replace(strings.Replace(blank, "delta,,", "delta,wrong,", wrongs), "delta,,", "delta, Correct ,", corrects)
	}
	for _, c := range []struct {
		applied      int
		labels, want string
	}{
		{50, fill(3, 27), "qualifies for block"},
		{50, "\ufeffMy labels\r\n" + strings.NewReplacer(",", ";", "\n", "\r\n").Replace(fill(3, 27)), "0.90 (27 of 30 correct)"},
		{50, strings.ReplaceAll(fill(3, 27), "\n", "\r"), "27 of 30"},
		{50, fill(4, 26), "precision under 90%"},
		{50, fill(0, 1), "1 of a sample of 30 labelled"},
		{49, blank, "49 applied findings, under 50"},
		{50, "finding_id,label\nu1#0,yes\n", `line 2: the label must be correct or wrong, not "yes"`},
		{50, "finding_id,label\nu99#0,wrong\n", "the log has no finding"},
		{50, "finding_id,label\nu1#0,wrong\nu1#0,correct\n", "both correct and wrong"},
		{50, "id,label\n", "no row has the columns"},
	} {
		trial := trialOf(c.applied)
		err := trial.ReadLabels([]byte(c.labels))
		if got := fmt.Sprint(trial.Report().Text(), err); !strings.Contains(got, c.want) {
			t.Errorf("%q is not in %s", c.want, got)
		}
	}
}
