package cli

import "github.com/spf13/cobra"

func mergeCommands() []*cobra.Command { return nil }
