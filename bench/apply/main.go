// Command apply compares winnow with `git apply` on a corpus of real patches,
// and checks the reasons for which it refuses raw model answers.
//
//	go run ./bench/apply CORPUS CLONES
//
// It prints each case that needs a look, then the counts. It exits 1 if a diff
// that git takes gives another result, or if a refusal is not confirmed.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/sys/textio"
)

// row has the fields of every file of the corpus.
type row struct {
	Instance   string `json:"instance_id"`
	Repo       string `json:"repo"`
	BaseCommit string `json:"base_commit"`
	Patch      string `json:"patch"`
	TestPatch  string `json:"test_patch"`
	ModelPatch string `json:"model_patch"`
	RawOutput  string `json:"raw_output"`

	file string
	line int
}

type tally struct {
	counts map[string]int
	faults int
}

func (t *tally) count(r row, result string) { t.counts[r.file+": "+result]++ }

func (t *tally) show(r row, result string, detail any) {
	t.count(r, result)
	first, _, _ := strings.Cut(fmt.Sprint(detail), "\n")
	fmt.Printf("%s:%d %s: %s: %s\n", r.file, r.line, r.Instance, result, first)
}

func (t *tally) fault(r row, result string, detail any) {
	t.faults++
	t.show(r, result, detail)
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: apply CORPUS CLONES")
	}
	t := &tally{counts: map[string]int{}}
	if err := t.run(context.Background(), os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
	for _, result := range slices.Sorted(maps.Keys(t.counts)) {
		fmt.Printf("%5d  %s\n", t.counts[result], result)
	}
	if t.faults > 0 {
		log.Fatalf("%d faults", t.faults)
	}
}

func (t *tally) run(ctx context.Context, corpus, clones string) error {
	rows := map[string][]row{}
	for _, name := range []string{"instances", "systems", "samples", "fenced", "raw"} {
		if err := readRows(corpus, name+".jsonl", rows); err != nil {
			return err
		}
	}
	for _, instance := range slices.Sorted(maps.Keys(rows)) {
		first := rows[instance][0]
		b, err := openBase(ctx, filepath.Join(clones, path.Base(first.Repo)), first.BaseCommit)
		if err != nil {
			return fmt.Errorf("%s: %w", instance, err)
		}
		for _, r := range rows[instance] {
			if r.file == "raw.jsonl" {
				err = errors.Join(err, t.answer(ctx, b, r))
				continue
			}
			for _, diff := range []string{r.Patch, r.TestPatch, r.ModelPatch} {
				err = errors.Join(err, t.diff(ctx, b, r, diff))
			}
		}
		if err := errors.Join(err, b.close()); err != nil {
			return fmt.Errorf("%s: %w", instance, err)
		}
	}
	return nil
}

func readRows(corpus, name string, rows map[string][]row) error {
	file, err := os.Open(filepath.Join(corpus, name))
	if err != nil {
		return err
	}
	defer file.Close()
	for record, err := range textio.Records(file) {
		r := row{file: name, line: record.Number}
		if err := errors.Join(err, record.Err, json.Unmarshal(record.JSON, &r)); err != nil {
			return fmt.Errorf("%s:%d: %w", name, record.Number, err)
		}
		rows[r.Instance] = append(rows[r.Instance], r)
	}
	return nil
}

func (t *tally) diff(ctx context.Context, b *base, r row, diff string) error {
	if strings.TrimSpace(diff) == "" {
		return nil
	}
	theirs, taken, err := b.gitApply(ctx, diff)
	if err != nil {
		return err
	}
	change, refusal, err := b.apply(candidates.Parse([]byte(diff)))
	switch {
	case err != nil:
		return err
	case refusal != nil && taken:
		t.fault(r, "only git applies it", refusal)
	case refusal != nil:
		t.show(r, "both refuse it", refusal)
	case !taken:
		t.count(r, "only winnow applies it, with repairs "+repairKinds(change))
	case maps.Equal(theirs, resultOf(change)):
		t.count(r, "same tree as git")
	default:
		t.fault(r, "another tree than git's", change.Repairs)
	}
	return nil
}

func repairKinds(change *candidates.Change) string {
	kinds := map[candidates.RepairKind]bool{}
	for _, repair := range change.Repairs {
		kinds[repair.Kind] = true
	}
	return fmt.Sprint(slices.Sorted(maps.Keys(kinds)))
}
