// Package align finds where two sequences of lines or tokens differ.
package align

import (
	"slices"
	"sort"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// Span says that a[Start:End] became b[ReplStart:ReplEnd].
type Span = lcs.Diff

// Diff returns the differing spans in order. The lcs package gives up after
// about a hundred differences and calls the rest one change, so elements that
// occur once on each side first cut the work into small pieces.
func Diff(a, b []string) []Span {
	prefix := 0
	for prefix < min(len(a), len(b)) && a[prefix] == b[prefix] {
		prefix++
	}
	a, b = a[prefix:], b[prefix:]
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	var spans []Span
	var from pair
	for _, to := range append(anchors(a, b), pair{len(a), len(b)}) {
		if left, right := a[from.a:to.a], b[from.b:to.b]; !slices.Equal(left, right) {
			da, db := prefix+from.a, prefix+from.b
			for _, s := range lcs.DiffLines(left, right) {
				spans = append(spans, Span{Start: s.Start + da, End: s.End + da, ReplStart: s.ReplStart + db, ReplEnd: s.ReplEnd + db})
			}
		}
		from = pair{to.a + 1, to.b + 1}
	}
	return spans
}

type pair struct{ a, b int }

// smallEnough is a size at which lcs always finds the shortest answer by itself.
const smallEnough = 90

// anchors is the longest in-order run of elements that are unique on both sides.
func anchors(a, b []string) []pair {
	if len(a)+len(b) <= smallEnough {
		return nil
	}
	inA, inB := uniquePositions(a), uniquePositions(b)
	var pairs []pair
	var previous, tails []int // tails[n] ends the best run of n+1 pairs
	for i, element := range a {
		j, shared := inB[element]
		if !shared || j < 0 || inA[element] < 0 {
			continue
		}
		length := sort.Search(len(tails), func(n int) bool { return pairs[tails[n]].b > j })
		before := -1
		if length > 0 {
			before = tails[length-1]
		}
		if length == len(tails) {
			tails = append(tails, 0)
		}
		tails[length] = len(pairs)
		pairs, previous = append(pairs, pair{i, j}), append(previous, before)
	}
	run := make([]pair, len(tails))
	for n, at := len(tails)-1, 0; n >= 0; n-- {
		if n == len(tails)-1 {
			at = tails[n]
		}
		run[n], at = pairs[at], previous[at]
	}
	return run
}

// uniquePositions maps each element to its position, or to -1 if it repeats.
func uniquePositions(elements []string) map[string]int {
	positions := make(map[string]int, len(elements))
	for i, element := range elements {
		if _, seen := positions[element]; seen {
			i = -1
		}
		positions[element] = i
	}
	return positions
}
