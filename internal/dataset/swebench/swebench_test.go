package swebench_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/patchwinnow/winnow/internal/dataset/swebench"
)

func instancesOf(path string) (all []swebench.Instance, err error) {
	for instance, err := range swebench.ReadInstances(path) {
		if err != nil {
			return nil, err
		}
		all = append(all, instance)
	}
	return all, nil
}

// The Parquet files were written by pyarrow: one with lists as lists, one with lists as JSON strings.
func TestEveryFormOfInstancesReadsAlike(t *testing.T) {
	want, err := instancesOf("../../../fixtures/instances/two.jsonl")
	if err != nil || len(want) != 2 || want[0].Version != "1.10" || len(want[0].PassToPass) != 2 {
		t.Fatalf("%+v, %v", want, err)
	}
	for _, name := range []string{"lists.parquet", "strings.parquet", "list.json", "map.json"} {
		got, err := instancesOf("../../../fixtures/instances/" + name)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v %s", name, err, diff)
		}
	}
}

func TestBadInstancesNameTheCause(t *testing.T) {
	for _, c := range []struct{ name, content, want string }{
		{"i", "PAR1 cut off", "Parquet"},
		{"i", "\n{\"instance_id\": \"a\"}\n", "record 2: an instance needs"},
		{"i", "// a note\n{\n}\n", "JSON with nothing around it"},
		{"i", `{"eval_timeout": "n/a"}`, `eval_timeout is "n/a"`},
		{"i.csv", "instance_id;eval_timeout\ni;1.200\n", `eval_timeout is "1.200"`},
		{"i", `{"eval_timeout": 1e30}`, `eval_timeout is "1e30"`},
		{"i.csv", "instance_id,repo,base_commit\ncaf\xe9,o/r,c\n", "record 1: the text is not UTF-8"},
		{"i.csv", "instance_id,repo,base_commit\ri,o/r,c\r", "bare CR"},
		{"i.csv", "i\x00d\x00", "UTF-16"},
		{"i.csv", "instance_id\n" + strings.Repeat("x", 129<<20), "limit of 128 MiB"},
	} {
		path := filepath.Join(t.TempDir(), c.name)
		if err := os.WriteFile(path, []byte(c.content), 0o644); err != nil {
			t.Fatal(err)
		}
		if _, err := instancesOf(path); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestTablesAsSpreadsheetsSaveThem(t *testing.T) {
	for _, separator := range []string{",", ";", "\t"} {
		table := "instance_id|image|repo|base_commit|eval_timeout|FAIL_TO_PASS\r\n  \r\ni||o/r|c|90|\"['a,b;c']\"\r\n"
		i := instanceOf(t, "i.csv", strings.ReplaceAll(table, "|", separator))
		if i.Repo != "o/r" || i.Timeout != 90 || strings.Join(i.FailToPass, " ") != "a,b;c" {
			t.Errorf("%q: got %+v", separator, i)
		}
	}
}

func TestFileNamesStayInTheirFolder(t *testing.T) {
	for name, want := range map[string]string{"org/model": "org__model", "..": "%2E.", "../x": "%2E.__x", "a\nb": "a%0Ab"} {
		if got := swebench.FileName(name); got != want {
			t.Errorf("FileName(%q) = %q, want %q", name, got, want)
		}
	}
}
