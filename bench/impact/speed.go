package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/patchwinnow/winnow/bench/internal/race"
)

func speedBenchmark(flags *flag.FlagSet) func(context.Context, string) error {
	symbol := flags.String("symbol", "", "a class that has one declaration in the repository")
	words := flags.String("words", "read the password from a prompt", "what to search for")
	rounds := flags.Int("runs", 11, "runs of each command")
	return func(ctx context.Context, clone string) error {
		if *symbol == "" || *rounds < 1 {
			return errors.New("-symbol is needed, and at least one run")
		}
		var winnow string
		return race.InFolder(&winnow, func(dir string) error {
			return speed(ctx, winnow, dir, clone, *symbol, *words, *rounds)
		})
	}
}

func speed(ctx context.Context, winnow, dir, clone, symbol, words string, rounds int) error {
	contestant := func(name, program string, args ...string) race.Contestant[bool] {
		return race.Contestant[bool]{Name: name, Prepare: func() (func() (bool, error), error) {
			cmd := exec.CommandContext(ctx, program, args...)
			cmd.Dir, cmd.Env, cmd.Stderr = clone, append(os.Environ(), "WINNOW_CACHE_DIR="+dir), os.Stderr
			return func() (bool, error) { return true, cmd.Run() }, nil
		}}
	}
	contestants := []race.Contestant[bool]{contestant("git grep", "git", "grep", "-n", "-w", "-e", symbol)}
	for _, query := range []string{
		"blast-radius " + symbol, "importers " + symbol, "logic-slice " + symbol, "hierarchy " + symbol,
		"context " + symbol, "why " + symbol,
		"importance", "dead-code", "layers", "hotspots", "search " + words, "changed", "pr-impact", "affected-tests",
	} {
		contestants = append(contestants, contestant(strings.Fields(query)[0], winnow, strings.Fields(query)...))
	}
	if _, err := race.Run("warming up", 1, contestants...); err != nil {
		return err
	}
	runs, err := race.Run("warm queries", rounds, contestants...)
	if err != nil {
		return err
	}
	fmt.Println("| Command | Median, ms | Times `git grep` |\n|---|---|---|")
	for i, c := range contestants {
		seconds := race.Median(runs[i].Seconds)
		fmt.Printf("| `%s` | %.0f | %.1f |\n", c.Name, 1000*seconds, seconds/race.Median(runs[0].Seconds))
	}
	return nil
}
