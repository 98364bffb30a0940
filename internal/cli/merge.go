package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/patchwinnow/winnow/pipeline"
	"github.com/patchwinnow/winnow/verdict"
)

func newMerge() *cobra.Command {
	var out string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "merge DIR... --out DIR",
		Short: "Join the folders of a batch's shards",
		Long: "Write the folder that one batch would have written, from those of batch --shard.\n" +
			"Exits 1 if an instance failed or its shard is missing. Shards that conflict are named, and nothing is written.",
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, shards []string) error {
			err := summarise(cmd, asJSON, func(ctx context.Context, progress func(pipeline.Progress)) (*verdict.Summary, error) {
				return pipeline.Merge(ctx, pipeline.MergeRequest{Shards: shards, Out: out, Progress: progress})
			})
			if errors.Is(err, pipeline.ErrConflict) {
				return negative{err}
			}
			return err
		},
	}
	cmd.Flags().StringVar(&out, "out", "", "the folder for the joined results")
	jsonFlag(cmd, &asJSON)
	require(cmd, "out")
	return cmd
}
