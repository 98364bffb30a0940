package main

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/patchwinnow/winnow/bench/internal/race"
)

// cost is what a command took: seconds, its children's included, and the memory of its largest process.
type cost struct {
	wall, cpu float64
	peakMB    int64
}

// withoutTests runs a command whose last flag takes a new place for its output, with an empty cache folder.
func (b *bench) withoutTests(args ...string) (cost, error) {
	dir, err := b.folder()
	if err != nil {
		return cost{}, err
	}
	cmd := b.command(dir, slices.Concat([]string{b.winnow}, args, []string{"out", "--no-tests", "--jobs", strconv.Itoa(b.jobs)})...)
	cmd.Env = append(cmd.Env, "WINNOW_CACHE_DIR="+dir+".cache")
	began := time.Now()
	if out, err := cmd.CombinedOutput(); err != nil {
		return cost{}, fmt.Errorf("%w: %s", err, out)
	}
	state := cmd.ProcessState
	return cost{time.Since(began).Seconds(), (state.UserTime() + state.SystemTime()).Seconds(), race.PeakBytes(state) / 1e6}, nil
}

// costs repeats withoutTests, and gives the times of each run and the highest peak.
func (b *bench) costs(args ...string) (wall, cpu []float64, peakMB int64, err error) {
	for range b.runs {
		c, err := b.withoutTests(args...)
		if err != nil {
			return nil, nil, 0, err
		}
		wall, cpu, peakMB = append(wall, c.wall), append(cpu, c.cpu), max(peakMB, c.peakMB)
	}
	return wall, cpu, peakMB, nil
}
