package textio_test

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/fstest"
	"testing/iotest"

	"github.com/patchwinnow/winnow/internal/sys/textio"
)

func TestALimitAdmitsItsOwnSize(t *testing.T) {
	for text, want := range map[string]error{"abc": nil, "abcd": textio.TooLarge(3)} {
		_, streamed := io.ReadAll(&textio.Limited{R: iotest.DataErrReader(strings.NewReader(text)), Limit: 3})
		_, read := textio.ReadFile(fstest.MapFS{"f": {Data: []byte(text)}}, "f", 3)
		held := textio.Buffer{Limit: 3}
		_, _ = io.Copy(&held, strings.NewReader(text))
		if !errors.Is(streamed, want) || !errors.Is(read, want) || held.Over != (want != nil) {
			t.Errorf("%q: got %v, %v and %+v", text, streamed, read, held)
		}
	}
	if _, err := textio.ReadPath("/dev/zero", 1<<20); err == nil || err.Error() != "/dev/zero: it is larger than the limit of 1 MiB" {
		t.Errorf("got %v", err)
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return copy(p, strings.Repeat("x", len(p))), nil }

func TestEndlessRecordsAreRefused(t *testing.T) {
	for record, err := range textio.Lines(endless{}) {
		if err != nil || !errors.Is(record.Err, textio.ErrRecordTooLong) {
			t.Errorf("got %v", record.Err)
		}
		break
	}
	var last error
	for _, err := range textio.Records(io.MultiReader(strings.NewReader(`[{}, {"a": "`), endless{})) {
		last = err
	}
	if last == nil || last.Error() != "record 2: it is larger than the limit of 128 MiB" {
		t.Errorf("got %v", last)
	}
}

func TestOnlyBracketsThatNestCountAsDepth(t *testing.T) {
	many := strings.Repeat("[", 101)
	var got []string
	if err := textio.UnmarshalJSONC([]byte(`["\"`+many+`", /*/`+many+`*/] //`+many), &got); err != nil || got[0] != `"`+many {
		t.Errorf("got %.20q, %v", got, err)
	}
	for _, level := range []string{"[", `["\\", "]",`, "[/*]*/", "[//]\n", `{"}":`} {
		if _, err := textio.ParseJSONC([]byte(strings.Repeat(level, 101))); err == nil || !strings.Contains(err.Error(), "100 deep") {
			t.Errorf("%q: got %v", level, err)
		}
	}
}
