package cli

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/patchwinnow/winnow/internal/code/sources"
	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/internal/project"
	"github.com/patchwinnow/winnow/internal/shell"
	"github.com/patchwinnow/winnow/internal/sys/cachedir"
	"github.com/patchwinnow/winnow/internal/sys/git"
	"github.com/patchwinnow/winnow/verdict"
)

type pickFlags struct {
	validateFlags
	strategy      verdict.Strategy
	required      verdict.Tier
	apply, asJSON bool
}

// picked is the answer of pick: vote's, and what was found out on the way.
type picked struct {
	verdict.Ranking
	Base     string   `json:"base"`
	TestCmd  string   `json:"test_cmd"`
	Verdicts string   `json:"verdicts"`
	Applied  bool     `json:"applied"`
	Files    []string `json:"files,omitempty"`    // that --apply wrote or removed
	LeftOut  []string `json:"left_out,omitempty"` // of the winner, by --apply
	removed  []string
}

func newPick() *cobra.Command {
	var f pickFlags
	cmd := &cobra.Command{
		Use:   "pick [SOURCE...]",
		Short: "Test branches, worktrees or patches, and name the best",
		Long: "Test each source, and its own tests on its rivals, and name the winner. A source is a branch, a commit,\n" +
			"a worktree, a patch file, or a folder of worktrees or patches; with none, the repository's other\n" +
			"worktrees are taken. Exits 1 if no candidate is good, or if --apply cannot write the winner.",
		Example: "  winnow pick\n  winnow pick agent-1 agent-2 ../agent-3 fix.diff --apply",
		RunE: func(cmd *cobra.Command, args []string) error {
			f.sources = args
			return interruptible(cmd.Context(), func(ctx context.Context) error { return f.run(ctx, cmd) })
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.BoolVar(&f.apply, "apply", false, "write the winner and its tests to the checkout")
	jsonFlag(cmd, &f.asJSON)
	flags.StringVar(&f.TestCommand, "test-cmd", "", "the regression suite (default: found from the project, and shown)")
	flags.StringVarP(&f.Output, "output", "o", "", "write the verdicts to `FILE` (default: one in the cache folder)")
	strategyFlag(cmd, &f.strategy)
	requireFlag(cmd, &f.required, ", and exit 1 if none does")
	f.register(cmd)
	return cmd
}

func (f *pickFlags) run(ctx context.Context, cmd *cobra.Command) error {
	repo, err := git.Open(ctx, f.Repo)
	if err != nil {
		return err
	} else if err := f.check(repo); err != nil {
		return err
	}
	if err := f.readInputs(ctx, cmd, repo, sources.Request{ByPath: true}); err != nil {
		return err
	}
	base, err := repo.Snapshot(ctx, f.Base)
	if err != nil {
		return err
	}
	defer base.Close()
	var ids []string
	for _, entry := range f.Candidates {
		ids = append(ids, entry.ID)
	}
	remark(cmd, "%s at the base %.8s: %s", render.Count(len(ids), "candidate"), f.Base, render.Some(ids, 8))
	if err := f.findCommands(ctx, cmd, base, repo); err != nil {
		return err
	}
	if f.Output == "" {
		if f.Output, err = keptVerdicts(repo.Root); err != nil {
			return err
		}
	}
	f.ConfirmBy = f.strategy
	file, err := f.validate(ctx, cmd)
	if err != nil {
		return err
	}
	result := picked{Base: f.Base, TestCmd: f.TestCommand, Verdicts: f.Output}
	if result.Ranking, err = file.VoteWithin(f.strategy, f.required); err != nil {
		return err
	}
	shortfall := f.shortfall(cmd, file, result.Ranking)
	if shortfall == nil && f.apply {
		shortfall = result.applyWinner(ctx, cmd, repo, base, file.Find(*result.Winner))
	}
	if err := answer(cmd, f.asJSON, result, render.Ranking(file, result.Ranking)+result.closing(shortfall == nil, f.rankingFlags())); err != nil {
		return err
	}
	return shortfall
}

// check refuses, before any test runs, what would otherwise fail after all of them.
func (f *pickFlags) check(repo *git.Repo) error {
	switch {
	case f.apply && repo.Bare:
		return fmt.Errorf("--apply needs a checkout, and %s is bare", repo.Root)
	case f.Output == "-":
		return errors.New("-o needs a file, since the answer goes to stdout")
	}
	_, err := (&verdict.File{Run: verdict.Run{UntilDecided: f.UntilDecided}}).Vote(f.strategy)
	return cmp.Or(checkTier(f.required), err)
}

// findCommands fills in what the flags leave open, and shows each command that the user did not write.
func (f *pickFlags) findCommands(ctx context.Context, cmd *cobra.Command, base fs.FS, repo *git.Repo) error {
	if f.NoTests {
		return nil
	}
	if f.SetupCommand == "" && !repo.Bare {
		f.Carry = append(f.Carry, project.Installed(base, repo.Root)...)
	}
	if f.TestCommand != "" {
		return nil
	}
	suite, err := project.Find(ctx, base, repo.Root)
	if err != nil {
		return err
	}
	for _, notice := range suite.Adopt(&f.TestCommand, &f.SetupCommand) {
		remark(cmd, "%s", notice)
	}
	if suite.Report != "" && !cmd.Flags().Changed("report") {
		f.Report = suite.Report
	}
	return nil
}

// keptVerdicts is where a checkout's latest pick is kept: outside it, and in one place, so that --resume finds it.
func keptVerdicts(root string) (path string, err error) {
	outside := func(dir string) bool { return !strings.HasPrefix(dir+"/", root+"/") }
	folder, _ := cachedir.Find("")
	if folder == "" || !outside(folder) {
		if folder, err = cachedir.Temp(outside); err != nil {
			return "", err
		}
	}
	folder = filepath.Join(folder, "picks")
	err = os.MkdirAll(folder, 0o700)
	return filepath.Join(folder, fmt.Sprintf("%s-%.4x.jsonl", filepath.Base(root), sha256.Sum256([]byte(root)))), err
}

// shortfall is nil if the winner is one to use.
func (f *pickFlags) shortfall(cmd *cobra.Command, file *verdict.File, ranking verdict.Ranking) error {
	usable, why := ranking.Good || f.NoTests && ranking.Winner != nil, "no candidate is good"
	if usable && ranking.Tier.AtLeast(f.required) {
		return nil
	} else if usable {
		why = "no candidate reaches the tier " + string(f.required)
	}
	if !f.NoTests && file.Run.Baseline != verdict.BaselineOK {
		showBaseline(cmd, &file.Run)
		why = "the test command judged no candidate (--test-cmd names another)"
	}
	if f.apply {
		why += ", so nothing was applied"
	}
	return no("%s", why)
}

// rankingFlags make a report name the same winner.
func (f *pickFlags) rankingFlags() (flags string) {
	if f.strategy != "" {
		flags += " --strategy " + string(f.strategy)
	}
	if f.required != "" {
		flags += " --require " + string(f.required)
	}
	return flags
}

// closing says what was written, and what to do next.
func (p *picked) closing(usable bool, rankingFlags string) string {
	var lines []string
	switch {
	case p.Applied && len(p.Files) == 0:
		lines = append(lines, "The checkout already holds "+*p.Winner+".")
	case p.Applied:
		lines = append(lines, "Applied, not committed: "+render.Some(p.Files, 8))
	case usable:
		lines = append(lines, "To put the winner in this checkout, repeat this command with --apply --resume.")
	}
	if len(p.removed) > 0 {
		lines = append(lines, "Deleted: "+render.Some(p.removed, 8))
	}
	if p.Applied && len(p.LeftOut) > 0 {
		lines = append(lines, "Left out: "+render.Some(p.LeftOut, 8))
	}
	lines = append(lines, "Details: "+ownCommand()+" report "+shell.Quote(p.Verdicts)+rankingFlags+" -o report.html")
	return "\n" + render.Lines(lines)
}
