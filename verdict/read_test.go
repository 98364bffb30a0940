package verdict_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/patchwinnow/winnow/verdict"
)

func fixture(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile("../fixtures/verdicts/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func read(t *testing.T, text string) *verdict.File {
	t.Helper()
	file, err := verdict.Read(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

// within reports where got lacks something that want has.
func within(want, got any, path string) (differences []string) {
	switch want := want.(type) {
	case map[string]any:
		object, _ := got.(map[string]any)
		for key, value := range want {
			if _, present := object[key]; !present {
				differences = append(differences, path+"."+key+" is missing")
			} else if key != "tier_detail" && key != "reason" {
				differences = append(differences, within(value, object[key], path+"."+key)...)
			}
		}
	case []any:
		list, _ := got.([]any)
		if len(list) != len(want) || list == nil {
			return []string{fmt.Sprintf("%s is %v, want %v", path, got, want)}
		}
		for i := range want {
			differences = append(differences, within(want[i], list[i], path)...)
		}
	default:
		if want != got {
			differences = append(differences, fmt.Sprintf("%s is %v, want %v", path, got, want))
		}
	}
	return differences
}

func holds(t *testing.T, wantJSON, gotJSON string) {
	t.Helper()
	var want, got any
	if err := errors.Join(json.Unmarshal([]byte(wantJSON), &want), json.Unmarshal([]byte(gotJSON), &got)); err != nil {
		t.Fatal(err)
	}
	for _, difference := range within(want, got, "") {
		t.Error(difference)
	}
}

func TestTheLadderAgreesWithAgentlessMCP(t *testing.T) {
	ranking, _ := json.Marshal(vote(t, read(t, fixture(t, "v0/verdicts.jsonl")), verdict.Ladder))
	holds(t, fixture(t, "v0/vote.json"), string(ranking))

	if red := vote(t, read(t, fixture(t, "v0/verdicts.red-baseline.jsonl")), verdict.Ladder); red.Winner != nil || red.Tier != verdict.TierNone {
		t.Errorf("an unverified baseline gave %+v", red)
	}
}

func TestStoredFilesOpenWhole(t *testing.T) {
	for name, winner := range map[string]string{"v0/verdicts.jsonl": "01-fix", "v1/demo.jsonl": "02-fix"} {
		stored := fixture(t, name)
		file := read(t, stored)
		var written strings.Builder
		if err := file.Write(&written); err != nil {
			t.Fatal(err)
		}
		again := strings.Split(written.String(), "\n")
		for i, line := range strings.Split(strings.TrimSpace(stored), "\n") {
			holds(t, line, again[i])
		}
		read(t, written.String())
		for _, strategy := range verdict.Strategies() {
			if got := vote(t, file, strategy).Winner; *got != winner {
				t.Errorf("%s, %s: the winner is %s, want %s", name, strategy, *got, winner)
			}
		}
	}
}

func TestAStoredBatchOpens(t *testing.T) {
	const dir = "../fixtures/batches/v1"
	summary, err := verdict.ReadSummary(dir)
	if err != nil {
		t.Fatal(err)
	}
	instance := summary.Instances[0]
	file, err := instance.Read(dir)
	if err != nil {
		t.Fatal(err)
	}
	if got := vote(t, file, summary.Strategy).Winner; *got != *instance.Winner || file.Funnel() != instance.Funnel || !instance.Grading.WinnerResolved {
		t.Errorf("the verdicts give %s and %+v, the summary %+v", *got, file.Funnel(), instance)
	}
}

func TestFilesAsPeopleSaveThemReadAlike(t *testing.T) {
	clean := fixture(t, "v1/demo.jsonl")
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	first, rest, _ := strings.Cut(clean, "\n")
	for name, text := range map[string]string{
		"CRLF": crlf, "BOM": "\uFEFF" + clean, "UTF-16": utf16, "blank lines": "\n" + strings.ReplaceAll(clean, "\n", "\n \n"),
		"no final newline": strings.TrimSpace(clean), "a later kind of record": first + "\n{\"record\":\"new\"}\n" + rest,
	} {
		if diff := cmp.Diff(read(t, clean), read(t, text)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestEveryCutIsRefusedAndCanBeResumed(t *testing.T) {
	whole := strings.TrimSpace(fixture(t, "v1/demo.jsonl"))
	for cut := 0; cut < len(whole); cut++ {
		if cut%97 != 0 && whole[cut] != '\n' && whole[cut-1] != '\n' {
			continue
		}
		if _, err := verdict.Read(strings.NewReader(whole[:cut])); !errors.Is(err, verdict.ErrIncomplete) {
			t.Fatalf("cut at byte %d: %v", cut, err)
		}
		if lines := strings.Count(whole[:cut+1], "\n"); lines > 0 {
			if file, err := verdict.ReadPartial(strings.NewReader(whole[:cut])); err != nil || len(file.Candidates) != lines-1 {
				t.Fatalf("cut at byte %d: %v", cut, err)
			}
		}
	}
}

func TestDamageIsNamed(t *testing.T) {
	clean := fixture(t, "v1/demo.jsonl")
	for want, text := range map[string]string{
		`line 2: regression is "great"`: strings.Replace(clean, `"regression":"passed"`, `"regression":"great"`, 1),
		`line 2: regression is ""`:      strings.Replace(clean, `"regression":"passed",`, ``, 1),
		"upgrade winnow":                strings.Replace(clean, `"format_version":1`, `"format_version":99`, 1),
		"a second run":                  clean + clean,
		"occurs twice":                  strings.Replace(clean, `"index":1,`, `"index":0,`, 1),
		"not a verdict file":            `{"instance_id": "x"}`,
		"not a JSON record":             "hello\n",
	} {
		if _, err := verdict.Read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(fixture(f, "v0/verdicts.jsonl")))
	f.Add([]byte(fixture(f, "v1/demo.jsonl")))
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := verdict.Read(bytes.NewReader(data))
		if err != nil {
			return
		}
		for _, strategy := range verdict.Strategies() {
			if ranking, err := file.Vote(strategy); err == nil && ranking.Winner != nil && file.Find(*ranking.Winner).Apply.Status != verdict.ApplyOK {
				t.Errorf("%s picked a candidate that did not apply", strategy)
			}
		}
	})
}
