package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/patchwinnow/winnow/internal/agent/gate"
	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/internal/sys/textio"
)

func newPlugins() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{Use: "plugins", Short: "Inspect the commit gate's plugins"}
	cmd.PersistentFlags().BoolVar(&asJSON, "json", false, "print JSON instead of text")
	cmd.AddCommand(&cobra.Command{
		Use:   "list",
		Short: "List the klasp-plugin-* programs on PATH",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			plugins, err := gate.Plugins(cmd.Context())
			if err != nil {
				return err
			}
			var text strings.Builder
			for _, p := range plugins {
				text.WriteString(render.Line(fmt.Sprintf("%s\t%s\t%s", p.Name, p.Status, p.Path)) + "\n")
			}
			return answer(cmd, asJSON, plugins, cmp.Or(text.String(), "no klasp-plugin-* program is on PATH\n"))
		},
	}, &cobra.Command{
		Use:   "info NAME",
		Short: "Print a plugin's description of itself, as JSON",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			description, err := gate.Describe(cmd.Context(), args[0])
			if err != nil {
				return negative{err}
			}
			return textio.WriteJSON(cmd.OutOrStdout(), description)
		},
	}, &cobra.Command{
		Use:   "disable NAME",
		Short: "Stop running a plugin, in every repository",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			path, err := gate.Disable(args[0])
			if err != nil {
				return err
			}
			return answer(cmd, asJSON, map[string]string{"disabled": args[0], "file": path}, fmt.Sprintf("%s is disabled; to undo that, remove it from %s\n", args[0], path))
		},
	})
	return cmd
}
