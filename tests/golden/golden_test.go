// Package golden holds the tests whose cases and expected results are files.
// After a change that is meant, run them with -update and review the difference.
package golden

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite the golden files with what the code gives now")

// checkGolden fails unless the file exists and holds got.
func checkGolden(t *testing.T, file, got string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(file, []byte(got), 0o666); err != nil {
			t.Fatal(err)
		}
		return
	}
	want, err := os.ReadFile(file)
	if err != nil {
		t.Fatalf("%v; -update writes it", err)
	}
	if diff := cmp.Diff(string(want), got); diff != "" {
		t.Errorf("%s is out of date; -update rewrites it (-want +got):\n%s", file, diff)
	}
}

// checkNoOrphans fails for each file in dir that no case uses.
func checkNoOrphans(t *testing.T, dir string, used []string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		if file := filepath.Join(dir, entry.Name()); !slices.Contains(used, file) {
			t.Errorf("%s belongs to no case; delete it", file)
		}
	}
}
