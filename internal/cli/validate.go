package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/patchwinnow/winnow/internal/code/index"
	"github.com/patchwinnow/winnow/internal/code/sources"
	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/internal/sys/git"
	"github.com/patchwinnow/winnow/pipeline"
	"github.com/patchwinnow/winnow/verdict"
)

type validateFlags struct {
	pipeline.Request
	sources          []string
	reproCommands    []string
	reproMarkers     bool
	added            []string
	testPatches      []string
	allowRepoTestCmd bool
}

func newValidate() *cobra.Command {
	var f validateFlags
	cmd := &cobra.Command{
		Use:   "validate --candidates SOURCE --test-cmd CMD",
		Short: "Test candidate patches and write their verdicts as JSONL",
		Long: "Apply each candidate in memory, test each distinct result in a sandbox, and write the verdicts.\n" +
			"Exits 0 if some candidate changes code and breaks no test, and 1 if none does.",
		Example: "  winnow validate --candidates patches/ --test-cmd 'pytest tests' \\\n" +
			"    --add test_bug.py --repro-cmd 'pytest test_bug.py' -o verdicts.jsonl",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return interruptible(cmd.Context(), func(ctx context.Context) error { return f.run(ctx, cmd) })
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&f.sources, "candidates", nil,
		"a `SOURCE`: a patch, a predictions file, a branch, a commit, a worktree, or a folder of patches or worktrees (repeatable)")
	flags.StringVar(&f.TestCommand, "test-cmd", "", "the regression suite, run by sh -c in the repository's root")
	flags.BoolVar(&f.allowRepoTestCmd, "allow-repo-test-cmd", false, "without --test-cmd, take test_cmd from the repository's configuration")
	flags.StringVarP(&f.Output, "output", "o", "", "write the verdicts to `FILE` as they arrive (default: stdout, at the end)")
	flags.StringVar((*string)(&f.ConfirmBy), "strategy", "", "with --fast: the strategy whose winner is confirmed (default consensus)")
	f.register(cmd)
	inertFlag(flags, "json") // verdicts are always JSONL
	require(cmd, "candidates")
	return cmd
}

// register adds the flags that validate and pick share.
func (f *validateFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.Repo, "repo", "", "the repository (default: the one around the working folder)")
	flags.StringVar(&f.Base, "base", "", "the revision to patch (default: HEAD, or its merge base with the branches and worktrees)")
	flags.StringVar(&f.Instance, "instance", "", "the instance_id to take from a predictions file that has several")
	flags.StringVar(&f.SetupCommand, "setup-cmd", "", "a command to run once in each sandbox, before any test")
	flags.StringArrayVar(&f.reproCommands, "repro-cmd", nil, "a command that fails at the base because of the bug (repeatable)")
	flags.BoolVar(&f.reproMarkers, "repro-markers", false, `judge reproductions by their printed "Issue reproduced" or "Issue resolved"`)
	flags.StringArrayVar(&f.added, "add", nil, "put the file or folder `SRC[:DEST]` in place for the reproductions (repeatable)")
	flags.StringArrayVar(&f.testPatches, "test-patch", nil,
		"apply the patch in `FILE` for the reproductions (repeatable, in order)")
	optionFlags(flags, &f.Options)
	checkerFlag(cmd, &f.Checkers)
	cmd.SetUsageFunc(groupedUsage)
}

func (f *validateFlags) run(ctx context.Context, cmd *cobra.Command) error {
	repo, err := git.Open(ctx, f.Repo)
	if err != nil {
		return err
	}
	if f.Output == "-" {
		f.Output = ""
	}
	if err := f.takeRepoTestCmd(cmd, repo); err != nil {
		return err
	} else if err := f.readInputs(ctx, cmd, repo, sources.Request{}); err != nil {
		return err
	}
	file, err := f.validate(ctx, cmd)
	if err != nil {
		return err
	}
	return summarize(cmd, file)
}

// validate runs the request, and shows its progress.
func (f *validateFlags) validate(ctx context.Context, cmd *cobra.Command) (*verdict.File, error) {
	progress := newProgress(cmd.ErrOrStderr())
	f.Progress = progress.show
	file, err := pipeline.Validate(ctx, f.Request)
	progress.clear()
	if file != nil && f.Output == "" {
		err = cmp.Or(err, file.Write(cmd.OutOrStdout()))
	}
	if err != nil && file != nil && file.End == nil {
		remark(cmd, "the verdicts so far were written; --resume -o %s goes on from them", cmp.Or(f.Output, "FILE"))
	}
	return file, err
}

func (f *validateFlags) takeRepoTestCmd(cmd *cobra.Command, repo *git.Repo) error {
	if f.TestCommand != "" || f.NoTests {
		return nil
	}
	settings, warnings := index.Settings(repo.Root)
	for _, warning := range warnings {
		remark(cmd, "warning: %s", warning)
	}
	if f.TestCommand = settings.TestCmd; f.TestCommand != "" && !f.allowRepoTestCmd {
		return no("the repository's configuration names the test command %q; pass --allow-repo-test-cmd to run it, or give --test-cmd", f.TestCommand)
	} else if f.TestCommand != "" {
		remark(cmd, "test command from the repository's configuration: %s", f.TestCommand)
	}
	return nil
}

// readInputs reads what the flags point to, and settles the base as a commit's id.
func (f *validateFlags) readInputs(ctx context.Context, cmd *cobra.Command, repo *git.Repo, request sources.Request) error {
	if f.reproMarkers && len(f.reproCommands) == 0 {
		return fmt.Errorf("--repro-markers needs a --repro-cmd")
	}
	for _, command := range f.reproCommands {
		f.Reproductions = append(f.Reproductions, pipeline.Reproduction{Command: command, Markers: f.reproMarkers})
	}
	if err := f.readSupplied(repo.Root); err != nil {
		return err
	}
	request.Repo, request.Names, request.Base, request.Instance = f.Repo, f.sources, f.Base, f.Instance
	pool, err := loadSources(ctx, cmd, request)
	if err != nil {
		return err
	}
	base, err := repo.Resolve(ctx, cmp.Or(pool.Base, f.Base, "HEAD"))
	f.Candidates, f.Base = pool.Entries, base.Commit
	return err
}

func loadSources(ctx context.Context, cmd *cobra.Command, request sources.Request) (sources.Pool, error) {
	request.Warn = func(warning string) { remark(cmd, "warning: %s", warning) }
	return sources.Load(ctx, request)
}

func summarize(cmd *cobra.Command, file *verdict.File) error {
	run, funnel := file.Run, file.Funnel()
	remark(cmd, "%s", render.Receipt(run.Receipt.Repo, run.Receipt.Head, run.Receipt.Dirty, run.Receipt.Cache))
	text := fmt.Sprintf("%s: %d applied, %d changed code and compiled (%d distinct)", render.Count(funnel.Candidates, "candidate"), funnel.Applied, funnel.Changed, funnel.Distinct)
	if !run.NoTests {
		text += fmt.Sprintf(", %d broke no test", funnel.Passed)
	}
	if run.ReproValid {
		text += fmt.Sprintf(", %d of those passed the reproduction", funnel.Fixed)
	}
	remark(cmd, "%s; %.1f s", text, file.End.Duration)
	var aside []string
	for _, c := range file.Candidates {
		aside = append(aside, render.SetAsidePaths(c.SetAside)...)
	}
	if slices.Sort(aside); len(aside) > 0 {
		remark(cmd, "edits to %s were set aside, as leftovers or so that no candidate grades itself (see --allow-test-edits, --allow-test-config-edits)",
			render.Some(slices.Compact(aside), 5))
	}
	if flaky := file.End.Flaky; len(flaky) > 0 {
		remark(cmd, "flaky, and held against nobody who passed on a rerun: %s", render.Some(flaky, 5))
	}
	unjudged := slices.DeleteFunc(slices.Clone(file.Candidates), func(c verdict.Candidate) bool {
		return c.Regression != verdict.NotEvaluated || c.ExecutedAs == "" || c.BudgetTruncated || c.Reproduction != nil && *c.Reproduction != verdict.NotEvaluated
	})
	if len(unjudged) > 0 && run.Baseline == verdict.BaselineOK {
		remark(cmd, "%s could not be judged, such as %s: %s", render.Count(len(unjudged), "candidate"), unjudged[0].ID, unjudged[0].Reason)
	}
	switch {
	case run.NoTests && funnel.Changed == 0:
		return no("no candidate changes code")
	case run.NoTests:
		return nil
	case run.Baseline != verdict.BaselineOK:
		showBaseline(cmd, &run)
		return no("no candidate was judged: %s", run.BaselineDetail)
	case funnel.Passed == 0 && run.BudgetTruncated:
		return no("no candidate passed before --run-timeout ended the run; --resume tests the rest")
	case funnel.Passed == 0:
		return no("no candidate passed")
	}
	return nil
}

// showBaseline prints the end of what a command that could not judge said at the base.
func showBaseline(cmd *cobra.Command, run *verdict.Run) {
	if run.BaselineRun != nil && run.Canary != verdict.CanaryBlind {
		cmd.PrintErr(render.Block(lastLines(run.BaselineRun.StdoutTail, 10)+lastLines(run.BaselineRun.StderrTail, 10), "  | "))
	}
}

func lastLines(text string, n int) string {
	if text = strings.TrimSpace(text); text == "" {
		return ""
	}
	lines := strings.Split(text, "\n")
	return strings.Join(lines[max(0, len(lines)-n):], "\n") + "\n"
}
