package index

import (
	"fmt"
	"strings"
	"testing"
)

func TestAWordFilterHoldsEveryWordAndFewOthers(t *testing.T) {
	var text strings.Builder
	const words = 2000
	for i := range words {
		fmt.Fprintf(&text, "%s.Word_%d(é", strings.Repeat(" ", textPerCell), i)
	}
	filter, strangers := newWordFilter([]byte(text.String()+"last")), 0
	for i := range words {
		if !filter.mayHold(hashOf(fmt.Sprint("Word_", i))) {
			t.Fatalf("word %d is missing", i)
		} else if filter.mayHold(hashOf(fmt.Sprint("word_", i))) {
			strangers++
		}
	}
	if !filter.mayHold(hashOf("last")) || strangers > words/100 {
		t.Errorf("the last word is missing, or %d strangers are too many", strangers)
	}
}
