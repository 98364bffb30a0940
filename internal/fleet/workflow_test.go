package fleet

import "testing"

func TestSpansCoverEachTaskOnceWithBoundedWorkflows(t *testing.T) {
	for count, wantDepth := range map[int]int{0: 1, 1: 1, fanOut: 1, fanOut + 1: 2, 10_000: 2, 10_001: 3, 1_000_000: 3} {
		next := 0
		var visit func(s span) (depth int)
		visit = func(s span) (depth int) {
			parts := s.split()
			if len(parts) > fanOut {
				t.Fatalf("%+v has %d parts", s, len(parts))
			}
			for _, part := range parts {
				switch {
				case part.From != next:
					t.Fatalf("%+v comes where task %d should", part, next)
				case part.To == next+1:
					next++
				default:
					depth = max(depth, visit(part))
				}
			}
			return depth + 1
		}
		if depth := visit(span{To: count}); next != count || depth != wantDepth {
			t.Errorf("%d tasks: %d were reached, through %d levels", count, next, depth)
		}
	}
}
