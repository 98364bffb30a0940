package navigate

import "math"

// rounded keeps a score's JSON short, and the same on every machine.
func rounded(score float64) float64 { return math.Round(score*1e6) / 1e6 }

// falseFirst compares two booleans.
func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}
