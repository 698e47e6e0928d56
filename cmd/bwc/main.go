// Command bwc compiles warehouse models to SQL, runs them, and keeps the record of every load.
package main

import (
	"os"

	"bwc/cmd/bwc/internal/cli"
)

func main() { os.Exit(cli.Main()) }
