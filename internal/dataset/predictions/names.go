package predictions

import (
	"fmt"
	"slices"
)

// Names hands out ids: a model's name, then the name with #2, #3 and so on. The zero value is ready.
type Names struct {
	last  map[string]int // by model
	taken map[string]bool
}

// Next returns an id that it has not returned before.
func (n *Names) Next(model string) string { return NextOfAll(model, n) }

// NextOfAll returns one id that is new to each of the pools, so that a run has the same id in every instance.
func NextOfAll(model string, pools ...*Names) string {
	number, id := 0, ""
	for _, n := range pools {
		number = max(number, n.last[model])
	}
	for free := false; !free; {
		if number++; number == 1 {
			id = model
		} else {
			id = fmt.Sprintf("%s#%d", model, number)
		}
		free = !slices.ContainsFunc(pools, func(n *Names) bool { return n.taken[id] })
	}
	for _, n := range pools {
		if n.last == nil {
			n.last, n.taken = map[string]int{}, map[string]bool{}
		}
		n.last[model], n.taken[id] = number, true
	}
	return id
}
