package golden

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// tellingPlans names, for projects in models/, the objects whose SQL is kept in plans/.
var tellingPlans = map[string]string{
	"stock":  "datasource.stock dtp.stock",
	"sales":  "dtp.orders dtp.sales",
	"ledger": "dtp.journal dtp.balances export.balances",
	"cdc":    "dtp.subscriptions",
}

// TestPlans compares each plan with its golden file, and then executes it.
func TestPlans(t *testing.T) {
	var files []string
	for name, objects := range tellingPlans {
		file := filepath.Join("plans", name+".sql")
		files = append(files, file)
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := exampleCopy(t, name)
			plans := shell(t, dir, "bwc compile "+objects)
			checkGolden(t, file, plans)
			checkExecuted(t, dir, strings.Fields(objects), plans)
		})
	}
	checkNoOrphans(t, "plans", files)
}

// checkExecuted runs a project, and expects each step of the objects' requests in the plans.
func checkExecuted(t *testing.T, dir string, objects []string, plans string) {
	var run struct {
		Outcomes []struct {
			Object  string
			Request *struct{ ID int }
		}
	}
	shellJSON(t, dir, "bwc run --json", &run)
	steps := 0
	for _, o := range run.Outcomes {
		// A DataSource's SQL takes in what its file settles, so it is not the text that compile prints.
		if o.Request == nil || !slices.Contains(objects, o.Object) || strings.HasPrefix(o.Object, "datasource.") {
			continue
		}
		var request struct{ Steps []struct{ Name, SQL string } }
		shellJSON(t, dir, fmt.Sprint("bwc requests --json ", o.Request.ID), &request)
		for _, step := range request.Steps {
			if steps++; step.SQL == "" || !strings.Contains(plans, step.SQL) {
				t.Errorf("%s ran the step %s, which compile does not print:\n%s", o.Object, step.Name, step.SQL)
			}
		}
	}
	if steps == 0 {
		t.Error("no step was executed")
	}
}

func shellJSON(t *testing.T, dir, command string, result any) {
	t.Helper()
	if err := json.Unmarshal([]byte(shell(t, dir, command)), result); err != nil {
		t.Fatalf("%s: %v", command, err)
	}
}
