package candidates_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/dev/testkit"
)

var goodPatch = formats["diff"](at(0, "+é"))

func prediction(instance, model string) string {
	text, _ := json.Marshal(map[string]string{"instance_id": instance, "model_name_or_path": model, "model_patch": goodPatch}) // strings cannot fail
	return string(text)
}

func loadFile(t *testing.T, name, content, instance string) ([]candidates.Entry, error) {
	dir := t.TempDir()
	testkit.WriteFiles(t, dir, map[string]string{name: content})
	return candidates.Load(filepath.Join(dir, name), instance)
}

// wantEntries takes "id" for a candidate that is goodPatch, and "id status" for one that is refused.
func wantEntries(t *testing.T, entries []candidates.Entry, err error, want ...string) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, entry := range entries {
		if c := entry.Parse(); len(c.Problems) > 0 {
			got = append(got, entry.ID+" "+string(c.Problems[0].Status))
		} else if got = append(got, entry.ID); c.Edits()[0].Replace != "é" {
			t.Errorf("%s has the edits %v", entry.ID, c.Edits())
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLoadFolder(t *testing.T) {
	dir := t.TempDir()
	files := map[string]string{"b.diff": goodPatch, "a.v2.txt": savings["powershell"](goodPatch), "empty": "", "huge.diff": "", "image.png": "\x89PNG\r\n\x00\x00"}
	for _, litter := range []string{".DS_Store", "._b.diff", "b.diff~", "#b.diff#", "Thumbs.db", "desktop.ini", "b.diff:Zone.Identifier", "__MACOSX/b.diff"} {
		files[litter] = "x"
	}
	testkit.WriteFiles(t, dir, files)
	in := func(name string) string { return filepath.Join(dir, name) }
	if err := errors.Join(os.Truncate(in("huge.diff"), candidates.MaxBytes+1), os.Symlink("gone", in("link")), syscall.Mkfifo(in("pipe"), 0o600)); err != nil {
		t.Fatal(err)
	}
	entries, err := candidates.Load(dir, "")
	wantEntries(t, entries, err, "a.v2", "b", "empty empty", "huge too_large", "image unreadable", "link unreadable", "pipe unreadable")
}

func TestLoadUnusableFolder(t *testing.T) {
	for want, files := range map[error]map[string]string{
		candidates.ErrNoCandidates: {".DS_Store": "x"},
		candidates.ErrRepeatedID:   {"a.diff": goodPatch, "a.txt": goodPatch},
	} {
		dir := t.TempDir()
		testkit.WriteFiles(t, dir, files)
		if _, err := candidates.Load(dir, ""); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}

func TestLoadPredictionsAsPeopleSaveThem(t *testing.T) {
	one, two := prediction("bug", "m"), prediction("bug", "m")
	for shape, text := range map[string]string{
		"lines": one + "\n" + two + "\n",
		"list":  "[\n" + one + ",\n" + two + "\n]\n",
		"map":   "{\n\"bug\": [" + one + ", " + two + "]\n}\n",
	} {
		for way, save := range savings {
			t.Run(shape+"/"+way, func(t *testing.T) {
				entries, err := loadFile(t, "p.json", save(text), "")
				wantEntries(t, entries, err, "m", "m#2")
			})
		}
	}
}

func TestBadLinesGetTheirOwnVerdicts(t *testing.T) {
	lines := []string{"not JSON", prediction("bug", "a"), `{"model_name_or_path":"b","model_patch":null}`, `{"model_name_or_path":"c","model_patch":7}`, prediction("bug", "d")[:30]}
	entries, err := loadFile(t, "p.jsonl", strings.Join(lines, "\n"), "")
	wantEntries(t, entries, err, "line-1 unreadable", "a", "b empty", "c unreadable", "line-5 unreadable")
}

func TestLoadOneInstance(t *testing.T) {
	entries, err := loadFile(t, "p.jsonl", prediction("x", "a")+"\n"+prediction("y", "b"), "y")
	wantEntries(t, entries, err, "b")
}

func TestLoadSinglePatch(t *testing.T) {
	for name, content := range map[string]string{
		"fix.txt":  goodPatch,
		"fix.json": formats["json"](at(0, "+é")),
		"fix.diff": "--- a/p.jsonl\n+++ b/p.jsonl\n@@ -1,0 +1 @@\n+é\n@@ -2 +3,2 @@\n " + prediction("x", "a") + "\n+{}\n",
	} {
		entries, err := loadFile(t, name, content, "")
		wantEntries(t, entries, err, "fix")
	}
}

func TestALoneEmptyAnswerIsACandidate(t *testing.T) {
	for _, name := range []string{"answer", "answer.txt", "answer.diff", "answer.json"} {
		for _, content := range []string{"", " \r\n", "\uFEFF"} {
			entries, err := loadFile(t, name, content, "")
			wantEntries(t, entries, err, "answer empty")
		}
	}
}

func TestLoadNamesTheFault(t *testing.T) {
	two := prediction("x", "a") + "\n" + prediction("y", "b")
	for _, c := range []struct{ name, content, instance, want string }{
		{"p.jsonl", two, "", "--instance"},
		{"p.jsonl", two, "z", `instance "z"`},
		{"p.jsonl", "\n", "", "no candidates"},
		{"p.jsonl", `{"patch": "x"}`, "", "model_patch"},
		{"p.json", "[" + prediction("x", "a") + ",", "", "invalid JSON after 1 records"},
		{"p.json", "[" + prediction("x", "a")[:20], "", "invalid JSON after 0 records"},
		{"p.json", `[{"instance_id": "x", "text": "y"}]`, "", "model_patch"},
		{"p.jsonl", strings.Repeat(`{"model_patch":""}`+"\n", candidates.MaxCandidates+1), "", fmt.Sprint("limit of ", candidates.MaxCandidates)},
	} {
		if _, err := loadFile(t, c.name, c.content, c.instance); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.60q: got %v, want %q", c.content, err, c.want)
		}
	}
}

func TestLoadUpToTheLimit(t *testing.T) {
	entries, err := loadFile(t, "p.jsonl", strings.Repeat(`{"model_name_or_path":"m","model_patch":""}`+"\n", candidates.MaxCandidates), "")
	if err != nil || len(entries) != candidates.MaxCandidates || entries[len(entries)-1].ID != "m#100000" {
		t.Errorf("got %d entries and %v", len(entries), err)
	}
}
