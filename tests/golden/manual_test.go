package golden

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const repository = "../.."

// TestManual gives the commands that the README and the tutorial show, and expects the output shown.
func TestManual(t *testing.T) {
	t.Run("README", func(t *testing.T) {
		t.Parallel()
		clone := t.TempDir()
		if err := copyExample(filepath.Join(clone, "models", "sales"), filepath.Join(repository, "models", "sales")); err != nil {
			t.Fatal(err)
		}
		followPage(t, filepath.Join(repository, "README.md"), clone)
	})
	t.Run("tutorial", func(t *testing.T) {
		t.Parallel()
		followPage(t, filepath.Join(repository, "docs", "tutorial.md"), t.TempDir())
	})
}

// TestExamples follows the story in the README of each project in models/.
func TestExamples(t *testing.T) {
	for _, name := range examples(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := exampleCopy(t, name)
			followPage(t, filepath.Join(repository, "models", name, "README.md"), dir)
			shell(t, dir, "bwc fmt --check && bwc status --check")
		})
	}
}

func examples(t *testing.T) (names []string) {
	entries, err := os.ReadDir(filepath.Join(repository, "models"))
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		if entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return names
}

// exampleCopy returns a new folder with an example in it.
func exampleCopy(t *testing.T, name string) string {
	dir := t.TempDir()
	if err := copyExample(dir, filepath.Join(repository, "models", name)); err != nil {
		t.Fatal(err)
	}
	return dir
}

// copyExample copies a project, without what running it has left there.
func copyExample(to, from string) error { return os.CopyFS(to, unrun{os.DirFS(from)}) }

type unrun struct{ fs.FS }

func (u unrun) ReadDir(name string) (kept []fs.DirEntry, err error) {
	entries, err := fs.ReadDir(u.FS, name)
	for _, entry := range entries {
		if name != "." || entry.Name() != "warehouse" && entry.Name() != "out" {
			kept = append(kept, entry)
		}
	}
	return kept, err
}

// fencedBlock matches a block of code, and the file's name if the text before it ends in "as `name`:".
var fencedBlock = regexp.MustCompile("(?ms)(?:as\\s`([^`]+)`:\n\n)?^```(\\w*)[^\n]*\n(.*?)^```$")

// followPage saves a page's files and gives the commands of its console blocks, in their order.
func followPage(t *testing.T, page, dir string) {
	text, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	sessions := 0
	followed := fencedBlock.ReplaceAllStringFunc(string(text), func(block string) string {
		match := fencedBlock.FindStringSubmatch(block)
		switch name, language, body := match[1], match[2], match[3]; {
		case name != "":
			file := filepath.Join(dir, name)
			if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o777), os.WriteFile(file, []byte(body), 0o666)); err != nil {
				t.Fatal(err)
			}
		case language == "console":
			sessions++
			if got := followSession(t, dir, body); masked(got) != masked(body) {
				return strings.Replace(block, body, got, 1)
			}
		}
		return block
	})
	if sessions == 0 {
		t.Fatalf("%s shows no commands", page)
	}
	if diff := cmp.Diff(string(text), followed); diff != "" && !*update {
		t.Errorf("%s is out of date; -update rewrites it (-shown +got):\n%s", page, diff)
	} else if diff != "" {
		if err := os.WriteFile(page, []byte(followed), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

// followSession returns the commands of a console block, each with the output that it gives now.
func followSession(t *testing.T, dir, session string) string {
	var got strings.Builder
	for line := range strings.Lines(session) {
		if command, ok := strings.CutPrefix(line, "$ "); ok {
			got.WriteString(line + shell(t, dir, strings.Replace(command, "go run ./cmd/bwc", "bwc", 1)))
		}
	}
	return got.String()
}

func shell(t *testing.T, dir, command string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-c", command)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", strings.TrimSpace(command), err, output)
	}
	return string(output)
}
