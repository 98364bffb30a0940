// Command winnow-fleet runs winnow's batches on many machines.
package main

import (
	"os"

	"github.com/patchwinnow/winnow/internal/cli"
	"github.com/patchwinnow/winnow/internal/fleet"
)

func main() { os.Exit(cli.Fleet{Work: fleet.Work, Submit: fleet.Submit}.Main()) }
