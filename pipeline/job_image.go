package pipeline

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/sync/semaphore"

	"github.com/patchwinnow/winnow/internal/dataset/swebench"
	"github.com/patchwinnow/winnow/internal/engine"
	"github.com/patchwinnow/winnow/internal/sys/version"
)

// engineNamed opens an engine on first use.
func (h *Host) engineNamed(ctx context.Context, name string) (e *engine.Engine, err error) {
	h.opening.Lock()
	defer h.opening.Unlock()
	name = cmp.Or(h.options.Engine, name)
	if e = h.engines[name]; e == nil {
		if e, err = engine.Open(ctx, engine.Options{Name: name, CacheDir: h.options.CacheDir, ImageDisk: h.options.ImageDisk}); err == nil {
			h.engines[name] = e
		}
	}
	return e, err
}

// runInImage takes one slot for the whole job, since its container runs one command at a time.
func (h *Host) runInImage(ctx context.Context, j *job) error {
	mark := filepath.Join(j.Out, finishedPath(j.Instance.ID))
	if earlier, _ := os.ReadFile(mark); string(earlier) == j.finishedAs() {
		return nil
	}
	if err := h.slots.Acquire(ctx, 1); err != nil {
		return err
	}
	defer h.slots.Release(1)
	v, err := h.openImage(ctx, *j)
	if err != nil {
		return err
	}
	defer v.Close() // the next run sweeps what is left behind
	whole, err := j.runWith(ctx, v)
	if err != nil || !whole || v.settings.image.starved.Load() {
		return err
	}
	return writeFile(mark, strings.NewReader(j.finishedAs()))
}

func finishedPath(instance string) string { return path.Join(".finished", swebench.FileName(instance)) }

// finishedAs is a hash of a job and of the files that it left. It spares a finished instance the pull of its image.
func (j job) finishedAs() string {
	sum := sha256.New()
	for _, name := range []string{verdictsPath(j.Instance.ID), gradesPath(j.Instance.ID)} {
		content, _ := os.ReadFile(filepath.Join(j.Out, name)) // a missing file changes the hash as it should
		sum.Write(content)
	}
	for _, name := range j.Options.PassEnv {
		fmt.Fprintf(sum, "%q", os.Getenv(name))
	}
	j.Out, j.Engine, j.Options = "", "", j.Options.portable()
	return digest([]any{version.String(), j, sum.Sum(nil)}) + "\n"
}

// openImage returns a Validator that runs a job's commands in its image.
func (h *Host) openImage(ctx context.Context, j job) (v *Validator, err error) {
	instance := &j.Instance
	if instance.Image == "" {
		return nil, errors.New(`the instance has no image: give it an "image", or run without --engine`)
	}
	e, err := h.engineNamed(ctx, j.Engine)
	if err != nil {
		return nil, err
	}
	m := &image{name: instance.Image, engine: e.Name()}
	if m.pool, err = e.OpenPool(ctx, engine.PoolOptions{Image: m.name, Dir: j.Clone, Memory: j.Options.Memory, IsolateNet: j.Options.IsolateNet}); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, m.pool.Close())
		}
	}()
	if m.survey, err = m.pool.Survey(ctx, instance.BaseCommit); err != nil {
		return nil, err
	}
	if j.Env.Python == "" && m.survey.Has("python") {
		j.Env.Python = "python"
	}
	untested := j.Options.NoTests
	if j.Env.TestCmd == "" && !untested {
		if j.Env.TestCmd, err = m.testCommand(ctx, cmp.Or(j.Env.Python, "python3")); err != nil {
			return nil, err
		}
		j.Options.NoTests, j.Options.UntilDecided = j.Env.TestCmd == "", j.Options.UntilDecided && j.Env.TestCmd != ""
	}
	request := j.request()
	request.Repo, request.Base, request.image = m.survey.Repo, m.survey.Commit, m
	request.Jobs, request.slots, request.CacheDir = 1, semaphore.NewWeighted(1), m.pool.Scratch()
	request.Python = j.Options.Python // it checks syntax, on this machine
	if v, err = NewValidator(ctx, request); err != nil {
		return nil, err
	}
	if !m.survey.AtBase {
		v.subject.warnings = append(v.subject.warnings, "the image's HEAD is not base_commit or one commit after it; its tree was used as it is")
	}
	if request.NoTests && !untested {
		v.subject.warnings = append(v.subject.warnings, "no test runner was recognised in the image, so the pick is untested: give a test_cmd in --envs")
	}
	return v, nil
}
