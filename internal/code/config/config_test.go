package config

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func TestABadKeyCostsNoOther(t *testing.T) {
	config, warnings := LoadFS(fstest.MapFS{
		".agentless-mcp.json": {Data: []byte("\uFEFF" + `{"max_files": 3, "map_budget": 5, "docstrings": "yes", "colour": 1, "complexity_threshold": 7}`)},
		"winnow.toml":         {Data: []byte("complexity_threshold = 12\r\nboundary_globs = ['api/**', '../x']\r\n[gate]\r\n[[silence]]\r\npaths = ['gen/**']\r\n")},
	})
	if config.MaxFiles != 3 || config.MapBudget != 0 || config.ComplexityThreshold != 12 || !slices.Equal(config.BoundaryGlobs, []string{"api/**"}) || len(config.Silence) != 1 {
		t.Errorf("got %+v", config)
	}
	for i, want := range []string{"colour: no such key", "docstrings: expected true or false", "map_budget: 5 is not from 200 to 64000", `dropped ["../x"]`} {
		if len(warnings) != 4 || !strings.Contains(warnings[i], want) {
			t.Fatalf("no %q in %q", want, warnings)
		}
	}
}

func TestAMalformedFileIsIgnoredWithItsLine(t *testing.T) {
	config, warnings := LoadFS(fstest.MapFS{"winnow.toml": {Data: []byte("max_files = 3\n[oops\n")}})
	if config.MaxFiles != 10 || len(warnings) != 1 || !strings.Contains(warnings[0], "winnow.toml was ignored: line 2") {
		t.Errorf("got %d files and %q", config.MaxFiles, warnings)
	}
}

func TestMatches(t *testing.T) {
	for _, c := range []struct {
		glob, path string
		want       bool
	}{
		{"src/*.py", "src/a.py", true}, {"src/*.py", "src/b/a.py", false}, {"**/a.py", "a.py", true},
		{"src/**", "src/b/a.py", true}, {"app/[id]/*.ts", "app/[id]/a.ts", true}, {"app/[id]/*.ts", "app/i/a.ts", false},
	} {
		if got := Matches([]string{c.glob}, c.path); got != c.want {
			t.Errorf("%s on %s: got %v", c.glob, c.path, got)
		}
	}
}

func TestStoredSettingsOpenWhole(t *testing.T) {
	want := Config{
		TestCmd: "pytest tests", MapBudget: 4000, MaxFiles: 20, Granularity: "file", Docstrings: true, Stoplist: []string{"get", "run"}, RelationWeights: true,
		Languages: map[string]Language{"python": {Files: []string{".bzl", "SConstruct"}}}, Layers: []Layer{{"core", []string{"src/core/**"}}},
		EntryPoints: []string{"scripts/**"}, ComplexityThreshold: 15, BoundaryGlobs: []string{"src/api/**"},
		Silence: []Silence{{[]string{"examples/**"}, []string{"undeclared_imports"}}}, ErosionGate: map[string]string{"complexity_delta": "block"},
		SafeEdit: SafeEdit{Sensitivity: "strict", MinDependents: 10},
	}
	if got, warnings := Load("../../../fixtures/settings/v1"); !reflect.DeepEqual(got, want) || len(warnings) > 0 {
		t.Errorf("got %+v with %q", got, warnings)
	}
}
