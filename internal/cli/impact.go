package cli

import "github.com/spf13/cobra"

func impactCommands() []*cobra.Command { return nil }
