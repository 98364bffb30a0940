// Command speed times winnow beside the bare test command, a shell loop of git
// worktrees and agentless-mcp, in interleaved runs, and prints Markdown tables.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/bench/internal/race"
)

type bench struct {
	ctx                     context.Context
	runs, jobs              int
	winnow, dir             string
	sympy, python, pool     string
	instances, predictions  string
	module, goTest          string
	rivals, sample, goEdits int
	keep                    string
	untested, clones        string
	summary                 []row
}

func main() {
	b := &bench{ctx: context.Background()}
	only := flag.String("only", "many,sympy,go,scale,growth,untested", "the workloads to run")
	flag.IntVar(&b.runs, "runs", 3, "runs of each contestant")
	flag.IntVar(&b.jobs, "jobs", runtime.NumCPU(), "commands at once, for every contestant")
	flag.StringVar(&b.winnow, "winnow", "", "the binary (default: built from this checkout)")
	flag.StringVar(&b.sympy, "sympy", "", "a clone of sympy")
	flag.StringVar(&b.python, "python", "python3", "an interpreter that can run sympy's tests with pytest")
	flag.StringVar(&b.instances, "instances", "", "files of SWE-bench instances, separated by commas")
	flag.StringVar(&b.predictions, "predictions", "", "files of predictions for them, separated by commas")
	flag.IntVar(&b.rivals, "rivals", 100, "on how many of the first sympy pools the shell loop and agentless-mcp race too; 0 leaves them out for Go as well")
	flag.IntVar(&b.sample, "sample", manyCount, "on how many of the workload many's candidates those two are timed")
	flag.IntVar(&b.goEdits, "go-edits", 20, "the size of the Go module's pool")
	flag.StringVar(&b.keep, "keep", "", "a folder for the contestants' verdict files")
	flag.StringVar(&b.pool, "pools", "", "the sympy instances to run, separated by commas")
	flag.StringVar(&b.module, "module", "", "a clone of a Go module")
	flag.StringVar(&b.goTest, "go-test", "go test -short ./...", "its test command; without -short many suites use the network")
	flag.StringVar(&b.untested, "untested", "", "a folder with instances.jsonl and predictions.jsonl, for a batch without tests")
	flag.StringVar(&b.clones, "clones", "", "a folder of clones of the instances' repositories")
	flag.Parse()
	log.SetFlags(0)
	names := strings.Split(*only, ",")
	if err := race.InFolder(&b.winnow, func(dir string) error { return b.run(dir, names) }); err != nil {
		log.Fatal(err)
	}
}

func (b *bench) run(dir string, only []string) error {
	b.dir = dir
	fmt.Printf("%d jobs on %d cores, median of %d runs\n", b.jobs, runtime.NumCPU(), b.runs)
	defer b.printSummary()
	for _, workload := range []struct {
		name, needs string
		ready       bool
		run         func() error
	}{
		{"many", "", true, b.manyCandidates},
		{"sympy", "-sympy, -instances, -predictions and -pools", b.sympy != "" && b.instances != "" && b.predictions != "" && b.pool != "", b.sympyPools},
		{"go", "-module", b.module != "", b.goModule},
		{"scale", "", true, b.scale},
		{"growth", "", true, b.growth},
		{"untested", "-untested and -clones", b.untested != "" && b.clones != "", b.untestedPools},
	} {
		switch {
		case !slices.Contains(only, workload.name):
		case !workload.ready:
			log.Printf("%s was not run: it needs %s", workload.name, workload.needs)
		default:
			if err := workload.run(); err != nil {
				return fmt.Errorf("%s: %w", workload.name, err)
			}
		}
	}
	return nil
}

func (b *bench) folder() (string, error) { return os.MkdirTemp(b.dir, "") }

// command has the environment that winnow gives its tests, so that all contestants run the same thing.
func (b *bench) command(dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(b.ctx, args[0], args[1:]...)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME")}
	return cmd
}

func writeFiles(dir string, files map[string]string) error {
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			return err
		}
	}
	return nil
}
