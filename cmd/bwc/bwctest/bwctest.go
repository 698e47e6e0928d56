// Package bwctest gives tests outside cmd/bwc the real command, without linking it a second time.
package bwctest

import (
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"bwc/cmd/bwc/internal/cli"
)

// Main is a TestMain that puts bwc on the PATH of the tests.
func Main(m *testing.M) {
	testscript.Main(m, map[string]func(){"bwc": func() { os.Exit(cli.Main()) }})
}
