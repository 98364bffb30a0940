// Command fleet times winnow-fleet beside a plain batch of the same instances, and prints a Markdown table.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"syscall"

	"github.com/patchwinnow/winnow/bench/internal/race"
	"github.com/patchwinnow/winnow/internal/fleet/devserver"
)

type bench struct {
	dir, temporal string
	runs, jobs    int
	fleetFlags    []string
}

func main() {
	b := &bench{}
	tested := flag.Int("tested", 30, "instances whose candidates are tested")
	empty := flag.Int("empty", 400, "instances with next to nothing to do")
	flag.IntVar(&b.runs, "runs", 3, "runs of each contestant")
	flag.IntVar(&b.jobs, "jobs", runtime.NumCPU(), "commands at once, for both")
	flag.StringVar(&b.temporal, "temporal", "temporal", "Temporal's command-line tool")
	flag.Parse()
	log.SetFlags(0)
	if err := b.run([]workload{{instances: *tested, candidates: 40, tested: true}, {instances: *empty, candidates: 1}}); err != nil {
		log.Fatal(err)
	}
}

func (b *bench) run(workloads []workload) (err error) {
	if b.runs < 1 {
		return errors.New("-runs must be at least 1")
	}
	if b.dir, err = os.MkdirTemp("", "winnow-fleet-bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	if err := check(exec.Command("go", "build", "-o", b.dir, "github.com/patchwinnow/winnow/cmd/...")); err != nil {
		return err
	}
	base, err := b.makeRepo()
	if err != nil {
		return err
	}
	server, err := devserver.Start(b.temporal, b.dir)
	if err != nil {
		return err
	}
	defer server.Kill()
	b.fleetFlags = []string{"--address", server.Address, "--store", b.dir}
	worker := b.command("winnow-fleet", []string{"worker"}, b.hostFlags(), b.fleetFlags)
	if err := worker.Start(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, worker.Process.Signal(syscall.SIGTERM), worker.Wait()) }()

	fmt.Printf("%d jobs on %d cores, median of %d runs\n\n", b.jobs, runtime.NumCPU(), b.runs)
	fmt.Println("| Work | `batch`, s | Fleet, s | Overhead for each instance, ms | Fleet's instances a second |\n|---|---|---|---|---|")
	for _, w := range workloads {
		if w.instances > 0 {
			if err := b.race(w, base); err != nil {
				return err
			}
		}
	}
	return nil
}

// race has the two take turns to go first, and requires the same picks from both.
func (b *bench) race(w workload, base string) error {
	inputs, err := w.write(b.dir, base)
	if err != nil {
		return err
	}
	contestant := func(program, verb string, flags []string) race.Contestant[string] {
		return race.Contestant[string]{Name: verb, Prepare: func() (func() (string, error), error) {
			out, err := os.MkdirTemp(b.dir, "out-")
			cmd := b.command(program, []string{verb, "--out", out}, inputs, flags)
			return func() (string, error) { return filepath.Join(out, "all_preds.jsonl"), check(cmd) }, err
		}}
	}
	runs, err := race.Run(w.String(), b.runs,
		contestant("winnow", "batch", b.hostFlags()), contestant("winnow-fleet", "submit", b.fleetFlags))
	if err != nil {
		return err
	}
	for round := range b.runs {
		if err := check(exec.Command("cmp", runs[0].Results[round], runs[1].Results[round])); err != nil {
			return fmt.Errorf("the fleet picked other patches than the batch did: %w", err)
		}
	}
	plain, plainText := median(runs[0].Seconds)
	fleet, fleetText := median(runs[1].Seconds)
	count := float64(w.instances)
	fmt.Printf("| %s | %s | %s | %.1f | %.0f |\n", w, plainText, fleetText, 1000*(fleet-plain)/count, count/fleet)
	return nil
}

func median(seconds []float64) (middle float64, withRange string) {
	middle = race.Median(seconds)
	return middle, fmt.Sprintf("%.1f (%.1f–%.1f)", middle, slices.Min(seconds), slices.Max(seconds))
}

func (b *bench) hostFlags() []string {
	return []string{"--repos", b.dir, "--jobs", strconv.Itoa(b.jobs)}
}

// command keeps the user's Temporal settings and cache folder out of the run.
func (b *bench) command(program string, args ...[]string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(b.dir, program), slices.Concat(args...)...)
	cmd.Dir, cmd.Env = b.dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + b.dir}
	return cmd
}

func check(cmd *exec.Cmd) error {
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, out[max(0, len(out)-2000):])
	}
	return nil
}
