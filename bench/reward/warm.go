package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/patchwinnow/winnow/bench/internal/race"
	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/sys/git"
)

// warmUp is the number of first rounds that do not count: they make sandboxes, controls and bytecode.
const warmUp = 2

// A checkout holds the task's tests, with its reference patch if it is to pass. It is the source of distinct patches.
type checkout struct {
	*bench
	task   *task
	status string // what its patches deserve
	root   string
	edited string // a file that the reference changes
	text   []byte // that file before any harmless edit
	edits  int
}

func (b *bench) warmCalls() (err error) {
	t, err := b.warmTask()
	if err != nil {
		return err
	}
	s, err := b.serve(filepath.Join(b.dir, "warm-cache"), "--test-cmd", b.test)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.close()) }()
	var contestants []race.Contestant[float64]
	for _, status := range []string{"passed", "failed"} {
		c := &checkout{bench: b, task: t, status: status, root: filepath.Join(b.dir, status)}
		if err := c.create(); err != nil {
			return err
		}
		contestants = append(contestants, c.bare(), c.call(s))
	}
	runs, err := race.Run(t.ID, warmUp+b.runs, contestants...)
	if err != nil {
		return err
	}
	fmt.Println("| Patches | Bare command, s | Warm call, s | Ratio |\n|---|---|---|---|")
	for i, kind := range []string{"Right", "Wrong"} {
		bare, call := runs[2*i], runs[2*i+1]
		compare(kind, bare.Seconds[warmUp:], call.Seconds[warmUp:])
		compare(kind+", processor time", bare.Results[warmUp:], call.Results[warmUp:])
	}
	return nil
}

func compare(title string, bare, call []float64) {
	spread := func(seconds []float64) string {
		return fmt.Sprintf("%.2f (%.2f–%.2f)", race.Median(seconds), slices.Min(seconds), slices.Max(seconds))
	}
	fmt.Printf("| %s | %s | %s | %.2f |\n", title, spread(bare), spread(call), race.Median(call)/race.Median(bare))
}

func (b *bench) warmTask() (*task, error) {
	if b.task == "" {
		return b.pytestTask()
	}
	data, err := os.ReadFile(b.task)
	if err != nil {
		return nil, err
	}
	t := &task{}
	if t.clone, err = filepath.Abs(b.repo); err != nil {
		return nil, err
	}
	return t, json.Unmarshal(data, t)
}

func (c *checkout) create() (err error) {
	edits := candidates.Parse([]byte(c.task.Reference)).Edits()
	if len(edits) == 0 {
		return errors.New("the task has no reference patch")
	}
	c.edited = filepath.Join(c.root, edits[0].Path)
	in := func(input string, args ...string) {
		if err == nil {
			_, err = git.Call{Dir: c.root, Args: args, Stdin: strings.NewReader(input)}.Run(c.ctx)
		}
	}
	_, err = git.Run(c.ctx, c.dir, "clone", "--quiet", "--shared", "--no-checkout", "--", c.task.clone, c.root)
	in("", "checkout", "--quiet", "--detach", c.task.BaseCommit)
	in(c.task.TestPatch, "apply", "--index") // so that `git diff` leaves the tests out
	if c.status == "passed" {
		in(c.task.Reference, "apply")
	}
	if err == nil {
		c.text, err = os.ReadFile(c.edited)
	}
	return err
}

// nextPatch changes the checkout as it has never been, and returns its difference from the base.
func (c *checkout) nextPatch() (string, error) {
	c.edits++
	if err := os.WriteFile(c.edited, fmt.Appendf(slices.Clip(c.text), "\n"+c.edit+"\n", c.edits), 0o644); err != nil {
		return "", err
	}
	diff, err := git.Run(c.ctx, c.root, "diff", "--no-ext-diff", "--no-color")
	return string(diff), err
}

func (c *checkout) bare() race.Contestant[float64] {
	return race.Contestant[float64]{Name: "bare, " + c.status, Prepare: func() (func() (float64, error), error) {
		_, err := c.nextPatch()
		cmd := exec.CommandContext(c.ctx, "sh", "-c", c.test)
		cmd.Dir, cmd.Env = c.root, environment()
		// Linux shares a busy processor by session, and winnow's commands have their own.
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		return func() (cpu float64, _ error) {
			if out, err := cmd.CombinedOutput(); (err == nil) != (c.status == "passed") {
				return 0, fmt.Errorf("the tests should have %s:\n%s", c.status, out)
			}
			return (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), nil
		}, err
	}}
}

func (c *checkout) call(s *server) race.Contestant[float64] {
	return race.Contestant[float64]{Name: "call, " + c.status, Prepare: func() (func() (float64, error), error) {
		patch, err := c.nextPatch()
		before := cpuSeconds(s.cmd.Process.Pid)
		return func() (cpu float64, _ error) {
			a, err := s.ask(c.task, patch)
			if ran := a.FailToPass.Passed+a.PassToPass.Passed > 0; err == nil && (a.Status != c.status || a.Cached || !ran) {
				err = fmt.Errorf("the tests should have run and %s: %+v", c.status, a)
			}
			return cpuSeconds(s.cmd.Process.Pid) - before, err
		}, err
	}}
}
