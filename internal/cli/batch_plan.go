package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/internal/sys/textio"
	"github.com/patchwinnow/winnow/pipeline"
)

// printPlan is batch --dry-run: a line for each instance.
func printPlan(cmd *cobra.Command, request pipeline.BatchRequest, asJSON bool) error {
	request.Progress = newProgress(cmd.ErrOrStderr()).show
	plans, err := pipeline.Plan(request)
	if err != nil {
		return err
	}
	if asJSON {
		return textio.WriteLines(cmd.OutOrStdout(), plans)
	}
	var text strings.Builder
	gradable := 0
	for _, p := range plans {
		how := "cannot be graded: " + p.Reason
		if p.Gradable {
			how, gradable = p.GradeCommand, gradable+1
		}
		fmt.Fprintln(&text, render.Line(strings.Join([]string{p.ID, p.Image, render.Count(p.Candidates, "candidate"), how}, "  ")))
	}
	fmt.Fprintf(&text, "%d of %s can be graded\n", gradable, render.Count(len(plans), "instance"))
	return answer(cmd, false, nil, text.String())
}
