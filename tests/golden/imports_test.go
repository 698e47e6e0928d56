package golden

import (
	"os/exec"
	"strings"
	"testing"
)

// TestImportDirections keeps data going one way: from spec through compiler to runtime.
func TestImportDirections(t *testing.T) {
	for packages, forbidden := range map[string][]string{
		"bwc/spec/...":     {"bwc/compiler/model", "bwc/compiler/sql", "bwc/runtime", "bwc/cmd"},
		"bwc/compiler/...": {"bwc/runtime", "bwc/cmd", "github.com/duckdb", "database/sql", "net/http"},
		"bwc/runtime/...":  {"bwc/spec", "bwc/cmd", "github.com/hashicorp/hcl"},
	} {
		out, err := exec.Command("go", "list", "-deps", packages).Output()
		if err != nil {
			t.Fatal(err)
		}
		for dependency := range strings.FieldsSeq(string(out)) {
			for _, prefix := range forbidden {
				if strings.HasPrefix(dependency, prefix) {
					t.Errorf("%s depends on %s", packages, dependency)
				}
			}
		}
	}
}
