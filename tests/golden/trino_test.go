package golden

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"bwc/tests/cluster"
)

// embeddedOnly is the scripts that cannot move to a cluster.
var embeddedOnly = []string{
	"real_files.txtar", // gives one model several warehouses, by --warehouse alone
}

// TestScriptsOnTrino runs the same scripts, with the same expectations, with a warehouse block added.
func TestScriptsOnTrino(t *testing.T) {
	cluster.Need(t)
	params := scriptParams(t, "")
	for _, group := range []string{"loads", "commands", "changes"} {
		files, err := filepath.Glob(filepath.Join("scripts", group, "*.txtar"))
		if err != nil {
			t.Fatal(err)
		}
		params.Files = append(params.Files, slices.DeleteFunc(files, func(f string) bool { return slices.Contains(embeddedOnly, filepath.Base(f)) })...)
	}
	params.UpdateScripts = false
	params.Condition = func(string) (bool, error) { return false, nil }
	params.Setup = func(env *testscript.Env) error {
		return os.WriteFile(filepath.Join(env.WorkDir, cluster.File), []byte(cluster.New().HCL()), 0o666)
	}
	testscript.Run(t, params)
}

// TestExamplesOnTrino follows the same stories as TestExamples.
func TestExamplesOnTrino(t *testing.T) {
	cluster.Need(t)
	if *update {
		t.Skip("the embedded engine's results are the ones to record")
	}
	for _, name := range examples(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := exampleCopy(t, name)
			if err := os.WriteFile(filepath.Join(dir, cluster.File), []byte(cluster.New().HCL()), 0o666); err != nil {
				t.Fatal(err)
			}
			followPage(t, filepath.Join(repository, "models", name, "README.md"), dir)
		})
	}
}
