package swebench_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/patchwinnow/winnow/internal/dataset/swebench"
	"github.com/patchwinnow/winnow/internal/runner"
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

func TestGradingRule(t *testing.T) {
	tests := map[string]runner.Outcome{
		"t.py::passes": runner.Passed, "t.py::fails": runner.Failed, "t.py::skips": runner.Skipped, "t.py::xfails": runner.XFailed,
		"t.py::cut[a b]": runner.Passed, "t.py::mixed[a b]": runner.Passed, "t.py::mixed[a c]": runner.Failed,
		"app.tests.Case.test_it": runner.Passed, "example.test/m::TestGo/sub": runner.Passed,
	}
	source := [][]byte{[]byte("def test_it(self):\n    \"\"\"It works.\"\"\"\n")}
	for name, want := range map[string]string{ // as FAIL_TO_PASS, as PASS_TO_PASS, and under fail_only
		"t.py::passes": "+++", "t.py::xfails": "+++", "t.py::fails": "---", "t.py::skips": "-++", "t.py::absent": "--+",
		"t.py::cut[a": "+++", "t.py::mixed[a": "---", "passes": "+++", "TestGo/sub": "+++", "[100%]": "+++",
		"test_it (app.tests.Case)": "+++", "test_it (app.tests.Case.test_it)": "+++", "It works.": "+++",
	} {
		got := ""
		for _, answers := range []swebench.Answers{{FailToPass: []string{name}}, {PassToPass: []string{name}}, {FailToPass: []string{name}, EvalType: "fail_only"}} {
			got += map[bool]string{true: "+", false: "-"}[answers.Grade(tests, source).Resolved()]
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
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
