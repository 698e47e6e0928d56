package golden

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"bwc/compiler"
	"bwc/spec"
)

// diagnose compiles model files, and returns their diagnostics as a user sees them.
func diagnose(files map[string]string) (text string, valid bool) {
	fsys := fstest.MapFS{}
	for name, content := range files {
		fsys[name] = &fstest.MapFile{Data: []byte(content)}
	}
	project, diags := spec.Load(fsys)
	m, more := compiler.Compile(project, compiler.Options{})
	return compiler.Describe(append(diags, more...), project.Sources), m != nil
}

func readFile(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func glob(t testing.TB, pattern string) []string {
	t.Helper()
	names, err := filepath.Glob(pattern)
	if err != nil || len(names) == 0 {
		t.Fatalf("nothing matches %s: %v", pattern, err)
	}
	return names
}

const sharedModel = "diagnostics/shared.hcl"

// TestDiagnostics compiles each model in diagnostics/ beside shared.hcl, and expects the text in its .txt file.
func TestDiagnostics(t *testing.T) {
	used := []string{sharedModel}
	for _, file := range glob(t, "diagnostics/*.hcl") {
		if file == sharedModel {
			continue
		}
		golden := strings.TrimSuffix(file, ".hcl") + ".txt"
		used = append(used, file, golden)
		t.Run(filepath.Base(file), func(t *testing.T) {
			text, valid := diagnose(map[string]string{"base.hcl": readFile(t, sharedModel), filepath.Base(file): readFile(t, file)})
			if valid {
				t.Error("the model compiles")
			}
			checkGolden(t, golden, text)
		})
	}
	checkNoOrphans(t, "diagnostics", used)
}

// TestDocsCompile compiles the HCL examples of each page, together.
func TestDocsCompile(t *testing.T) {
	example := regexp.MustCompile("(?ms)^```hcl\n(.*?)^```")
	for _, page := range append(glob(t, "../../docs/*.md"), "../../README.md") {
		var model strings.Builder
		for _, m := range example.FindAllStringSubmatch(readFile(t, page), -1) {
			model.WriteString(m[1])
		}
		if model.Len() == 0 {
			continue
		}
		if text, _ := diagnose(map[string]string{"examples.hcl": model.String()}); text != "" {
			t.Errorf("%s:\n%s", page, text)
		}
	}
}
