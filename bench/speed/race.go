package main

import (
	"fmt"
	"log"
	"slices"
	"time"
)

// pool is one job for the contestants: a checkout, its test command and candidate diffs.
type pool struct {
	repo, test string
	// diffs may differ for each call, so that no contestant finds another's work in a build cache.
	diffs func() []string
}

// A contestant prepares without the clock, and returns the work to time, which reports how many candidates passed.
type contestant struct {
	name    string
	prepare func(p pool, diffs []string) (timed func() (passed int, err error), err error)
}

// race runs the contestants in turn, starting with another each round, and prints a table.
func (b *bench) race(title string, p pool, contestants ...contestant) error {
	times, passed := make([][]float64, len(contestants)), make([][]int, len(contestants))
	for round := range b.runs {
		for turn := range contestants {
			i := (turn + round) % len(contestants)
			timed, err := contestants[i].prepare(p, p.diffs())
			began, count := time.Now(), 0
			if err == nil {
				count, err = timed()
			}
			if err != nil {
				return fmt.Errorf("%s: %w", contestants[i].name, err)
			}
			times[i], passed[i] = append(times[i], time.Since(began).Seconds()), append(passed[i], count)
			log.Printf("%s: %s %.2f s", title, contestants[i].name, times[i][round])
		}
	}
	floor, rival := median(times[0]), 0.0
	for i, c := range contestants {
		if (c.name == loopName || c.name == peerName) && (rival == 0 || median(times[i]) < rival) {
			rival = median(times[i])
		}
	}
	fmt.Printf("\n### %s\n\n| | Median, s | Range, s | Time against the floor | Speed against the faster rival | Passed |\n|---|---|---|---|---|---|\n", title)
	for i, c := range contestants {
		fmt.Printf("| %s | %.2f | %.2f to %.2f | %.2fx | %.1fx | %v |\n", c.name, median(times[i]), slices.Min(times[i]), slices.Max(times[i]),
			median(times[i])/floor, rival/median(times[i]), slices.Compact(passed[i]))
	}
	return nil
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}
