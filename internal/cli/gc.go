package cli

import (
	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/patchwinnow/winnow/sandbox"
)

func newGC() *cobra.Command {
	var all, asJSON bool
	cmd := &cobra.Command{
		Use:   "gc",
		Short: "Reclaim the sandboxes of dead runs",
		Long:  "Remove what dead runs left in the cache folder, and sandboxes that have long been idle. Live runs are not touched.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			freed, err := sandbox.Reclaim("", all)
			if err != nil {
				return err
			}
			return answer(cmd, asJSON, map[string]int64{"freed_bytes": freed}, "freed "+humanize.IBytes(uint64(freed))+"\n")
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "remove every idle sandbox, however recently used")
	jsonFlag(cmd, &asJSON)
	return cmd
}
