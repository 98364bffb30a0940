package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/output/outputs"
	"github.com/patchwinnow/winnow/internal/sys/atomicfile"
	"github.com/patchwinnow/winnow/internal/sys/textio"
	"github.com/patchwinnow/winnow/pipeline"
)

type rewardFlags struct {
	pipeline.RewardOptions
	task, instance    string
	patch, rewardFile string
	check, serve      bool
	repeats           int
}

func newReward() *cobra.Command {
	var f rewardFlags
	cmd := &cobra.Command{
		Use:   "reward --task FILE --repo DIR [--test-cmd CMD] [--patch FILE|-]",
		Short: "Score one patch for training: 1, 0, or null if it cannot be judged",
		Long: "Run a task's listed tests on a patch, without its edits to tests and runner settings, and print one JSON object.\n" +
			"Exits 1 if the patch is unjudged, or if --check finds a task unfit.",
		Example: "  winnow reward --task task.json --repo /testbed --test-cmd 'python -m pytest {tests}' --patch fix.diff\n" +
			"  winnow reward --task tasks.jsonl --engine docker --check",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return interruptible(cmd.Context(), func(ctx context.Context) error { return f.run(ctx, cmd) })
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.task, "task", "", "a `FILE` with the instance, in any form that batch reads")
	flags.StringVar(&f.instance, "instance", "", "the `ID` of the task, if the file has several")
	flags.StringVar(&f.Repo, "repo", "", "the repository (default: the working folder)")
	flags.StringVar(&f.TestCommand, "test-cmd", "", "runs the listed tests, whose files {tests} stands for (default: the task's or the project's, and shown)")
	flags.StringVar(&f.SetupCommand, "setup-cmd", "", "runs once in each task's sandbox")
	flags.StringVar(&f.patch, "patch", "", "the candidate's `FILE`, or - for stdin (default: the working tree's change)")
	flags.StringVar(&f.rewardFile, "reward-file", "", "also write the reward to `PATH`, as Harbor reads it")
	flags.BoolVar(&f.check, "check", false, "vet each task: the reference passes, the base fails, and repeats agree")
	flags.Var(&positive{&f.repeats}, "repeats", "how often --check runs each (default 3)")
	flags.BoolVar(&f.serve, "serve", false, "answer JSON lines on stdin, many at once")
	flags.Var(&positive{&f.WarmTasks}, "warm-tasks", fmt.Sprintf("tasks whose sandboxes stay open (default %d)", pipeline.DefaultWarmTasks))
	flags.StringVar(&f.Engine, "engine", "", "run each task in its own image, with docker or podman")
	flags.StringVar(&f.Envs, "envs", "", "a TOML file of set-up and test commands")
	hostFlags(cmd, &f.Repos, nil, &f.ImageDisk)
	shared := pflag.NewFlagSet("", pflag.ContinueOnError)
	optionFlags(shared, &f.Options)
	shared.Lookup("timeout").Usage = "limit for each command (default: the task's for a control, scaled from there for a patch)"
	for name := range strings.FieldsSeq("jobs timeout memory report pass-env sandbox carry share isolate-net " +
		"protect allow-test-edits allow-test-config-edits") {
		flags.AddFlag(shared.Lookup(name))
	}
	inertFlag(flags, "json")
	for _, other := range []string{"patch", "reward-file"} {
		cmd.MarkFlagsMutuallyExclusive("check", "serve", other)
	}
	cmd.MarkFlagsOneRequired("task", "serve")
	cmd.SetUsageFunc(groupedUsage)
	return cmd
}

func (f *rewardFlags) run(ctx context.Context, cmd *cobra.Command) error {
	if err := f.dropRewardFile(); err != nil {
		return err
	}
	f.Progress = func(p pipeline.Progress) { remark(cmd, "%s", p.Message) }
	rewarder, err := pipeline.NewRewarder(f.RewardOptions)
	if err != nil {
		return err
	}
	defer rewarder.Close() // the next run sweeps what is left behind
	tasks, err := f.readTasks()
	switch {
	case err != nil:
		return err
	case f.serve:
		return serveRewards(ctx, cmd, rewarder, tasks)
	case f.check:
		return checkTasks(ctx, cmd, rewarder, tasks, f.repeats)
	case len(tasks) > 1:
		return fmt.Errorf("%s has %d tasks: name one with --instance", f.task, len(tasks))
	}
	reward, err := f.score(ctx, cmd, rewarder, pipeline.Rollout{Task: tasks[0]})
	if err != nil {
		return err
	}
	if err := errors.Join(f.writeRewardFile(reward), textio.WriteJSON(cmd.OutOrStdout(), reward)); err != nil || reward.Reward != nil {
		return err
	}
	return negative{}
}

func (f *rewardFlags) readTasks() (tasks []*pipeline.Task, err error) {
	if f.task == "" {
		return nil, nil
	}
	for task, err := range pipeline.ReadTasks(f.task) {
		switch {
		case err != nil:
			return nil, err
		case f.instance == "":
			tasks = append(tasks, task)
		case task.ID() == f.instance:
			return []*pipeline.Task{task}, nil
		}
	}
	if len(tasks) == 0 {
		return nil, fmt.Errorf("%s has no task %q", f.task, f.instance)
	}
	return tasks, nil
}

func (f *rewardFlags) score(ctx context.Context, cmd *cobra.Command, r *pipeline.Rewarder, rollout pipeline.Rollout) (pipeline.Reward, error) {
	if !cmd.Flags().Changed("patch") {
		return r.RewardWorkTree(ctx, rollout)
	}
	patch, err := readUpTo(cmd, f.patch, candidates.MaxBytes)
	if err != nil {
		return pipeline.Reward{}, fmt.Errorf("--patch: %w", err)
	}
	rollout.Patch = string(patch)
	return r.Reward(ctx, rollout)
}

// dropRewardFile comes first, so that no way of ending leaves a reward that an earlier run, or the agent, wrote.
func (f *rewardFlags) dropRewardFile() error {
	if f.rewardFile == "" || atomicfile.IsStream(f.rewardFile) {
		return nil
	} else if err := outputs.Spare(f.rewardFile, f.task, f.patch, f.Envs); err != nil {
		return err
	}
	if err := os.Remove(f.rewardFile); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("--reward-file: %w", err)
	}
	return os.MkdirAll(filepath.Dir(f.rewardFile), 0o777)
}

func (f *rewardFlags) writeRewardFile(reward pipeline.Reward) error {
	if f.rewardFile == "" || reward.Reward == nil {
		return nil
	}
	form := "%d\n"
	if filepath.Ext(f.rewardFile) == ".json" {
		form = `{"reward": %d}` + "\n"
	}
	return atomicfile.Write(f.rewardFile, func(w io.Writer) error {
		_, err := fmt.Fprintf(w, form, *reward.Reward)
		return err
	})
}
