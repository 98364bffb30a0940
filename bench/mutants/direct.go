package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/patchwinnow/winnow/internal/sys/git"
	"github.com/patchwinnow/winnow/internal/sys/proc"
)

// truths says whether direct runs passed, by commit, command and mutant.
type truths struct {
	file   string // "" to keep nothing
	passed map[string]bool
}

func readTruths(file string) (*truths, error) {
	t := &truths{file, map[string]bool{}}
	content, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return t, nil
	} else if err != nil {
		return nil, err
	}
	return t, json.Unmarshal(content, &t.passed)
}

func (t *truths) add(key string, passed bool) error {
	t.passed[key] = passed
	if t.file == "" {
		return nil
	}
	content, err := json.MarshalIndent(t.passed, "", "\t")
	if err := cmp.Or(err, os.WriteFile(t.file+".new", content, 0o644)); err != nil {
		return err
	}
	return os.Rename(t.file+".new", t.file)
}

// A project is a clean checkout and its test command.
type project struct {
	root, commit, command string
	mutants               []mutant

	limit   time.Duration // for a mutant's run; zero until the base has run
	lastRun time.Time
}

func openProject(ctx context.Context, clone, command string, count int, seed uint64) (*project, error) {
	repo, err := git.Open(ctx, clone)
	if err != nil {
		return nil, err
	}
	if dirty, err := repo.DirtyCount(ctx); err != nil || dirty > 0 {
		return nil, cmp.Or(err, errors.New("the checkout has uncommitted work, and mutants are written into it"))
	}
	head, err := repo.Resolve(ctx, "HEAD")
	if err != nil {
		return nil, err
	}
	files, err := repo.Snapshot(ctx, head.Commit)
	if err != nil {
		return nil, err
	}
	defer files.Close()
	all, err := allMutants(files)
	return &project{root: repo.Root, commit: head.Commit, command: command, mutants: choose(all, count, seed)}, err
}

// A truth is what the project's own command says of a mutant.
type truth struct{ passes, loaded bool }

func (p *project) findTruths(ctx context.Context, known *truths) ([]truth, error) {
	found := make([]truth, len(p.mutants))
	for i, m := range p.mutants {
		passes, err := p.passes(ctx, known, m)
		ignored := false
		if err == nil && passes {
			ignored, err = p.passes(ctx, known, m.unloadable())
		}
		if err != nil {
			return nil, err
		}
		found[i] = truth{passes, !ignored}
	}
	if p.limit == 0 {
		return found, nil
	}
	return found, p.runBase(ctx) // or the checkout would keep the last mutant's build
}

func (p *project) passes(ctx context.Context, known *truths, m mutant) (bool, error) {
	key := fmt.Sprintf("%s %q %s", p.commit, p.command, m.key())
	if passed, ok := known.passed[key]; ok {
		return passed, nil
	}
	if p.limit == 0 {
		if err := p.runBase(ctx); err != nil {
			return false, err
		}
	}
	file := filepath.Join(p.root, m.path)
	before, err := os.ReadFile(file)
	if err != nil {
		return false, err
	}
	var exit proc.Exit
	if err = p.write(file, m.content()); err == nil {
		exit, _, err = p.run(ctx, p.limit)
	}
	if err := errors.Join(err, p.write(file, before)); err != nil {
		return false, err
	}
	log.Printf("%s: exit %d in %.1f s", m, exit.Code, exit.Duration.Seconds())
	passed := exit.Code == 0 && !exit.TimedOut
	return passed, known.add(key, passed)
}

// write gives a file a later second than its last version and all that was built from it have.
// Python's bytecode and some build tools see no finer.
func (p *project) write(file string, content []byte) error {
	info, err := os.Stat(file)
	if err != nil {
		return err
	}
	next := time.Unix(max(info.ModTime().Unix(), p.lastRun.Unix())+1, 0)
	time.Sleep(min(time.Until(next), time.Second))
	return cmp.Or(os.WriteFile(file, content, 0), os.Chtimes(file, time.Time{}, time.Now()))
}

func (p *project) runBase(ctx context.Context) error {
	exit, output, err := p.run(ctx, time.Hour)
	if err == nil && exit.Code != 0 {
		err = fmt.Errorf("the test command fails without a mutant:\n%s", output)
	}
	p.limit = 5*exit.Duration + 30*time.Second
	return err
}

func (p *project) run(ctx context.Context, limit time.Duration) (proc.Exit, []byte, error) {
	supervisor, err := proc.Start(proc.Options{})
	if err != nil {
		return proc.Exit{}, nil, err
	}
	defer supervisor.Close()
	var stdout, stderr tail
	exit, err := supervisor.Run(ctx, proc.Command{
		Args: []string{"/bin/sh", "-c", p.command}, Dir: p.root, Env: os.Environ(),
		Timeout: limit, Memory: 2 << 30, // a mutant's endless loop may allocate
	}, &stdout, &stderr)
	p.lastRun = time.Now()
	return exit, bytes.Join([][]byte{stdout, stderr}, nil), cmp.Or(context.Cause(ctx), err)
}

// A tail keeps the end of an output, which may be endless too.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	*t = append((*t)[max(0, len(*t)-4096):], p...)
	return len(p), nil
}
