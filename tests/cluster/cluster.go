// Package cluster gives tests a warehouse of their own on the Trino cluster that tests/trino/cluster runs.
package cluster

import (
	"crypto/rand"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
)

// Chosen moves tests that are written for either engine to the cluster.
var Chosen = flag.Bool("trino", false, "run on the cluster that BWC_TEST_TRINO names")

// File is the name for a Warehouse's HCL in a project.
const File = "cluster.hcl"

// Warehouse is a place on the cluster.
type Warehouse struct{ URL, Staging, Prefix string }

// Need skips the test unless there is a cluster.
func Need(t testing.TB) {
	t.Helper()
	if os.Getenv("BWC_TEST_TRINO") == "" {
		t.Skip("BWC_TEST_TRINO names no cluster: see docs/trino.md")
	}
}

// New returns a place that no other test uses.
func New() Warehouse {
	return Warehouse{os.Getenv("BWC_TEST_TRINO"), os.Getenv("BWC_TEST_TRINO_STAGING"), "t" + strings.ToLower(rand.Text()[:8]) + "_"}
}

// HCL returns the warehouse block.
func (w Warehouse) HCL() string {
	return fmt.Sprintf(`warehouse {
  trino {
    url           = %q
    catalog       = "iceberg"
    staging       = %q
    schema_prefix = %q
  }
}
`, w.URL, w.Staging, w.Prefix)
}
