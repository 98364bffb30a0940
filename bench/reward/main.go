// Command reward measures `winnow reward --serve`, and prints Markdown.
//
//	go run ./bench/reward -runs 15                                       warm calls beside the bare test command
//	go run ./bench/reward -runs 15 -task FILE -repo DIR -test-cmd CMD    the same on a task of yours
//	go run ./bench/reward -calls 10000                                   many callers, with every answer checked
package main

import (
	"context"
	"flag"
	"log"

	"github.com/patchwinnow/winnow/bench/internal/race"
)

type bench struct {
	ctx                   context.Context
	dir, winnow           string
	runs                  int
	task, repo, test      string
	edit                  string
	calls, callers, tasks int
	warmTasks             int
}

func main() {
	b := &bench{ctx: context.Background()}
	flag.IntVar(&b.runs, "runs", 0, "time this many warm calls of each kind")
	flag.StringVar(&b.task, "task", "", "a JSON file with one task and its reference patch (default: a generated pytest task)")
	flag.StringVar(&b.repo, "repo", "", "a clone for -task")
	flag.StringVar(&b.test, "test-cmd", "python3 -m pytest tests", "the test command, without placeholders")
	flag.StringVar(&b.edit, "edit", "benchmark_edit = %d", "a harmless line that makes each patch distinct")
	flag.IntVar(&b.calls, "calls", 0, "make this many calls, and check each answer")
	flag.IntVar(&b.callers, "callers", 16, "callers that share those calls")
	flag.IntVar(&b.tasks, "tasks", 20, "tasks that those calls spread over")
	flag.IntVar(&b.warmTasks, "warm-tasks", 0, "the server's --warm-tasks for those calls (default: its own)")
	flag.StringVar(&b.winnow, "winnow", "", "the binary (default: built from this checkout)")
	flag.Parse()
	log.SetFlags(0)
	if flag.NArg() > 0 || max(b.runs, b.calls) < 1 || min(b.callers, b.tasks) < 1 || (b.task == "") != (b.repo == "") {
		log.Fatal("usage: reward [-runs N [-task FILE -repo DIR -test-cmd CMD]] [-calls N] [flags]")
	}
	if err := race.InFolder(&b.winnow, b.run); err != nil {
		log.Fatal(err)
	}
}

func (b *bench) run(dir string) (err error) {
	b.dir = dir
	if b.runs > 0 {
		err = b.warmCalls()
	}
	if err == nil && b.calls > 0 {
		err = b.soak()
	}
	return err
}
