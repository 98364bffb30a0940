package main

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/bench/internal/race"
	"github.com/patchwinnow/winnow/internal/sys/git"
)

// editedModules is how many files a generated pool spreads over: its candidates are all for one bug.
const editedModules = 10

func modulePath(n int) string { return fmt.Sprintf("pkg%03d/module%d.py", n/20, n) }

// generateRepo commits Python modules of about 12 KB each to the folder that it returns.
func (b *bench) generateRepo(modules int) (string, error) {
	dir, err := b.folder()
	if err != nil {
		return "", err
	}
	dir = filepath.Join(dir, "subject")
	files := map[string]string{"check.sh": "grep -q '^LIMIT' " + modulePath(0) + "\n"}
	for n := range modules {
		var source strings.Builder
		fmt.Fprintf(&source, "import math\nLIMIT = 0\nSCALE = %d\n", n)
		for f := range 80 {
			fmt.Fprintf(&source, "\n\ndef step_%d_%d(values, factor=%d):\n    total = sum(v * factor for v in values if v > LIMIT)\n    return math.floor(total / SCALE)\n", n, f, f)
		}
		files[modulePath(n)] = source.String()
	}
	if err = git.Create(b.ctx, dir, "Generate", files); err == nil {
		_, err = git.Run(b.ctx, dir, "repack", "-adq")
	}
	return dir, err
}

func generateDiffs(count int) []string {
	diffs := make([]string, count)
	for i := range diffs {
		n := i % editedModules
		diffs[i] = fmt.Sprintf("--- a/%[1]s\n+++ b/%[1]s\n@@ -1,3 +1,3 @@\n import math\n-LIMIT = 0\n+LIMIT = %d\n SCALE = %d\n", modulePath(n), i+1, n)
	}
	return diffs
}

const manyCount = 200

// manyCandidates compares the cost of one run, the base's being one too. The rivals make a new checkout for each,
// so a sample of the candidates can tell theirs. winnow's set-up is spread over the whole pool.
func (b *bench) manyCandidates() error {
	repo, err := b.generateRepo(5000)
	if err != nil {
		return err
	}
	each := tally{} // milliseconds
	measure := func(count int, contestants ...contestant) error {
		title := fmt.Sprintf("%d distinct candidates, 5,000 files, a trivial test", count)
		spent, err := b.race(title, pool{repo, "sh check.sh", func() []string { return generateDiffs(count) }}, contestants...)
		for name, seconds := range spent {
			each[name] = 1000 * seconds / float64(count+1)
		}
		return err
	}
	floor, overlay := b.floor(), b.winnowWith("--sandbox", "overlay")
	if err := measure(b.sample, append([]contestant{floor, b.loop()}, b.peer()...)...); err != nil {
		return err
	}
	if err := measure(manyCount, floor, overlay, b.winnowWith("--sandbox", "worktree")); err != nil {
		return err
	}
	shown := map[string]string{}
	for name, ms := range each {
		shown[name] = fmt.Sprintf("%.0f ms", ms)
	}
	lead := (each[loopName] - each[floorName]) / (each[overlay.name] - each[floorName])
	b.summary = append(b.summary, row{
		"A candidate in 5,000 files, overlay", shown[floorName], shown[loopName], shown[peerName],
		fmt.Sprintf("%s: %.0fx less overhead than the loop", shown[overlay.name], lead), "40x",
	})
	return nil
}

// scale shows how time and memory grow when no test runs.
func (b *bench) scale() error {
	repo, err := b.generateRepo(200)
	if err != nil {
		return err
	}
	fmt.Printf("\n### Without tests\n\n| | Median, s | Range, s | ms a candidate | Peak memory, MB |\n|---|---|---|---|---|\n")
	for _, count := range []int{1000, 10_000} {
		dir, err := b.candidateFolder(generateDiffs(count), ".diff")
		if err == nil {
			err = b.measure(fmt.Sprintf("validate, %d candidates", count), count, "validate", "--repo", repo, "--candidates", dir, "-o")
		}
		if err != nil {
			return err
		}
	}
	for _, instances := range []int{50, 500} {
		const perInstance = 40
		dir, err := b.generateBatch(instances, perInstance)
		if err == nil {
			err = b.measure(fmt.Sprintf("batch, %d instances by %d", instances, perInstance), instances*perInstance,
				"batch", "--repos", filepath.Dir(repo), "--instances", dir+"/instances.jsonl", "--predictions", dir+"/predictions.jsonl", "--out")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) generateBatch(instances, perInstance int) (string, error) {
	var bugs, patches strings.Builder
	for i := range instances {
		fmt.Fprintf(&bugs, `{"instance_id": "bug-%d", "repo": "generated/subject", "base_commit": "HEAD"}`+"\n", i)
		for _, diff := range generateDiffs(perInstance) {
			if err := json.NewEncoder(&patches).Encode(map[string]string{"instance_id": fmt.Sprint("bug-", i), "model_name_or_path": "m", "model_patch": diff}); err != nil {
				return "", err
			}
		}
	}
	dir, err := b.folder()
	if err != nil {
		return "", err
	}
	return dir, writeFiles(dir, map[string]string{"instances.jsonl": bugs.String(), "predictions.jsonl": patches.String()})
}

// measure times a command whose last flag takes a new place for its output.
func (b *bench) measure(title string, count int, args ...string) error {
	times, _, peak, err := b.costs(args...)
	if err != nil {
		return err
	}
	fmt.Printf("| %s | %.1f | %.1f to %.1f | %.1f | %d |\n", title, race.Median(times), slices.Min(times), slices.Max(times), 1000*race.Median(times)/float64(count), peak)
	return nil
}
