package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/pipeline"
)

func newRegrade() *cobra.Command {
	var request pipeline.RegradeRequest
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "regrade --instances FILE --out DIR LOGS...",
		Short: "Grade the logs of SWE-bench's harness again, running nothing",
		Long: "Grade each RUN/MODEL/INSTANCE folder under LOGS as the harness would, and write labels.jsonl, the reports and the totals.\n" +
			"A folder that can be given no label is listed with the cause. Exits 1 if all are.",
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, logs []string) error {
			request.Logs = logs
			result, err := pipeline.Regrade(cmd.Context(), request)
			if err != nil {
				return err
			}
			if len(result.Unknown) > 0 {
				remark(cmd, "warning: logs of instances that --instances lacks were left out: %s", render.Some(result.Unknown, 5))
			}
			if err := answer(cmd, asJSON, result, regradeText(result)); err != nil || len(result.Labels) > 0 {
				return err
			}
			return no("no log can be given a label")
		},
	}
	cmd.Flags().StringArrayVar(&request.Instances, "instances", nil, instancesUsage)
	cmd.Flags().StringVar(&request.Out, "out", "", "the folder for the results")
	jsonFlag(cmd, &asJSON)
	require(cmd, "instances", "out")
	return cmd
}

func regradeText(result *pipeline.Regraded) string {
	var lines, notes []string
	graded, resolved := map[string]int{}, map[string]int{}
	for _, label := range result.Labels {
		run := label.RunID + "/" + label.Model
		if graded[run]++; *label.Resolved {
			resolved[run]++
		}
		for _, doubt := range label.Doubts {
			notes = append(notes, fmt.Sprintf("DOUBT %s/%s: %s", run, label.Instance, doubt))
		}
	}
	for _, label := range result.Ungraded {
		notes = append(notes, fmt.Sprintf("UNGRADED %s: %s", label.Log, label.Reason))
	}
	for _, run := range slices.Sorted(maps.Keys(graded)) {
		lines = append(lines, fmt.Sprintf("%s: %d of %d resolved", run, resolved[run], graded[run]))
	}
	var text strings.Builder
	for _, line := range append(lines, notes...) {
		text.WriteString(render.Line(line) + "\n")
	}
	return text.String()
}
