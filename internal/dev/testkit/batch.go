package testkit

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// Benchmark is the input of a batch that needs only sh and git.
type Benchmark struct{ Instances, Predictions, Envs, Repos string }

// NewBenchmark makes the instances calc-0, calc-1, ... Each has a fix, its duplicate, a patch that changes
// no result, one that breaks a test and one that does not apply. before starts each test command.
func NewBenchmark(t testing.TB, count int, before string) Benchmark {
	t.Helper()
	check := func(name, call, want string) string {
		return fmt.Sprintf(`if [ "$(%s)" = %s ]; then echo "ok - %s"; else echo "not ok - %[3]s"; exit 1; fi`+"\n", call, want, name)
	}
	zero := check("zero", "add 1 0", "1")
	repo := Repo(t, map[string]string{"calc.sh": "add() { echo $(($1 - $2)); }\n", "tests/run.sh": ". ./calc.sh\n" + zero})
	base, dir := Git(t, repo, "rev-parse", "HEAD"), t.TempDir()
	Git(t, dir, "clone", "-q", "--bare", repo, filepath.Join("repos", "calc"))
	var instances, predictions bytes.Buffer
	add := func(to *bytes.Buffer, record map[string]any) {
		if err := json.NewEncoder(to).Encode(record); err != nil {
			t.Fatal(err)
		}
	}
	for n := range count {
		id := fmt.Sprint("calc-", n)
		add(&instances, map[string]any{
			"instance_id": id, "repo": "acme/calc", "base_commit": base, "FAIL_TO_PASS": []string{"sum"}, "PASS_TO_PASS": []string{"zero"},
			"test_patch": "--- a/tests/run.sh\n+++ b/tests/run.sh\n@@ -2 +2,2 @@\n " + zero + "+" + check("sum", "add 2 3", "5"),
		})
		fix := fmt.Sprintf("$1 + $2 + 0 * %d", n) // no two instances have the same winner
		for _, p := range [][2]string{{"fix", fix}, {"twin", fix}, {"idle", "$1 - 2 * $2"}, {"wrong", "$2"}} {
			patch := "--- a/calc.sh\n+++ b/calc.sh\n@@ -1 +1 @@\n-add() { echo $(($1 - $2)); }\n+add() { echo $((" + p[1] + ")); }\n"
			add(&predictions, map[string]any{"instance_id": id, "model_name_or_path": p[0], "model_patch": patch})
		}
		add(&predictions, map[string]any{"instance_id": id, "model_name_or_path": "prose", "model_patch": "I cannot fix this."})
	}
	WriteFiles(t, dir, map[string]string{
		"instances.jsonl": instances.String(), "predictions.jsonl": predictions.String(),
		"envs.toml": fmt.Sprintf("[default]\nreport = 'tap'\ntimeout = 600\ntest_cmd = %q\n", before+"\nsh tests/run.sh"),
	})
	in := func(name string) string { return filepath.Join(dir, name) }
	return Benchmark{Instances: in("instances.jsonl"), Predictions: in("predictions.jsonl"), Envs: in("envs.toml"), Repos: in("repos")}
}

// SameBatch requires two batches' folders to hold the same files with the same bytes, apart from timings and job counts.
func SameBatch(t testing.TB, want, got string) {
	t.Helper()
	if diff := cmp.Diff(readBatch(t, want), readBatch(t, got)); diff != "" {
		t.Errorf("the batches differ (-want +got):\n%s", diff)
	}
}

func readBatch(t testing.TB, dir string) map[string]string {
	t.Helper()
	varying := regexp.MustCompile(`"(duration|jobs)": ?[-+.e\d]+|,"seconds":\{[^}]*\}`)
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		files[name] = strings.ReplaceAll(varying.ReplaceAllString(string(data), ""), `,"`, ",\n\"") // short lines make a readable diff
		return err
	})
	if err != nil || files["summary.json"] == "" {
		t.Fatalf("%s is not a finished batch: %v", dir, err)
	}
	return files
}
