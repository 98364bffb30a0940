package pipeline

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/patchwinnow/winnow/internal/judge"
	"github.com/patchwinnow/winnow/internal/reach"
	"github.com/patchwinnow/winnow/internal/runner"
	"github.com/patchwinnow/winnow/internal/shell"
	"github.com/patchwinnow/winnow/sandbox"
)

// tree is a clean state that an executor lends for one attempt. Its methods are sandbox.Tree's.
type tree interface {
	Dir() string
	Scratch() string
	View() string // "" if this process cannot reach the tree
	FS() fs.FS
	Run(context.Context, sandbox.Command) (sandbox.Result, error)
	KeepCaches() error
	Release() error
}

// farTree is one whose FS does not show what commands write.
type farTree interface {
	Fetch(globs []string)
	Fetched() fs.FS
}

// make is what every executor does with a tree.
func (a attempt) make(ctx context.Context, p *probe, s *settings, env []string, lend func([]sandbox.File) (tree, error)) (o *judge.Observation, err error) {
	o = &judge.Observation{Limit: cmp.Or(a.timeout, s.fullTimeout())}
	command := sandbox.Command{Env: env, Timeout: o.Limit, Memory: s.Memory, Alone: a.alone}
	if !a.deadline.IsZero() {
		command.Timeout = min(command.Timeout, time.Until(a.deadline))
	}
	if o.OutOfTime = command.Timeout <= 0; o.OutOfTime {
		return o, nil
	}
	a.log.reset()
	files := a.files
	if a.patch == "" {
		files = p.withSupplied(files)
	}
	t, err := lend(files)
	if err != nil {
		return nil, err
	}
	defer func() { err = cmp.Or(err, t.Release()) }()
	if a.patch != "" {
		err = a.applyPatch(ctx, p, t, env)
	}
	if err == nil && p.script != "" {
		err = a.runScript(ctx, p, t, command, o)
	} else if err == nil {
		err = a.runCommand(ctx, p, t, command, o)
	}
	if err != nil {
		return nil, err
	}
	o.OutOfTime = o.TimedOut && command.Timeout < o.Limit
	if a.keepCaches && !o.Displaced && !o.Stopped() {
		err = t.KeepCaches()
	}
	return o, err
}

func (a attempt) runScript(ctx context.Context, p *probe, t tree, command sandbox.Command, o *judge.Observation) (err error) {
	script := filepath.Join(t.Scratch(), scriptName)
	if err := os.WriteFile(script, []byte(p.script), 0o644); err != nil {
		return err
	}
	command.Script, command.Stdout = "exec bash "+shell.Quote(script)+" 2>&1", a.log
	if p.wary {
		capture, err := runner.Start(runner.Options{
			Script: command.Script, Env: command.Env, Wary: true, Overhear: true, Tree: t.FS(), Dir: t.Dir(), Scratch: t.Scratch(),
		})
		if err != nil {
			return err
		}
		command.Script = capture.Script
		defer func() { o.Report = capture.Finish() }()
	}
	o.Result, err = t.Run(ctx, command)
	return err
}

// withSteadyHashes gives Python's sets one order in every run, unless the user has chosen. Otherwise a test that
// depends on that order can pass at the base and fail with a patch by chance alone.
func withSteadyHashes(env []string) []string {
	if slices.ContainsFunc(env, func(entry string) bool { return strings.HasPrefix(entry, "PYTHONHASHSEED=") }) {
		return env
	}
	return append(slices.Clip(env), "PYTHONHASHSEED=0")
}

// runCommand runs a probe's command with the hooks that tell of its tests and of what they reach.
func (a attempt) runCommand(ctx context.Context, p *probe, t tree, command sandbox.Command, o *judge.Observation) error {
	if p.stage != stageGrade {
		command.Env = withSteadyHashes(command.Env)
	}
	options := runner.Options{
		Script: p.command, Env: command.Env, Spec: p.spec, Fresh: a.fresh, Only: a.only, Selected: a.selected, Listen: len(a.watch) > 0,
		Lenient: p.stage != stageGrade, // a benchmark's harness is not
		Wary:    p.wary, Tree: t.FS(), Dir: t.Dir(), Scratch: t.Scratch(),
	}
	far, isFar := t.(farTree)
	if isFar {
		options.Written = far.Fetched()
	}
	capture, err := runner.Start(options)
	if err != nil {
		return err
	}
	if isFar {
		far.Fetch(capture.Reports())
	}
	command.Script, command.Env = capture.Script, capture.Env
	command.Stdout, command.Stderr = a.log.beside(capture.Stdout), a.log.beside(capture.Stderr)
	if p.stage == stageReproduction {
		command.Stdout, command.Stderr = o.Markers.Watch(command.Stdout), o.Markers.Watch(command.Stderr)
	}
	var watch *reach.Watch
	if len(a.watch) > 0 {
		if watch, err = reach.Start(reach.Options{
			Files: a.watch, Nonce: a.nonce, Script: command.Script, Steps: p.executed.Steps, Checks: p.executed.All, Runners: capture.Events(),
			Dir: t.Dir(), View: t.View(), Tree: t.FS(), Scratch: t.Scratch(), Record: a.record,
		}); err != nil {
			return err
		}
		command.Script, command.Env = watch.Script, append(command.Env, watch.Variable())
	}
	o.Result, err = t.Run(ctx, command)
	if watch != nil {
		o.Reach, o.Exit = watch.Finish()
	}
	if o.Report = capture.Finish(); a.record {
		o.Usage = watch.Usage(slices.Collect(maps.Keys(o.Report.Tests)))
	}
	for _, script := range p.executed.Direct {
		_, err := fs.Lstat(t.FS(), script)
		if !o.Succeeded() && errors.Is(err, fs.ErrNotExist) && strings.Contains(o.Stderr, path.Base(script)) {
			o.Missing = script
		}
	}
	if err == nil && watch != nil && len(a.only) > 0 && !watch.SawAdditions() {
		return runner.ErrCannotNarrow
	}
	return err
}
