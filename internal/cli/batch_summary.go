package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/pipeline"
	"github.com/patchwinnow/winnow/verdict"
)

// summarise shows the progress of work that ends in a batch's folder, and then its summary.
func summarise(cmd *cobra.Command, asJSON bool, work func(context.Context, func(pipeline.Progress)) (*verdict.Summary, error)) error {
	progress := newProgress(cmd.ErrOrStderr())
	return interruptible(cmd.Context(), func(ctx context.Context) error {
		summary, err := work(ctx, progress.show)
		if progress.clear(); err != nil {
			return err
		}
		return printSummary(cmd, summary, asJSON)
	})
}

func printSummary(cmd *cobra.Command, summary *verdict.Summary, asJSON bool) error {
	var failures, warnings, warned []string
	tiers := map[verdict.Tier]int{}
	graded, resolved, solvable := 0, 0, 0
	for _, row := range summary.Instances {
		tiers[row.Tier]++
		if len(row.Warnings) > 0 {
			warned = append(warned, row.ID)
		}
		grading := row.Grading
		if row.Error != "" {
			failures = append(failures, row.ID+": "+row.Error)
		} else if grading != nil && grading.Error != "" {
			failures = append(failures, row.ID+": not graded: "+grading.Error)
		}
		if grading == nil || grading.Error != "" {
			continue
		}
		graded++
		if grading.WinnerResolved {
			resolved++
		}
		if grading.WinnerResolved || grading.Resolved > 0 {
			solvable++
		}
		if grading.Warning != "" {
			warnings = append(warnings, row.ID+": "+grading.Warning)
		}
	}
	if len(warned) > 0 {
		warnings = append(warnings, verdict.SummaryName+" has warnings for "+render.Some(warned, 5))
	}
	if len(summary.Unknown) > 0 {
		warnings = append(warnings, "predictions for instances that --instances lacks were left out: "+render.Some(summary.Unknown, 5))
	}
	if len(summary.Unreadable) > 0 {
		warnings = append(warnings, "records were left out: "+render.Some(summary.Unreadable, 5))
	}
	for _, warning := range warnings {
		remark(cmd, "warning: %s", warning)
	}
	var text strings.Builder
	if summary.Shard != "" {
		fmt.Fprintf(&text, "Shard %s: ", summary.Shard)
	}
	fmt.Fprintf(&text, "%s, picked by %s in %.0f s\n", render.Count(len(summary.Instances), "instance"), summary.Strategy, summary.Duration)
	for _, tier := range verdict.Tiers() {
		if tiers[tier] > 0 {
			fmt.Fprintf(&text, "%6d  %s\n", tiers[tier], tier)
		}
	}
	if graded > 0 {
		fmt.Fprintf(&text, "Graded %d: the winner resolves %d, some candidate %d\n", graded, resolved, solvable)
	}
	for _, failure := range failures {
		text.WriteString("FAILED " + render.Line(failure) + "\n")
	}
	if err := answer(cmd, asJSON, summary, text.String()); err != nil || len(failures) == 0 {
		return err
	}
	return no("%d of %d instances failed", len(failures), len(summary.Instances))
}
