package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/patchwinnow/winnow/internal/dataset/score"
	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/verdict"
)

func newScore() *cobra.Command {
	var dir, labels string
	var seed uint64
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "score --run DIR --labels FILE",
		Short: "Compare the strategies' picks on a batch whose right answers are known",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			result, err := scoreBatch(cmd, dir, labels, seed)
			if err != nil {
				return err
			}
			if result.Unlabelled > 0 {
				remark(cmd, "warning: no label for %s, counted as wrong", render.Count(result.Unlabelled, "candidate"))
			}
			if len(result.Skipped) > 0 {
				remark(cmd, "warning: left out for want of labels or verdicts: %s", render.Some(result.Skipped, 5))
			}
			return answer(cmd, asJSON, result, scoreText(result))
		},
	}
	cmd.Flags().StringVar(&dir, "run", "", "the folder that batch wrote")
	cmd.Flags().StringVar(&labels, "labels", "", "records of instance_id, model_name_or_path and resolved; batch --grade writes one")
	cmd.Flags().Uint64Var(&seed, "seed", 0, "for the intervals and the curve")
	jsonFlag(cmd, &asJSON)
	require(cmd, "run", "labels")
	return cmd
}

func scoreBatch(cmd *cobra.Command, dir, labelsPath string, seed uint64) (score.Result, error) {
	summary, err := verdict.ReadSummary(dir)
	if err != nil {
		return score.Result{}, err
	}
	in, err := openInput(cmd, labelsPath)
	if err != nil {
		return score.Result{}, err
	}
	defer in.Close()
	labels, err := score.ReadLabels(in)
	if err != nil {
		return score.Result{}, fmt.Errorf("%s: %w", labelsPath, err)
	}
	scorer := score.New(seed)
	for _, instance := range summary.Instances {
		file, err := instance.Read(dir)
		if err == nil {
			err = scorer.Add(instance.ID, file, labels.Of(instance.ID, file))
		}
		if err != nil {
			return score.Result{}, fmt.Errorf("%s: %w", instance.ID, err)
		}
	}
	return scorer.Result()
}

func scoreText(result score.Result) string {
	var b strings.Builder
	fmt.Fprintf(&b, "Resolved, of %s\n\n", render.Count(result.Instances, "instance"))
	fmt.Fprintf(&b, "%-10s %8s %16s %16s %14s\n", "", "resolved", "95% interval", "over random", "ties averaged")
	for _, p := range result.Pickers {
		fmt.Fprintf(&b, "%-10s %8.1f %16s %16s %14.1f\n", p.Name, p.Resolved,
			fmt.Sprintf("%.1f to %.1f", p.Interval[0], p.Interval[1]), fmt.Sprintf("%+.1f to %+.1f", p.OverRandom[0], p.OverRandom[1]), p.TiesAveraged)
	}
	b.WriteString("\nBy pool size (random subsets, ties averaged)\n\nsize")
	for _, name := range score.Names() {
		fmt.Fprintf(&b, " %10s", name)
	}
	for _, point := range result.Curve {
		fmt.Fprintf(&b, "\n%4d", point.PoolSize)
		for _, name := range score.Names() {
			fmt.Fprintf(&b, " %10.1f", point.Resolved[name])
		}
	}
	return b.String() + "\n"
}
