// Command engine times `winnow batch --engine --grade` beside a fresh container for each patch, which is the way of
// SWE-bench's harness, and prints a Markdown table. Both run one command at a time, and must give the same labels.
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/patchwinnow/winnow/bench/internal/race"
	"github.com/patchwinnow/winnow/internal/dataset/predictions"
	"github.com/patchwinnow/winnow/internal/dataset/swebench"
)

type bench struct {
	instances, predictions, engine, winnow, dir string
	runs                                        int
}

// labels are by instance and model.
type labels map[[2]string]bool

func main() {
	b := &bench{}
	flag.StringVar(&b.instances, "instances", "", "the instances, whose images must be there already")
	flag.StringVar(&b.predictions, "predictions", "", "their pools, with one patch for each model")
	flag.StringVar(&b.engine, "engine", "docker", "docker or podman")
	flag.StringVar(&b.winnow, "winnow", "", "the binary (default: build this checkout's)")
	flag.IntVar(&b.runs, "runs", 3, "runs of each contestant")
	flag.Parse()
	log.SetFlags(0)
	if err := race.InFolder(&b.winnow, b.run); err != nil {
		log.Fatal(err)
	}
}

func (b *bench) run(dir string) error {
	if b.dir = dir; b.instances == "" || b.predictions == "" || b.runs < 1 {
		return errors.New("-instances and -predictions must name files, and -runs be at least 1")
	}
	contestant := func(name string, timed func() (labels, error)) race.Contestant[labels] {
		return race.Contestant[labels]{Name: name, Prepare: func() (func() (labels, error), error) { return timed, nil }}
	}
	runs, err := race.Run("grading", b.runs, contestant("fresh containers", b.freshContainers), contestant("winnow", b.batch))
	if err != nil {
		return err
	}
	for i, ours := range runs[1].Results {
		if theirs := runs[0].Results[i]; !maps.Equal(ours, theirs) {
			return fmt.Errorf("the labels differ: winnow's are %v, the others %v", ours, theirs)
		}
	}
	fresh, ours := race.Median(runs[0].Seconds), race.Median(runs[1].Seconds)
	fmt.Printf("%s on %d cores, median of %d runs\n\n", b.engine, runtime.NumCPU(), b.runs)
	fmt.Println("| Patches | A fresh container for each, s | winnow, s | Speed-up |\n|---|---|---|---|")
	fmt.Printf("| %d | %.1f | %.1f | %.1fx |\n", len(runs[0].Results[0]), fresh, ours, fresh/ours)
	return nil
}

func (b *bench) batch() (labels, error) {
	out, err := os.MkdirTemp(b.dir, "out-")
	if err != nil {
		return nil, err
	}
	if said, err := exec.Command(b.winnow, "batch", "--instances", b.instances, "--predictions", b.predictions,
		"--engine", b.engine, "--no-tests", "--grade", "--jobs", "1", "--out", out).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%w: %s", err, said)
	}
	lines, err := os.ReadFile(filepath.Join(out, "labels.jsonl"))
	found := labels{}
	for line := range strings.Lines(string(lines)) {
		var label struct {
			Instance string `json:"instance_id"`
			Model    string `json:"model_name_or_path"`
			Resolved bool
		}
		err = errors.Join(err, json.Unmarshal([]byte(line), &label))
		found[[2]string{label.Instance, label.Model}] = label.Resolved
	}
	return found, err
}

func (b *bench) freshContainers() (labels, error) {
	instances := map[string]swebench.Instance{}
	for instance, err := range swebench.ReadInstances(b.instances) {
		if err != nil {
			return nil, err
		}
		instances[instance.ID] = instance
	}
	file, err := os.Open(b.predictions)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	found := labels{}
	for p, err := range predictions.Read(file) {
		if instance, known := instances[p.Instance]; known && err == nil {
			found[[2]string{p.Instance, p.Model}], err = b.gradeAfresh(instance, p.Patch)
		}
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}
