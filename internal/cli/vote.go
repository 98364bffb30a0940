package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/spf13/cobra"

	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/verdict"
)

type voteFlags struct {
	path          string
	strategy      verdict.Strategy
	required      verdict.Tier
	asJSON, patch bool
}

func newVote() *cobra.Command {
	var f voteFlags
	cmd := &cobra.Command{
		Use:   "vote --verdicts FILE",
		Short: "Rank validated candidates and name the winner",
		Long: "Rank the candidates of a verdict file. Exits 0 when there is a winner, even one that failed\n" +
			"its tests (tier applied); use --require to exit 1 then. --patch prints such a winner only\n" +
			"with --require applied.",
		Example: "  winnow vote --verdicts verdicts.jsonl --require regression --patch | git apply",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	cmd.Flags().StringVar(&f.path, "verdicts", "", "the `FILE` that validate wrote, or - for stdin")
	strategyFlag(cmd, &f.strategy)
	requireFlag(cmd, &f.required, ", and exit 1 if none does")
	cmd.Flags().BoolVar(&f.patch, "patch", false, "print the winner as a diff for git apply")
	jsonFlag(cmd, &f.asJSON)
	cmd.MarkFlagsMutuallyExclusive("json", "patch")
	require(cmd, "verdicts")
	return cmd
}

func strategyFlag(cmd *cobra.Command, strategy *verdict.Strategy) {
	cmd.Flags().StringVar((*string)(strategy), "strategy", "", "how to pick: "+choices(verdict.Strategies())+" (default consensus)")
}

func requireFlag(cmd *cobra.Command, tier *verdict.Tier, otherwise string) {
	cmd.Flags().StringVar((*string)(tier), "require", "", "pick among those that reach this `TIER`"+otherwise+": "+choices(verdict.Tiers()[:3]))
}

func checkTier(required verdict.Tier) error {
	if required != "" && !slices.Contains(verdict.Tiers(), required) {
		return fmt.Errorf("--require must be one of %s, not %q", choices(verdict.Tiers()[:3]), required)
	}
	return nil
}

func (f *voteFlags) run(cmd *cobra.Command) error {
	if err := checkTier(f.required); err != nil {
		return err
	}
	file, err := readVerdicts(cmd, f.path)
	if err != nil {
		return err
	}
	ranking, err := file.VoteWithin(f.strategy, f.required)
	if err != nil {
		return err
	}
	var shortfall error
	if ranking.Winner == nil {
		shortfall = no("no winner: %s", ranking.TierDetail)
	} else if !ranking.Tier.AtLeast(f.required) {
		shortfall = no("the tier is %s, below the required %s", ranking.Tier, f.required)
	}
	if f.patch {
		if shortfall != nil {
			return shortfall
		} else if f.required == "" && ranking.Tier == verdict.TierApplied && !ranking.Good {
			return no("%s; --require applied prints it all the same", ranking.TierDetail)
		}
		return printWinner(cmd, file.Find(*ranking.Winner), ranking)
	}
	if err := answer(cmd, f.asJSON, ranking, render.Ranking(file, ranking)); err != nil {
		return err
	}
	if f.asJSON && ranking.Tier == verdict.TierApplied {
		remark(cmd, "warning: %s", ranking.TierDetail)
	}
	return shortfall
}

func printWinner(cmd *cobra.Command, winner *verdict.Candidate, ranking verdict.Ranking) error {
	if winner.Diff == "" {
		return no("the verdict file holds no diffs, as agentless-mcp's do not; the winner is %s", winner.ID)
	}
	remark(cmd, "%s, tier %s: %s", winner.ID, ranking.Tier, ranking.TierDetail)
	for _, dispute := range ranking.Disputed {
		remark(cmd, "%s", render.Dispute(dispute))
	}
	if len(winner.SetAside) > 0 {
		remark(cmd, "left out, as when it was tested: its edits to %s", render.Some(render.SetAsidePaths(winner.SetAside), 5))
	}
	diff, scratch := winner.WithoutScratch()
	if len(scratch) > 0 {
		remark(cmd, "left out, as nothing in the patch uses them: the new files %s", render.Some(scratch, 5))
	}
	return answer(cmd, false, nil, diff)
}

func readVerdicts(cmd *cobra.Command, path string) (*verdict.File, error) {
	in, err := openInput(cmd, path)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	file, err := verdict.Read(in)
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
		return nil, err
	} else if errors.Is(err, verdict.ErrIncomplete) {
		return nil, no("%s: %v; finish it with validate --resume", path, err)
	} else if err != nil {
		return nil, no("%s: %v", path, err)
	}
	return file, nil
}
