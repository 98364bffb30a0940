package pipeline_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/patchwinnow/winnow/internal/dev/testkit"
	"github.com/patchwinnow/winnow/pipeline"
	"github.com/patchwinnow/winnow/verdict"
)

func gradedBatch(t *testing.T, instances int) pipeline.BatchRequest {
	b := testkit.NewBenchmark(t, instances, "")
	return pipeline.BatchRequest{
		Instances: []string{b.Instances}, Predictions: []string{b.Predictions}, Envs: b.Envs, Repos: b.Repos, Grade: true,
		Options: pipeline.Options{CacheDir: t.TempDir()},
	}
}

func runShard(t *testing.T, request pipeline.BatchRequest, index, count int) (dir string, summary *verdict.Summary) {
	t.Helper()
	request.Out, request.Shard = t.TempDir(), pipeline.Shard{Index: index, Count: count}
	summary, err := pipeline.Batch(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	return request.Out, summary
}

func copyOf(t *testing.T, dir string) string {
	t.Helper()
	copied := t.TempDir()
	if err := os.CopyFS(copied, os.DirFS(dir)); err != nil {
		t.Fatal(err)
	}
	return copied
}

func rewrite(t *testing.T, path string, change func(string) string) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err == nil {
		err = os.WriteFile(path, []byte(change(string(data))), 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestMerge(t *testing.T) {
	request := gradedBatch(t, 5)
	whole, summary := runShard(t, request, 0, 0)
	if grading := summary.Instances[0].Grading; grading.Resolved != 2 || !grading.WinnerResolved {
		t.Fatalf("the benchmark is graded %+v", grading)
	}
	var shards, members []string
	for index := range 4 {
		dir, summary := runShard(t, request, index, 4)
		shards = append(shards, dir)
		for _, row := range summary.Instances {
			members = append(members, fmt.Sprint(index, ":", row.ID))
		}
	}
	// From sha256sum. Shards that other releases ran must still fit.
	if want := strings.Fields("0:calc-3 1:calc-0 1:calc-1 1:calc-2 1:calc-4"); !slices.Equal(members, want) {
		t.Fatalf("the shards hold %v, want %v", members, want)
	}
	merge := func(dirs ...string) (string, *verdict.Summary, error) {
		out := filepath.Join(t.TempDir(), "merged")
		summary, err := pipeline.Merge(t.Context(), pipeline.MergeRequest{Shards: dirs, Out: out})
		return out, summary, err
	}
	first, others := shards[1], slices.Clip(slices.Delete(slices.Clone(shards), 1, 2)) // first holds calc-0

	t.Run("equals one batch, in any order and with a shard given twice", func(t *testing.T) {
		again, _ := runShard(t, request, 1, 4)
		out, _, err := merge(shards[3], again, shards[1], shards[0], shards[2])
		if err != nil {
			t.Fatal(err)
		}
		testkit.SameBatch(t, whole, out)
	})
	t.Run("a damaged instance fails alone", func(t *testing.T) {
		for _, name := range []string{"verdicts/calc-0.jsonl", "all_preds.jsonl", "labels.jsonl"} {
			damaged := copyOf(t, first)
			rewrite(t, filepath.Join(damaged, name), func(string) string { return "" })
			_, summary, err := merge(append(others, damaged)...)
			if err != nil {
				t.Fatal(err)
			}
			if row := summary.Instances[0]; !strings.Contains(row.Error, name) || row.Winner != nil {
				t.Errorf("with %s empty, the instance is %+v", name, row)
			}
		}
	})
	t.Run("conflicts are named, and nothing is written", func(t *testing.T) {
		conflict := func(want, other string) {
			t.Helper()
			out, _, err := merge(first, other)
			if _, statErr := os.Stat(out); !errors.Is(err, pipeline.ErrConflict) || !strings.Contains(err.Error(), want) || statErr == nil {
				t.Errorf("got %v, want a conflict in %s and no folder", err, want)
			}
		}
		flaky := copyOf(t, first)
		rewrite(t, filepath.Join(flaky, verdict.SummaryName), strings.NewReplacer(`"winner": "fix"`, `"winner": "idle"`).Replace)
		conflict("different results for calc-0", flaky)
		for want, change := range map[string]func(*pipeline.BatchRequest){
			"--predictions": func(r *pipeline.BatchRequest) { r.Predictions = slices.Repeat(r.Predictions, 2) },
			"--strategy":    func(r *pipeline.BatchRequest) { r.Strategy = verdict.Ladder },
			"--retries":     func(r *pipeline.BatchRequest) { r.Retries = 3 },
		} {
			changed := request
			change(&changed)
			other, _ := runShard(t, changed, 2, 4)
			conflict(want, other)
		}
		other, _ := runShard(t, request, 0, 1000)
		conflict("the number of shards", other)
	})
}

func TestDispatchRefusesASummaryWithHoles(t *testing.T) {
	request := gradedBatch(t, 2)
	request.Out = t.TempDir()
	_, err := pipeline.Dispatch(t.Context(), request, func(jobs pipeline.Jobs) error { return jobs.Finish(0, "no machine", 0) })
	if err == nil || !strings.Contains(err.Error(), "calc-1 was never finished") {
		t.Errorf("got %v", err)
	}
}
