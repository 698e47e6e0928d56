package expr

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite the table of functions in the manual")

func TestManualListsTheFunctions(t *testing.T) {
	const path, heading = "../../docs/expressions.md", "| Function | Result |\n|---|---|\n"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var table strings.Builder
	table.WriteString(heading)
	for _, f := range functions() {
		fmt.Fprintf(&table, "| `%s` | %s |\n", f.signature(), f.doc)
	}
	want := regexp.MustCompile(regexp.QuoteMeta(heading)+`(\|.*\n)*`).ReplaceAllLiteralString(string(page), table.String())
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(want, string(page)); diff != "" || !strings.Contains(want, heading) {
		t.Errorf("the manual's table is out of date; run this test with -update:\n%s", diff)
	}
}
