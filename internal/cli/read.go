package cli

import "github.com/spf13/cobra"

func readCommands() []*cobra.Command { return nil }
