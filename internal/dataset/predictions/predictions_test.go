package predictions_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/patchwinnow/winnow/internal/dataset/predictions"
)

func TestRead(t *testing.T) {
	for text, want := range map[string][]string{
		`{"instance_id":"i","model_name_or_path":"m","model_patch":"p"}`:                       {"i|m|p"},
		`{"instance_id":12,"model_name_or_path":3.5,"model_patch":null}`:                       {"12|3.5|"},
		`{"i": {"model_patch":"p"}}`:                                                           {"i|line-1|p"},
		`{"instance_id":"i","raw_output":["p","q"]}`:                                           {"i|agentless|p", "i|agentless|q"},
		`{"instance_id":"i","raw_output":[]}`:                                                  {"i|line-1|"},
		`{"instance_id":"i","raw_output":"r"}`:                                                 {"i|line-1|r"},
		`{"instance_id":"i","raw_output":["r"],"model_patch":"p"}`:                             {"i|line-1|p"},
		`{"instance_id":"i","diff":"p"}`:                                                       {"i|line-1|bad"},
		"{\"model_patch\":7}\n\nnull\n{\"model_patch\":\"p\"}":                                 {"|line-1|bad", "|line-3|bad", "|line-4|p"},
		`{"instance_id":"i","patch":"p","prefix":"s"}`:                                         {"i|s|p"},
		`{"instance_id":"i","patch":"p","base_commit":"c"}`:                                    {"i|line-1|bad"},
		`{"instance_id":"i","test_result":{"git_patch":"p"},"metadata":{"llm":{"model":"m"}}}`: {"i|m|p"},
		`{"instance_id":"i","test_result":null,"error":"lost"}`:                                {"i|openhands|"},
		`{"org":"o","repo":"r","number":7,"fix_patch":"p"}`:                                    {"o__r-7|line-1|p"},
		`{"instance_id":"i","model_patch":"NaN","cost":[NaN,-Infinity]}`:                       {"i|line-1|NaN"},
	} {
		var got []string
		for p, err := range predictions.Read(strings.NewReader(text)) {
			if err != nil {
				t.Fatal(err)
			}
			if p.Err != nil {
				p.Patch = "bad"
			}
			got = append(got, fmt.Sprintf("%s|%s|%s", p.Instance, p.Model, p.Patch))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestNamesNeverRepeat(t *testing.T) {
	var names predictions.Names
	var got []string
	for _, model := range []string{"m", "m#2", "m", "m", "m#3"} {
		got = append(got, names.Next(model))
	}
	if want := []string{"m", "m#2", "m#3", "m#4", "m#3#2"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
