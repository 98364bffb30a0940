package cli

import "github.com/spf13/cobra"

func structureCommands() []*cobra.Command { return nil }
