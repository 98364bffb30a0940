package verdict

import (
	"cmp"
	"flag"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/patchwinnow/winnow/internal/dev/testkit"
)

var update = flag.Bool("update", false, "rewrite the snapshot of the format")

func TestSnapshotOfTheFormat(t *testing.T) {
	lines := slices.Concat(
		keysOf("run", reflect.TypeFor[Run]()), keysOf("candidate", reflect.TypeFor[Candidate]()), keysOf("end", reflect.TypeFor[End]()),
		keysOf("summary", reflect.TypeFor[Summary]()), keysOf("ranking", reflect.TypeFor[Ranking]()),
	)
	testkit.Snapshot(t, "testdata/format.txt", fmt.Sprintf("format_version %d\n%s\n", FormatVersion, strings.Join(lines, "\n")), *update)
}

// keysOf lists the JSON path and type of a value, and of everything in it.
func keysOf(path string, t reflect.Type) (lines []string) {
	if t == reflect.TypeFor[Tests]() {
		t = reflect.TypeFor[storedTests]()
	}
	switch t.Kind() {
	case reflect.Pointer:
		lines = keysOf(path, t.Elem())
		lines[0] += " or null"
		return lines
	case reflect.Slice:
		if t.Elem().Kind() == reflect.Uint8 {
			return []string{path + ": base64 string"}
		}
		return append([]string{path + ": array"}, keysOf(path+"[]", t.Elem())...)
	case reflect.Map:
		return append([]string{path + ": object"}, keysOf(path+".*", t.Elem())...)
	case reflect.Struct:
		for _, field := range reflect.VisibleFields(t) {
			key, options, _ := strings.Cut(field.Tag.Get("json"), ",")
			if !field.IsExported() || field.Anonymous && key == "" || key == "-" {
				continue
			}
			inner := keysOf(path+"."+cmp.Or(key, field.Name), field.Type)
			if strings.Contains(options, "omit") {
				inner[0] = strings.TrimSuffix(inner[0], " or null") + ", optional"
			}
			lines = append(lines, inner...)
		}
		return append([]string{path + ": object"}, lines...)
	}
	return []string{path + ": " + t.Kind().String()}
}
