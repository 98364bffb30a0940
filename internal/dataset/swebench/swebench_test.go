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
	for content, want := range map[string]string{"PAR1 cut off": "Parquet", "\n{\"instance_id\": \"a\"}\n": "record 2: an instance needs"} {
		path := filepath.Join(t.TempDir(), "instances")
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
		if _, err := instancesOf(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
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
