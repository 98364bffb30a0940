package main

import (
	"bytes"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/bench/internal/race"
	"github.com/patchwinnow/winnow/internal/sys/git"
)

// speed lints the reverse of each of the last small commits that change code, with every check and a warm index.
func (b *bench) speed() error {
	const diffs, rounds, smallDiff = 10, 5, 5000
	out, err := git.Run(b.ctx, b.clone, "rev-list", "--no-merges", "--max-count=100", "HEAD", "--", "*.py", "*.go", "*.ts")
	if err != nil {
		return err
	}
	command := func(stdin []byte, args ...string) race.Contestant[struct{}] {
		return race.Contestant[struct{}]{Name: args[1], Prepare: func() (func() (struct{}, error), error) {
			cmd := exec.CommandContext(b.ctx, args[0], args[1:]...)
			cmd.Dir, cmd.Stdin = b.clone, bytes.NewReader(stdin)
			return func() (struct{}, error) { return struct{}{}, cmd.Run() }, nil
		}}
	}
	if _, err := race.Run("warm-up", 1, command(nil, b.winnow, "index")); err != nil {
		return err
	}
	var ratios []float64
	for commit := range strings.FieldsSeq(string(out)) {
		diff, err := git.Run(b.ctx, b.clone, "diff", "--no-ext-diff", commit, commit+"^")
		if err != nil {
			return err
		}
		if _, err := (git.Call{Dir: b.clone, Args: []string{"apply", "--check"}, Stdin: bytes.NewReader(diff)}).Run(b.ctx); err != nil || len(diff) > smallDiff || len(ratios) == diffs {
			continue
		}
		runs, err := race.Run(commit[:8], rounds, command(nil, "git", "grep", "-nw", "main"), command(diff, b.winnow, "lint", "--diff", "-"))
		if err != nil {
			return err
		}
		ratios = append(ratios, race.Median(runs[1].Seconds)/race.Median(runs[0].Seconds))
		fmt.Printf("%.8s: %.0f ms, %.1fx git grep\n", commit, 1000*race.Median(runs[1].Seconds), ratios[len(ratios)-1])
	}
	if len(ratios) == 0 {
		return errors.New("no recent small commit can be reversed")
	}
	fmt.Printf("median %.1fx, worst %.1fx\n", race.Median(ratios), slices.Max(ratios))
	return nil
}
