package main

import (
	"fmt"
	"strings"
)

const (
	floorName   = "floor"
	defaultName = "winnow"
	fastName    = "winnow --fast"
)

// tally is the CPU seconds of each contestant on one pool.
type tally map[string]float64

// against sums a contestant and the floor over the pools in which that contestant took part.
func against(pools []tally, name string) string {
	var own, floor float64
	raced := 0
	for _, pool := range pools {
		if seconds, took := pool[name]; took {
			own, floor, raced = own+seconds, floor+pool[floorName], raced+1
		}
	}
	switch raced {
	case 0:
		return ""
	case len(pools):
		return fmt.Sprintf("%.2fx", own/floor)
	}
	return fmt.Sprintf("%.2fx, on %d", own/floor, raced)
}

// row is one line of the closing table.
type row struct{ work, floor, loop, peer, winnow, aim string }

// sumUp adds the rows of some real pools.
func (b *bench) sumUp(work string, pools []tally) {
	floor := 0.0
	for _, pool := range pools {
		floor += pool[floorName]
	}
	exact := row{work, fmt.Sprintf("%.1f s", floor), against(pools, loopName), against(pools, peerName), against(pools, defaultName), "1.1x"}
	fast := exact
	fast.work, fast.winnow, fast.aim = work+", `--fast`", against(pools, fastName), "0.5x"
	b.summary = append(b.summary, exact, fast)
}

func (b *bench) printSummary() {
	if len(b.summary) == 0 {
		return
	}
	fmt.Printf("\n### Summary, in CPU time\n\n| Work | Floor | Loop | %s | winnow | Aim |\n|---|---|---|---|---|---|\n", peerName)
	for _, r := range b.summary {
		fmt.Printf("| %s |\n", strings.Join([]string{r.work, r.floor, r.loop, r.peer, r.winnow, r.aim}, " | "))
	}
}
