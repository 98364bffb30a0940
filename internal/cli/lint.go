package cli

import "github.com/spf13/cobra"

func lintCommands() []*cobra.Command { return nil }
