// Command impact measures the impact analyses on real repositories.
//
//	go run ./bench/impact tests -n 40 -runner 'python -m pytest -x -q' CLONE
//	go run ./bench/impact dead -deadcode PATH MODULE
//	go run ./bench/impact search CLONE
//	go run ./bench/impact speed -symbol NAME CLONE
//
// It changes none of them: the edits of `tests` are made in a copy.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
)

func main() {
	log.SetFlags(0)
	benchmarks := map[string]func(*flag.FlagSet) func(context.Context, string) error{
		"tests": testsBenchmark, "dead": deadBenchmark, "search": searchBenchmark, "speed": speedBenchmark,
	}
	if len(os.Args) < 2 || benchmarks[os.Args[1]] == nil {
		log.Fatal("usage: impact tests|dead|search|speed [flags] CLONE")
	}
	flags := flag.NewFlagSet(os.Args[1], flag.ExitOnError)
	run := benchmarks[os.Args[1]](flags)
	if _ = flags.Parse(os.Args[2:]); flags.NArg() != 1 {
		log.Fatal("one repository is needed, after the flags")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, flags.Arg(0))
	if stop(); err != nil {
		log.Fatal(err)
	}
}

func share(part, whole int) string {
	return fmt.Sprintf("%d of %d (%.1f%%)", part, whole, 100*float64(part)/float64(max(whole, 1)))
}
