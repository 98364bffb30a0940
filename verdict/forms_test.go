package verdict_test

import (
	"bytes"
	"errors"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/patchwinnow/winnow/verdict"
)

func TestAFileSavedAgainReadsTheSameOrSaysWhyNot(t *testing.T) {
	saved, err := os.ReadFile("../fixtures/verdicts/v1/demo.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	want, err := verdict.Read(bytes.NewReader(saved))
	if err != nil {
		t.Fatal(err)
	}
	withCR := strings.ReplaceAll(string(saved), "\n", "\r")
	if got, err := verdict.Read(strings.NewReader(withCR)); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("with CR, it reads differently: %v", err)
	}
	if _, err := verdict.Read(strings.NewReader(withCR[:len(withCR)-5])); !errors.Is(err, verdict.ErrIncomplete) {
		t.Errorf("with CR and cut off: got %v", err)
	}
	latin1 := strings.Replace(string(saved), "11-invented-code", "11-invent\xe9", 1)
	if _, err := verdict.Read(strings.NewReader(latin1)); err == nil || err.Error() != "line 12: the text is not UTF-8" {
		t.Errorf("in Latin-1: got %v", err)
	}
}
