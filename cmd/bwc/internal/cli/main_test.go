package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"bwc/cmd/bwc/internal/console"
)

func TestPanicBecomesAMessage(t *testing.T) {
	stderr, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
	if err != nil {
		t.Fatal(err)
	}
	defer stderr.Close()
	a := &app{Console: console.New(stderr, stderr)}
	code := a.execute(t.Context(), &cobra.Command{DisableFlagParsing: true, Run: func(*cobra.Command, []string) { panic("oops") }})

	text, err := os.ReadFile(stderr.Name())
	if got := string(text); err != nil || code != exitFailed || !strings.Contains(got, "bwc has a bug: oops") || strings.Contains(got, "goroutine") {
		t.Errorf("exit code %d, with %q (%v)", code, got, err)
	}
}

func TestEveryCommandIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../../../../docs/commands.md")
	if err != nil {
		t.Fatal(err)
	}
	pending := newRoot(&app{Console: console.New(os.Stdout, os.Stderr)}).Commands()
	for ; len(pending) > 0; pending = append(pending[1:], pending[0].Commands()...) {
		name := strings.TrimPrefix(pending[0].CommandPath(), "bwc ")
		if pending[0].Example == "" {
			t.Errorf("the help of %s has no example", name)
		}
		if !strings.Contains(string(page), "`"+name) {
			t.Errorf("docs/commands.md lacks %s", name)
		}
	}
}
