// Command lint runs `winnow lint --diff` over a repository's last commits, as they are and with faults put into them.
//
//	go run ./bench/lint -warnings warnings.jsonl CLONE
//	go run ./bench/lint -speed CLONE
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"github.com/patchwinnow/winnow/bench/internal/race"
	"github.com/patchwinnow/winnow/internal/sys/git"
	"github.com/patchwinnow/winnow/verdict"
)

type bench struct {
	ctx           context.Context
	winnow, clone string
}

func main() {
	commits := flag.Int("commits", 200, "commits on the first-parent line")
	skip := flag.Int("skip", 0, "newer commits to pass over")
	inject := flag.Bool("faults", true, "also put faults into them")
	speed := flag.Bool("speed", false, "time a small diff against git grep instead")
	warnings := flag.String("warnings", os.DevNull, "write each warning on a real commit, and each missed fault, to this JSONL file")
	winnow := flag.String("winnow", "", "the binary (default: build this checkout's)")
	flag.Parse()
	if flag.NArg() != 1 {
		log.Fatal("give the path of a clone")
	}
	b := &bench{context.Background(), *winnow, flag.Arg(0)}
	err := race.InFolder(&b.winnow, func(dir string) error {
		if err := os.Setenv("WINNOW_CACHE_DIR", dir); err != nil {
			return err
		} else if *speed {
			return b.speed()
		}
		return b.accuracy(*commits, *skip, *inject, *warnings)
	})
	if err != nil {
		log.Fatal(err)
	}
}

// lint returns the findings that fail `--fail-on warning`, and whether the diff was refused.
func (b *bench) lint(base string, diff []byte) (failing []verdict.Finding, refused bool) {
	cmd := exec.CommandContext(b.ctx, b.winnow, "lint", "--repo", b.clone, "--base", base, "--diff", "-", "--json")
	cmd.Stdin = bytes.NewReader(diff)
	out, err := cmd.Output()
	var report struct {
		Candidates []struct{ Findings []verdict.Finding }
	}
	if err != nil || json.Unmarshal(out, &report) != nil {
		return nil, true
	}
	for _, f := range report.Candidates[0].Findings {
		if fatal := bytes.Contains(f.Detail, []byte(`"fatal"`)); fatal || f.Severity == verdict.SeverityWarning || f.Severity == verdict.SeverityError {
			failing, refused = append(failing, f), refused || fatal
		}
	}
	return failing, refused
}

func (b *bench) accuracy(commits, skip int, inject bool, logPath string) error {
	file, err := os.Create(logPath)
	if err != nil {
		return err
	}
	defer file.Close()
	out, err := git.Run(b.ctx, b.clone, "rev-list", "--first-parent", "--min-parents=1", "--max-count="+strconv.Itoa(commits), "--skip="+strconv.Itoa(skip), "HEAD")
	if err != nil {
		return err
	}
	records, counts, random := json.NewEncoder(file), map[string]int{}, rand.New(rand.NewPCG(1, 1))
	for commit := range strings.FieldsSeq(string(out)) {
		diff, err := git.Run(b.ctx, b.clone, "diff", "--no-ext-diff", "--binary", "-M", commit+"^", commit)
		if err != nil {
			return err
		}
		if len(diff) == 0 {
			counts["commits that change nothing"]++
			continue
		}
		clean, refused := b.lint(commit+"^", diff)
		counts["commits"]++
		if refused {
			counts["commits refused"]++
		}
		checks := map[string]bool{}
		for _, f := range clean {
			checks["commits with a warning"], checks["commits with a warning: "+f.Check] = true, true
			err = errors.Join(err, records.Encode(map[string]any{"commit": commit, "finding": f}))
		}
		for check := range checks {
			counts[check]++
		}
		if inject {
			err = errors.Join(err, b.injectAll(commit, random, func(f fault, broken []byte) error {
				found, _ := b.lint(commit+"^", slices.Concat(diff, broken))
				counts[f.name+": put in"]++
				if !slices.ContainsFunc(found, func(finding verdict.Finding) bool {
					return slices.Contains(f.checks, finding.Check) && !slices.ContainsFunc(clean, func(old verdict.Finding) bool { return old.Message == finding.Message })
				}) {
					return records.Encode(map[string]any{"commit": commit, "missed": f.name, "diff": string(broken), "found": found})
				}
				counts[f.name+": caught"]++
				return nil
			}))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", commit, err)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		fmt.Printf("%5d  %s\n", counts[name], name)
	}
	return nil
}
