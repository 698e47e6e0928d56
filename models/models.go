// Package models holds the example projects, and carries the one that bwc init writes.
package models

import (
	"embed"
	"io/fs"
)

// The patterns leave out what running the example adds to its folder.
//
//go:embed sales/*.hcl sales/README.md sales/data/*_1.csv sales/later sales/tests
var files embed.FS

// Starter returns the files of the sales example.
func Starter() (fs.FS, error) { return fs.Sub(files, "sales") }
