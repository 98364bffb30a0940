package report

import (
	"cmp"
	"slices"
)

// Time says where the time went, in seconds.
type Time struct {
	Clock   float64 `json:"clock,omitempty"`   // 0 if it was not recorded
	Stages  []Bar   `json:"stages,omitempty"`  // summed over the jobs
	Slowest []Bar   `json:"slowest,omitempty"` // candidates of a run, or instances of a batch
}

func (b *builder) time() Time {
	spent := map[string]float64{}
	for _, c := range b.file.Candidates {
		spent[c.ID] = c.Duration
	}
	t := Time{Slowest: largest(spent, b.slowest)}
	if end := b.file.End; end != nil {
		t.Clock, t.Stages = end.Duration, largest(end.Seconds, len(end.Seconds))
	}
	return t
}

// largest charts the largest values against the first of them.
func largest(values map[string]float64, most int) []Bar {
	var bars []Bar
	for name, value := range values {
		if value > 0 {
			bars = append(bars, Bar{Label: Text(name), Value: value})
		}
	}
	slices.SortFunc(bars, func(a, b Bar) int { return cmp.Or(cmp.Compare(b.Value, a.Value), cmp.Compare(a.Label, b.Label)) })
	return listOf(bars, most, func(b Bar) Bar { return bar(b.Label, b.Value, bars[0].Value) }).Items
}
