// Command winnow finds the patch that works among many candidates.
package main

import (
	"os"

	"github.com/patchwinnow/winnow/internal/cli"
)

func main() { os.Exit(cli.Main()) }
