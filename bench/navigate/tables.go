package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"

	"github.com/patchwinnow/winnow/bench/internal/race"
)

// peerRuns keeps a peer's slow queries from taking an hour.
const peerRuns = 3

// row is one command. The first of a table is the floor for the others.
type row struct {
	name   string
	args   []string
	before func() error // runs off the clock
	peer   bool         // its failure is a result, not the end of the benchmark
}

type outcome struct {
	peak    int64
	failure error
	skipped bool
}

type tables struct {
	subject          *subject
	oneCopy, medians map[string]float64
}

func (t *tables) enter(r row) race.Contestant[outcome] {
	left := peerRuns
	return race.Contestant[outcome]{Name: r.name, Prepare: func() (timed func() (outcome, error), err error) {
		if left--; r.peer && left < 0 {
			return func() (outcome, error) { return outcome{skipped: true}, nil }, nil
		}
		if r.before != nil {
			err = r.before()
		}
		return func() (outcome, error) {
			_, peak, err := t.subject.run(r.args...)
			if err != nil && r.peer {
				left = 0
				return outcome{failure: err}, nil
			}
			return outcome{peak: peak}, err
		}, err
	}}
}

func (t *tables) race(title string, rounds int, rows []row) error {
	var contestants []race.Contestant[outcome]
	for _, r := range rows {
		contestants = append(contestants, t.enter(r))
	}
	runs, err := race.Run(title, rounds, contestants...)
	if err != nil {
		return err
	}
	header, rule := "| | Median, ms | Range, ms | Against "+rows[0].name+" | Peak memory, MB |", "|---|---|---|---|---|"
	if t.oneCopy != nil {
		header, rule = header+" Against one copy |", rule+"---|"
	}
	fmt.Printf("\n### %s\n\n%s\n%s\n", title, header, rule)
	for i, r := range rows {
		var seconds []float64
		var total outcome
		for run, o := range runs[i].Results {
			if !o.skipped {
				seconds, total = append(seconds, runs[i].Seconds[run]), outcome{peak: max(total.peak, o.peak), failure: errors.Join(total.failure, o.failure)}
			}
		}
		if errors.Is(total.failure, context.DeadlineExceeded) {
			fmt.Printf("| %s | over %d | | | |\n", r.name, t.subject.limit.Milliseconds())
			continue
		} else if total.failure != nil {
			log.Print(total.failure)
			fmt.Printf("| %s | failed | | | |\n", r.name)
			continue
		}
		median := race.Median(seconds)
		t.medians[title+r.name] = median
		fmt.Printf("| %s | %.0f | %.0f to %.0f | %.1fx | %d |", r.name, 1000*median, 1000*slices.Min(seconds), 1000*slices.Max(seconds), median/race.Median(runs[0].Seconds), total.peak/1e6)
		if t.oneCopy != nil {
			fmt.Printf(" %.1fx |", median/t.oneCopy[title+r.name])
		}
		fmt.Println()
	}
	return nil
}
