package textio_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/patchwinnow/winnow/internal/sys/textio"
)

func TestDecoding(t *testing.T) {
	for saved, want := range map[string]string{
		"":                              "",
		"a":                             "a",
		"caf\xe9\r\n":                   "caf\xe9\r\n",
		"\xef\xbb\xbfcaf\xe9":           "caf\xe9",
		"\xef\xbb\xbf":                  "",
		"\xff\xfe":                      "",
		"\xff\xfea\x00\xe9\x00":         "aé",
		"\xfe\xff\x00a\xd8\x3d\xde\x00": "a😀",
		"a\x00b\x00":                    "a\x00b\x00",
	} {
		streamed, err := io.ReadAll(textio.NewReader(iotest.OneByteReader(strings.NewReader(saved))))
		if decoded := textio.Decode([]byte(saved)); err != nil || string(streamed) != want || string(decoded) != want {
			t.Errorf("%q: streamed %q (%v) and decoded %q, want %q", saved, streamed, err, decoded, want)
		}
	}
}

// describe lists each record as number, key and JSON without blanks.
func describe(r io.Reader) []string {
	var got []string
	for record, err := range textio.Records(r) {
		switch {
		case err != nil:
			got = append(got, "error")
		case record.Err != nil:
			got = append(got, fmt.Sprint(record.Number, " bad"))
		default:
			got = append(got, fmt.Sprintf("%d%s%.20s", record.Number, record.Key, strings.Join(strings.Fields(string(record.JSON)), "")))
		}
	}
	return got
}

func TestRecords(t *testing.T) {
	long := strings.Repeat("x", 100<<10)
	for text, want := range map[string][]string{
		" \n":                                          nil,
		"{\"a\":1}\r\n\r\n\uFEFF{\"a\":2}":             {`1{"a":1}`, `3{"a":2}`},
		"{\"a\":\"\xe9\"}\n{\"a\":2}":                  {"1 bad", `2{"a":2}`},
		`[{"a":1}, {"a":2}] [{"a":3}]`:                 {`1{"a":1}`, `2{"a":2}`, `3{"a":3}`},
		`{"x": {"a":1}, "y": [{"a":2}]}`:               {`1x{"a":1}`, `2y{"a":2}`},
		"{\n \"a\": 1\n}\n{\n \"a\": 2\n}":             {`1{"a":1}`, `2{"a":2}`},
		`{"x": {"a":1}, "b": 2}`:                       {`1{"x":{"a":1},"b":2}`},
		`{"x": {"a":"` + long + `"}}`:                  {`1x{"a":"xxxxxxxxxxxxxx`},
		`{"a": ["` + long + `"], "b": 2}`:              {`1{"a":["xxxxxxxxxxxxx`},
		"```json\n// note\n{\"a\":1},\n{\"a\":2}\n```": {`3{"a":1}`, `4{"a":2}`},
		"{\"a\":1}\r{\"a\":2}\r":                       {`1{"a":1}`, `2{"a":2}`},
		"{\"a\":1,\n \"b\":2}":                         {`1{"a":1,"b":2}`},
		"{\r \"a\": 1\r}\r":                            {`1{"a":1}`},
		"{\"a\":1,\n{\"a\":2}":                         {`1{"a":1`, `2{"a":2}`},
		"{\"a\":\"b,\n{\"a\":2}":                       {`1{"a":"b`, `2{"a":2}`},
		`[{"a":1}`:                                     {`1{"a":1}`, "error"},
		`[{"a":1}]] [{"a":2}]`:                         {`1{"a":1}`, "error"},
		"{\n \"a\": 1\n}}\n{\n \"a\": 2\n}\n":          {`1{"a":1}`, "error"},
	} {
		if got := describe(strings.NewReader(text)); !slices.Equal(got, want) {
			t.Errorf("%.60q: got %q, want %q", text, got, want)
		}
	}
}

func TestLinesAreDecodedOrRefused(t *testing.T) {
	for saved, want := range map[string]string{"\xff\xfe\"\x00\xe9\x00\"\x00\n\x00": `"é" <nil>`, "\"\xe9\"\n": "\"\xe9\" the text is not UTF-8"} {
		got := ""
		for record, err := range textio.Lines(strings.NewReader(saved)) {
			got += fmt.Sprint(string(record.JSON), " ", errors.Join(err, record.Err))
		}
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestOverlongLineSparesTheRest(t *testing.T) {
	var parts []io.Reader
	for megabyte := strings.Repeat("x", 1<<20); len(parts) <= textio.MaxRecordBytes>>20; {
		parts = append(parts, strings.NewReader(megabyte))
	}
	if got := describe(io.MultiReader(append(parts, strings.NewReader("\n{}"))...)); !slices.Equal(got, []string{"1 bad", "2{}"}) {
		t.Errorf("got %q", got)
	}
}

func TestReadErrorIsNotTheEndOfTheFile(t *testing.T) {
	// This reader fails once, and then says that the file is over.
	for _, text := range []string{"{}\n", "{\"a\":1}\n"} {
		got := describe(iotest.TimeoutReader(strings.NewReader(text)))
		if !slices.Contains(got, "error") {
			t.Errorf("%q: got %q", text, got)
		}
	}
}

func TestUnmarkedUTF16IsRefusedByName(t *testing.T) {
	for _, saved := range []string{"{\x00}\x00", "\x00{\x00}"} {
		var last error
		for _, err := range textio.Records(strings.NewReader(saved)) {
			last = err
		}
		if !errors.Is(last, textio.ErrBinary) || !textio.IsBinary([]byte(saved)) {
			t.Errorf("%q was taken for text: %v", saved, last)
		}
	}
}

func TestNaNIsNullOnlyOutsideStrings(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	values := [][2]string{{"NaN", "null"}, {"-Infinity", "null"}, {"Infinity", "null"}, {"-1", "-1"}, {`"NaN"`, `"NaN"`}, {`"\\"`, `"\\"`}, {`"\" NaN"`, `"\" NaN"`}}
	saved, want := `{"a":0`, `{"a":0`
	for range 3000 {
		value := values[random.IntN(len(values))]
		saved, want = saved+`,"k":`+value[0], want+`,"k":`+value[1]
	}
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, _ = packer.Write([]byte("{\"a\":\"cut\n" + saved + "}\n"))
	_ = packer.Close()
	var last textio.Record
	for record, err := range textio.Records(iotest.OneByteReader(bytes.NewReader(packed.Bytes()))) {
		if last = record; err != nil {
			t.Fatal(err)
		}
	}
	if string(last.JSON) != want+"}" {
		t.Errorf("got %.200s", last.JSON)
	}
	if got := describe(bytes.NewReader(packed.Bytes()[:packed.Len()/2])); !slices.Contains(got, "error") {
		t.Errorf("half of a gzipped file gave %q", got)
	}
}
