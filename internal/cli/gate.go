package cli

import "github.com/spf13/cobra"

func gateCommands() []*cobra.Command { return nil }
