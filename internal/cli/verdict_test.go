package cli_test

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

// verdict FILE WHO FIELD=VALUE... checks one record of a JSONL file, or a JSON
// file when WHO is ".". WHO is a candidate's id, an instance_id or a kind of
// record. FIELD is a dotted path, and FIELD~PATTERN matches a regular expression.
func verdictHas(ts *testscript.TestScript, _ bool, args []string) {
	in := json.NewDecoder(strings.NewReader(ts.ReadFile(args[0])))
	for in.More() {
		var record map[string]any
		ts.Check(in.Decode(&record))
		if who := args[1]; who != "." && record["id"] != who && record["record"] != who && record["instance_id"] != who {
			continue
		}
		for _, check := range args[2:] {
			split := strings.IndexAny(check, "=~")
			got, want := field(record, check[:split]), check[split+1:]
			if check[split] == '=' && got != want || check[split] == '~' && !regexp.MustCompile(want).MatchString(got) {
				ts.Fatalf("%s: %s is %s, want %s\n%s", args[1], check[:split], got, want, field(record, ""))
			}
		}
		return
	}
	ts.Fatalf("%s has no record %s", args[0], args[1])
}

func field(value any, path string) string {
	for name := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '.' }) {
		object, _ := value.(map[string]any)
		list, _ := value.([]any)
		value = object[name]
		if index, err := strconv.Atoi(name); err == nil && index < len(list) {
			value = list[index]
		}
	}
	if text, ok := value.(string); ok {
		return text
	}
	encoded, _ := json.Marshal(value)
	return string(encoded)
}
