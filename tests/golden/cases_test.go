package golden

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestExampleCases(t *testing.T) {
	for _, name := range examples(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			shell(t, exampleCopy(t, name), "bwc test")
		})
	}
}

// TestAwayFromCheckout has nothing but the binary and an empty folder.
func TestAwayFromCheckout(t *testing.T) {
	t.Parallel()
	output := shell(t, t.TempDir(), `env -i HOME="$PWD" PATH="$PATH" sh -c 'bwc init shop && cd shop && bwc run && bwc test'`)
	if !strings.Contains(output, "cases passed") {
		t.Errorf("the new project's cases did not run:\n%s", output)
	}
}

func TestPagesOnTestingAndOperating(t *testing.T) {
	for _, page := range []string{"testing.md", "operating.md"} {
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			if _, err := exec.LookPath("flock"); err != nil && page == "operating.md" {
				t.Skip(err)
			}
			followPage(t, filepath.Join(repository, "docs", page), t.TempDir())
		})
	}
}
