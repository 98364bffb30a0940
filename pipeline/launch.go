package pipeline

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/semaphore"

	"github.com/patchwinnow/winnow/internal/dataset/swebench"
	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/internal/shell/placeholder"
	"github.com/patchwinnow/winnow/internal/sys/proc"
)

// launch runs a job in the user's container. The job's file is the only message
// in, and its removal the proof that a worker really finished it.
func (h *Host) launch(ctx context.Context, j *job) error {
	if err := h.slots.Acquire(ctx, 1); err != nil {
		return err
	}
	defer h.slots.Release(1)
	j.Options.Jobs = 1
	path := filepath.Join(j.Out, ".job-"+swebench.FileName(j.Instance.ID)+".json")
	if err := writeJSON(path, j); err != nil {
		return err
	}
	defer os.Remove(path)
	values := j.placeholders()
	values["out"], values["winnow"], values["command"] = []string{j.Out}, h.options.Worker[:1], append(slices.Clip(h.options.Worker), path)
	template := h.options.Launcher
	if !strings.Contains(template, "{command}") {
		template += " {command}"
	}
	if err := runLauncher(ctx, placeholder.Fill(template, values)); err != nil {
		return err
	}
	if _, err := os.Stat(path); err == nil {
		return errors.New("the launcher exited 0 without running {command} on the batch's own folder")
	}
	return nil
}

// firstContainerCode is where the exit codes for a container that did not start, or was killed, begin.
const firstContainerCode = 125

func runLauncher(ctx context.Context, script string) error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	var output proc.Tail
	exit, err := proc.RunScript(ctx, script, dir, os.Environ(), io.Discard, &output)
	if err == nil && exit.Code != 0 {
		err = fmt.Errorf("the launcher exited %d%s", exit.Code, render.LastLine(output.String()))
		if exit.Code < 0 || exit.Code >= firstContainerCode {
			err = machineFault{err}
		}
	}
	return err
}

// RunJob is the inside of a BatchRequest's Launcher: it validates the instance in a job file, then removes that file.
func RunJob(ctx context.Context, path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return fmt.Errorf("the container must see the batch's folder at the same path: %w", err)
	}
	var j job
	if err := json.Unmarshal(data, &j); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if err := j.run(ctx, semaphore.NewWeighted(1)); err != nil {
		return err
	}
	return os.Remove(path)
}
