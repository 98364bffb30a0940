package cli

import (
	"context"
	"errors"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/patchwinnow/winnow/pipeline"
	"github.com/patchwinnow/winnow/verdict"
)

const jobCommand = "batch-job"

const instancesUsage = "a `FILE` of instances (JSONL, JSON, CSV or Parquet), or a folder of them (repeatable)"

func newBatch() *cobra.Command {
	var request pipeline.BatchRequest
	var asJSON, dryRun bool
	cmd := &cobra.Command{
		Use:   "batch --instances FILE --predictions FILE... (--engine NAME | --repos DIR) --out DIR",
		Short: "Validate and vote on a whole benchmark",
		Long: "Validate each instance's pool of predictions, pick its winner, and write all_preds.jsonl.\n" +
			"Running it again on the same --out does only what is missing or changed. Exits 1 if an instance failed.",
		PreRun: func(cmd *cobra.Command, _ []string) {
			if dryRun {
				waive(cmd, "predictions", "out")
			}
		},
		RunE: func(cmd *cobra.Command, more []string) error {
			addArguments(&request, more)
			if dryRun {
				return printPlan(cmd, request, asJSON)
			}
			var err error
			if request.Worker, err = jobWords(request.Launcher); err != nil {
				return err
			}
			return summarise(cmd, asJSON, func(ctx context.Context, progress func(pipeline.Progress)) (*verdict.Summary, error) {
				request.Progress = progress
				return pipeline.Batch(ctx, request)
			})
		},
	}
	batchFlags(cmd, &request)
	hostFlags(cmd, &request.Repos, &request.Launcher, &request.ImageDisk)
	cmd.Flags().Var((*shardValue)(&request.Shard), "shard", "run only part I of N, counted from 0; winnow merge joins the parts")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "run nothing; print each instance's image, its grade command and whether it can be graded")
	cmd.SetUsageFunc(groupedUsage)
	jsonFlag(cmd, &asJSON)
	return cmd
}

// batchFlags say what a batch is, wherever it runs.
func batchFlags(cmd *cobra.Command, request *pipeline.BatchRequest) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&request.Instances, "instances", nil, instancesUsage)
	flags.StringSliceVar(&request.InstanceIDs, "instance-ids", nil, "only these `ID`s, parted by blanks or commas")
	flags.StringArrayVar(&request.Predictions, "predictions", nil, "prediction `FILE`s, folders of runs, or gold; every record is a candidate")
	flags.StringVar(&request.Out, "out", "", "the folder for the results")
	flags.StringVar(&request.Engine, "engine", "", "run each instance in its own image, with docker or podman; needs no --envs or --repos")
	flags.StringVar(&request.Envs, "envs", "", "a TOML file of set-up and test commands")
	flags.StringArrayVar(&request.Repros, "repro", nil, "a `FILE` of reproduction tests by instance (repeatable)")
	strategyFlag(cmd, &request.Strategy)
	flags.BoolVar(&request.Grade, "grade", false, "also grade every candidate by FAIL_TO_PASS and PASS_TO_PASS")
	flags.StringVar(&request.RunID, "run-id", "winnow", "the run's name in SWE-bench's report files")
	optionFlags(flags, &request.Options)
	flags.Lookup("resume").Hidden = true // a batch always resumes
	require(cmd, "instances", "predictions", "out")
}

// addArguments gives the words that follow --predictions or --instance-ids to their flag. What exists is a path.
func addArguments(request *pipeline.BatchRequest, words []string) {
	for _, word := range words {
		if _, err := os.Stat(word); err != nil && word != "gold" && len(request.InstanceIDs) > 0 {
			request.InstanceIDs = append(request.InstanceIDs, word)
		} else {
			request.Predictions = append(request.Predictions, word)
		}
	}
}

// hostFlags describe the machine that runs the instances.
func hostFlags(cmd *cobra.Command, repos, launcher *string, imageDisk *int64) {
	cmd.Flags().Var((*sizeValue)(imageDisk), "image-disk", "remove the idle images that --engine pulled once they take more than this, such as 100G")
	cmd.Flags().StringVar(repos, "repos", "", "the folder of clones, each named NAME or OWNER__NAME")
	if launcher != nil {
		cmd.Flags().StringVar(launcher, "launcher", "", "a shell `TEMPLATE` that runs {command} in an instance's container")
	}
}

// jobWords start a launcher's {command}.
func jobWords(launcher string) ([]string, error) {
	if launcher == "" {
		return nil, nil
	}
	self, err := os.Executable()
	return []string{self, jobCommand}, err
}

type shardValue pipeline.Shard

func (*shardValue) Type() string     { return "I/N" }
func (s *shardValue) String() string { return pipeline.Shard(*s).String() }
func (s *shardValue) Set(text string) error {
	index, count, _ := strings.Cut(text, "/")
	var indexErr, countErr error
	s.Index, indexErr = strconv.Atoi(index)
	s.Count, countErr = strconv.Atoi(count)
	if indexErr != nil || countErr != nil || s.Index < 0 || s.Index >= s.Count {
		return errors.New("expected I/N with I from 0 to N-1, such as 0/4")
	}
	return nil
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
