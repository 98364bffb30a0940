package main

import (
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/patchwinnow/winnow/bench/internal/race"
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

// race runs the contestants on one pool, and prints a table. The first is the floor.
func (b *bench) race(title string, p pool, contestants ...contestant) (tally, error) {
	entered := make([]race.Contestant[int], len(contestants))
	cpu := make([][]float64, len(contestants))
	for i, c := range contestants {
		entered[i] = race.Contestant[int]{Name: c.name, Prepare: func() (timed, error) {
			work, err := c.prepare(p, p.diffs())
			return func() (int, error) {
				defer func(before float64) { cpu[i] = append(cpu[i], childrenSeconds()-before) }(childrenSeconds())
				return work()
			}, err
		}}
	}
	runs, err := race.Run(title, b.runs, entered...)
	if err != nil {
		return nil, err
	}
	spent := tally{}
	floor, rival := race.Median(runs[0].Seconds), 0.0
	for i, c := range contestants {
		if (c.name == loopName || c.name == peerName) && (rival == 0 || race.Median(runs[i].Seconds) < rival) {
			rival = race.Median(runs[i].Seconds)
		}
	}
	fmt.Printf("\n### %s\n\n| | Median, s | Range, s | Time against the floor | Speed against the faster rival | CPU, s | CPU against the floor | Passed |\n|---|---|---|---|---|---|---|---|\n", title)
	for i, c := range contestants {
		spent[c.name] = race.Median(cpu[i])
		lead := "" // without a rival
		if rival > 0 {
			lead = fmt.Sprintf("%.1fx", rival/race.Median(runs[i].Seconds))
		}
		fmt.Printf("| %s | %.2f | %.2f to %.2f | %.2fx | %s | %.1f | %.2fx | %v |\n", c.name, race.Median(runs[i].Seconds), slices.Min(runs[i].Seconds), slices.Max(runs[i].Seconds),
			race.Median(runs[i].Seconds)/floor, lead,
			race.Median(cpu[i]), race.Median(cpu[i])/race.Median(cpu[0]), slices.Compact(runs[i].Results))
	}
	return spent, nil
}

// childrenSeconds is the CPU time of all processes that have ended so far. A busy machine changes it less than the wall clock.
func childrenSeconds() float64 {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_CHILDREN, &usage) // it fails only for a bad argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
}
