package cli

import "github.com/spf13/cobra"

func indexCommands() []*cobra.Command { return nil }
