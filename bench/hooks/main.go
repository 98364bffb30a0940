// Command hooks times winnow's hooks beside the binary's bare start-up, on a real
// repository that it only reads, and prints a Markdown table.
//
//	go run ./bench/hooks CLONE
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/bench/internal/race"
)

type bench struct {
	clone, dir        string
	winnow, agentless string
	file              string
	runs              int
}

// A job is one row of the table.
type job struct {
	name  string
	args  []string
	stdin []byte
}

func main() {
	b := &bench{}
	flag.StringVar(&b.winnow, "winnow", "", "the binary (default: built from this checkout)")
	flag.StringVar(&b.agentless, "agentless-mcp", "", "that peer's command, if it is to take part")
	flag.StringVar(&b.file, "file", "", "the file to edit (default: the source file of median size)")
	flag.IntVar(&b.runs, "runs", 51, "runs of each command")
	flag.Parse()
	log.SetOutput(io.Discard) // the race would log every run
	err := errors.New("usage: hooks [flags] CLONE")
	if flag.NArg() == 1 && b.runs > 0 {
		err = race.InFolder(&b.winnow, func(dir string) error { return b.run(dir, flag.Arg(0)) })
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func (b *bench) run(dir, clone string) (err error) {
	if b.clone, err = filepath.Abs(clone); err != nil {
		return err
	}
	b.dir = dir
	e, err := b.typicalEdit()
	if err != nil {
		return err
	}
	for _, program := range slices.DeleteFunc([]string{b.winnow, b.agentless}, func(p string) bool { return p == "" }) {
		if out, err := b.command(program, "index").CombinedOutput(); err != nil {
			return fmt.Errorf("%s index: %w: %s", program, err, out)
		}
	}
	jobs := b.jobs(e)
	var contestants []race.Contestant[float64]
	for _, j := range jobs {
		if err := b.proveLinted(j); err != nil {
			return err
		}
		contestants = append(contestants, race.Contestant[float64]{Name: j.name, Prepare: func() (func() (float64, error), error) {
			return func() (float64, error) { return b.cpuSeconds(j) }, nil
		}})
	}
	runs, err := race.Run("hooks", b.runs, contestants...)
	if err == nil {
		fmt.Printf("%s, line %d of %d; medians of %d runs.\n\n", e.path, e.line, strings.Count(e.after, "\n"), b.runs)
		printTable(jobs, runs)
	}
	return err
}

func (b *bench) jobs(e edit) []job {
	payload := func(tool string, input map[string]string) []byte {
		data, _ := json.Marshal(map[string]any{ // strings always encode
			"session_id": "bench", "transcript_path": filepath.Join(b.dir, "transcript.jsonl"), "cwd": b.clone,
			"hook_event_name": "PreToolUse", "tool_use_id": "call", "tool_name": tool, "tool_input": input,
		})
		return data
	}
	winnow := func(line string) []string { return append([]string{b.winnow}, strings.Fields(line)...) }
	idle := payload("Bash", map[string]string{"command": "cd src && ls -la | head"})
	prose := payload("Write", map[string]string{"file_path": filepath.Join(b.clone, "NOTES.md"), "content": "# Notes\n"})
	typical := payload("Edit", map[string]string{"file_path": filepath.Join(b.clone, e.path), "old_string": e.old, "new_string": e.new})
	fresh := payload("Write", map[string]string{"file_path": filepath.Join(b.clone, "new_"+filepath.Base(e.path)), "content": e.after})
	jobs := []job{
		{"`winnow version`", winnow("version"), nil},
		{"`gate`, no commit", winnow("gate"), idle},
		{"`gate-check`, no search", winnow("hook gate-check"), idle},
		{"`gate-mark`, no unlock", winnow("hook gate-mark"), payload("mcp__winnow__capabilities", nil)},
		{"`erosion`, no code", winnow("hook erosion"), prose},
		{"`safe-edit`, no code", winnow("hook safe-edit"), prose},
		{"`lint --path --after`", append(winnow("lint --after - --path"), e.path), []byte(e.after)},
		{"`erosion`, an edit", winnow("hook erosion"), typical},
		{"`erosion`, a new file", winnow("hook erosion"), fresh},
		{"`safe-edit`, an edit", winnow("hook safe-edit"), typical},
	}
	if b.agentless != "" {
		jobs = append(jobs, job{"agentless-mcp's `erosion`, an edit", []string{b.agentless, "hook", "erosion"}, typical})
	}
	return jobs
}

func (b *bench) command(args ...string) *exec.Cmd {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir = b.clone
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + b.dir} // fresh state and caches, and the default modes
	return cmd
}

// proveLinted reads from an erosion hook's log that it judges the edit, since one that gives up is quick and may be silent.
func (b *bench) proveLinted(j job) error {
	if !slices.Contains(j.args, "erosion") || strings.HasSuffix(j.name, "no code") {
		return nil
	}
	path := filepath.Join(b.dir, "erosion.jsonl")
	defer os.Remove(path)
	cmd := b.command(j.args...)
	cmd.Stdin, cmd.Env = bytes.NewReader(j.stdin), append(cmd.Env, "AGENTLESS_EROSION_LOG="+path)
	err := cmd.Run()
	line, readErr := os.ReadFile(path)
	var record struct {
		Outcome, Reason string
		Observed        map[string]any
	}
	if err = errors.Join(err, readErr, json.Unmarshal(line, &record)); err == nil && record.Observed == nil {
		err = fmt.Errorf("%s was %s: %s", j.name, record.Outcome, record.Reason)
	}
	return err
}

// cpuSeconds runs a job once. A hook that gave up has not done the work, so that is an error.
func (b *bench) cpuSeconds(j job) (float64, error) {
	if err := os.RemoveAll(filepath.Join(b.dir, ".local", "state", "winnow", "safe-edit")); err != nil { // it counts its denials
		return 0, err
	}
	cmd := b.command(j.args...)
	cmd.Stdin = bytes.NewReader(j.stdin)
	out, err := cmd.CombinedOutput()
	if err != nil || bytes.Contains(out, []byte("degraded")) {
		return 0, errors.Join(err, errors.New(string(out)))
	}
	return (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), nil
}

func printTable(jobs []job, runs []race.Runs[float64]) {
	fmt.Println("| Command | Wall | × start-up | CPU | × start-up |\n|---|--:|--:|--:|--:|")
	for i, j := range jobs {
		wall, cpu := race.Median(runs[i].Seconds), race.Median(runs[i].Results)
		fmt.Printf("| %s | %.1f ms | %.2f | %.1f ms | %.2f |\n",
			j.name, 1000*wall, wall/race.Median(runs[0].Seconds), 1000*cpu, cpu/race.Median(runs[0].Results))
	}
}
