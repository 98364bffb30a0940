package cli

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/patchwinnow/winnow/internal/render"
	"github.com/patchwinnow/winnow/pipeline"
	"github.com/patchwinnow/winnow/verdict"
)

const jobCommand = "batch-job"

func newBatch() *cobra.Command {
	var request pipeline.BatchRequest
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "batch --instances FILE --predictions FILE... --repos DIR --out DIR",
		Short: "Validate and vote on a whole benchmark",
		Long: "Validate each instance's pool of predictions, pick its winner, and write all_preds.jsonl.\n" +
			"Running it again on the same --out does only what is missing or changed. Exits 1 if an instance failed.",
		RunE: func(cmd *cobra.Command, more []string) error {
			request.Predictions = append(request.Predictions, more...)
			self, err := os.Executable()
			if err != nil && request.Launcher != "" {
				return err
			}
			progress := newProgress(cmd.ErrOrStderr())
			request.Progress, request.Worker = progress.show, []string{self, jobCommand}
			return interruptible(cmd.Context(), func(ctx context.Context) error {
				summary, err := pipeline.Batch(ctx, request)
				if progress.clear(); err != nil {
					return err
				}
				return printSummary(cmd, summary, asJSON)
			})
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&request.Instances, "instances", "", "SWE-bench instances: JSONL, JSON or Parquet")
	flags.StringArrayVar(&request.Predictions, "predictions", nil, "prediction `FILE`s; every record is a candidate")
	flags.StringVar(&request.Repos, "repos", "", "the folder of clones, each named NAME or OWNER__NAME")
	flags.StringVar(&request.Out, "out", "", "the folder for the results")
	flags.StringVar(&request.Envs, "envs", "", "a TOML file of set-up and test commands")
	flags.StringArrayVar(&request.Repros, "repro", nil, "a `FILE` of reproduction tests by instance (repeatable)")
	strategyFlag(cmd, &request.Strategy, verdict.Consensus)
	flags.BoolVar(&request.Grade, "grade", false, "also grade every candidate by FAIL_TO_PASS and PASS_TO_PASS")
	flags.StringVar(&request.RunID, "run-id", "winnow", "the run's name in SWE-bench's report files")
	flags.StringVar(&request.Launcher, "launcher", "", "a shell `TEMPLATE` that runs {command} in an instance's container")
	optionFlags(flags, &request.Options)
	flags.Lookup("resume").Usage = "no effect: a batch always resumes"
	jsonFlag(cmd, &asJSON)
	require(cmd, "instances", "predictions", "out")
	return cmd
}

func newBatchJob() *cobra.Command {
	return &cobra.Command{
		Use:    jobCommand + " FILE",
		Short:  "Run one instance of a batch; this is a launcher's {command}",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return interruptible(cmd.Context(), func(ctx context.Context) error { return pipeline.RunJob(ctx, args[0]) })
		},
	}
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
		graded, solvable = graded+1, solvable+min(1, grading.Resolved)
		if grading.WinnerResolved {
			resolved++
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
