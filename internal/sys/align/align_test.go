package align_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/patchwinnow/winnow/internal/sys/align"
)

func TestSpansTurnOneSideIntoTheOther(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	sequence := func(length, alphabet int) []string {
		elements := make([]string, random.IntN(length))
		for i := range elements {
			elements[i] = fmt.Sprint(random.IntN(alphabet))
		}
		return elements
	}
	for i := range 600 {
		length, alphabet := []int{4, 40, 400}[i%3], []int{2, 30, 1000, 5}[i%4]
		a, b := sequence(length, alphabet), sequence(length, alphabet)
		var rebuilt []string
		done := 0
		for _, span := range align.Diff(a, b) {
			if rebuilt = append(rebuilt, a[done:span.Start]...); len(rebuilt) != span.ReplStart || span.Start == span.End && span.ReplStart == span.ReplEnd {
				t.Fatalf("%v is misplaced or empty for %v and %v", span, a, b)
			}
			rebuilt, done = append(rebuilt, b[span.ReplStart:span.ReplEnd]...), span.End
		}
		if rebuilt = append(rebuilt, a[done:]...); !slices.Equal(rebuilt, b) {
			t.Fatalf("%v became %v, not %v", a, rebuilt, b)
		}
	}
}

func TestManyScatteredChangesStaySeparate(t *testing.T) {
	var a, b []string
	var want []align.Span
	for i := range 5000 {
		a, b = append(a, fmt.Sprint(i), "old"), append(b, fmt.Sprint(i), "new")
		want = append(want, align.Span{Start: 2*i + 1, End: 2*i + 2, ReplStart: 2*i + 1, ReplEnd: 2*i + 2})
	}
	if got := align.Diff(a, b); !slices.Equal(got, want) {
		t.Errorf("got %d spans, want %d of one element each", len(got), len(want))
	}
	if got := align.Diff(a, a); got != nil {
		t.Errorf("equal sides differ at %v", got)
	}
}
