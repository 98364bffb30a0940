// Package race times contestants in interleaved runs, so that a machine's moods fall on all alike.
package race

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// A Contestant prepares without the clock, and returns the work to time.
type Contestant[T any] struct {
	Name    string
	Prepare func() (timed func() (T, error), err error)
}

// Runs is what one contestant did, a value for each run.
type Runs[T any] struct {
	Seconds []float64
	Results []T
}

// Run runs the contestants in turn, starting with another each round. The first error ends the race.
func Run[T any](title string, rounds int, contestants ...Contestant[T]) ([]Runs[T], error) {
	runs := make([]Runs[T], len(contestants))
	for round := range rounds {
		for turn := range contestants {
			i := (turn + round) % len(contestants)
			timed, err := contestants[i].Prepare()
			var result T
			began := time.Now()
			if err == nil {
				result, err = timed()
			}
			if err != nil {
				return nil, fmt.Errorf("%s: %w", contestants[i].Name, err)
			}
			runs[i].Seconds, runs[i].Results = append(runs[i].Seconds, time.Since(began).Seconds()), append(runs[i].Results, result)
			log.Printf("%s: %s %.3f s", title, contestants[i].Name, runs[i].Seconds[round])
		}
	}
	return runs, nil
}

// Median is the middle value, or the mean of the middle two.
func Median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}

// InFolder calls run with a temporary folder. If *winnow names no binary, this checkout's is built there first.
func InFolder(winnow *string, run func(dir string) error) error {
	dir, err := os.MkdirTemp("", "winnow-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if *winnow == "" {
		*winnow = filepath.Join(dir, "winnow")
		build := exec.Command("go", "build", "-o", *winnow, "github.com/patchwinnow/winnow/cmd/winnow")
		if out, err := build.CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, out)
		}
	}
	return run(dir)
}

// PeakBytes is the most memory that a finished process, or any one of its children, had resident.
func PeakBytes(state *os.ProcessState) int64 {
	peak := state.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "darwin" {
		return peak
	}
	return peak << 10
}

// ResidentMiB is the memory that a running process has resident.
func ResidentMiB(pid int) (float64, error) {
	out, err := exec.Command("ps", "-o", "rss=", "-p", strconv.Itoa(pid)).Output()
	if err != nil {
		return 0, fmt.Errorf("ps: %w", err)
	}
	kib, err := strconv.ParseFloat(strings.TrimSpace(string(out)), 64)
	return kib / 1024, err
}
