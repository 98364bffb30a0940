package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/patchwinnow/winnow/bench/internal/race"
	"github.com/patchwinnow/winnow/internal/dataset/predictions"
)

// untestedPools is what a real batch costs before any test runs.
func (b *bench) untestedPools() error {
	pools, err := filepath.Abs(b.untested)
	if err != nil {
		return err
	}
	clones, err := filepath.Abs(b.clones)
	if err != nil {
		return err
	}
	patches := filepath.Join(pools, "predictions.jsonl")
	instances, err := countInstances(patches)
	if err != nil {
		return err
	}
	_, cpu, peak, err := b.costs("batch", "--repos", clones, "--instances", filepath.Join(pools, "instances.jsonl"), "--predictions", patches, "--out")
	if err != nil {
		return err
	}
	fmt.Printf("\n### Real pools without tests\n\n| Instances | Median CPU, s | Range, s | CPU for each, s | Peak memory, MB |\n|---|---|---|---|---|\n")
	fmt.Printf("| %d | %.1f | %.1f to %.1f | %.2f | %d |\n", instances, race.Median(cpu), slices.Min(cpu), slices.Max(cpu), race.Median(cpu)/float64(instances), peak)
	b.summary = append(b.summary, row{
		work: "An instance of `batch --no-tests`", winnow: fmt.Sprintf("%.2f s, %d MB", race.Median(cpu)/float64(instances), peak), aim: "0.4 s, 250 MB",
	})
	return nil
}

func countInstances(path string) (int, error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	instances := map[string]bool{}
	for p, err := range predictions.Read(file) {
		if err != nil {
			return 0, err
		}
		instances[p.Instance] = true
	}
	return len(instances), nil
}
