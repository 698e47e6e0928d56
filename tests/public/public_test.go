// Package public tests bwc on data that others have published, in the folder that BWC_PUBLIC_DATA names.
package public

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"bwc/cmd/bwc/bwctest"
)

func TestMain(m *testing.M) { bwctest.Main(m) }

func TestBikeSales(t *testing.T) {
	data := os.Getenv("BWC_PUBLIC_DATA")
	if data == "" {
		t.Skip("BWC_PUBLIC_DATA is not set")
	}
	testscript.Run(t, testscript.Params{
		Files: []string{"bike_sales.txtar"}, RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			return os.CopyFS(filepath.Join(env.WorkDir, "data"), os.DirFS(filepath.Join(data, "sap-bikes")))
		},
	})
}
