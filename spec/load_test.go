package spec_test

import (
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"bwc/spec"
)

func TestFiles(t *testing.T) {
	fsys := fstest.MapFS{}
	for _, name := range []string{
		"b.hcl", "a/deep/er.hcl", "warehouse/model.hcl", "data/orders.csv", "b.hcl.bak",
		".git/x.hcl", ".#b.hcl", "store/warehouse.duckdb", "store/psa/x.hcl",
	} {
		fsys[name] = &fstest.MapFile{}
	}
	got, err := spec.Files(fsys)
	if diff := cmp.Diff([]string{"a/deep/er.hcl", "b.hcl", "warehouse/model.hcl"}, got); diff != "" || err != nil {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "view \"v\" {\n  sql = <<-SQL\n    SELECT 'ä' AS a\n    FROM ${dso.x}\n  SQL\n  fields { a = string }\n}\n"
	windows := strings.ReplaceAll(clean, "\n", "\r\n")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	for name, text := range map[string]string{
		"clean": clean, "BOM": "\uFEFF" + clean, "CRLF": windows, "UTF-16": utf16, "no last line end": strings.TrimSpace(clean),
	} {
		project, diags := spec.Load(fstest.MapFS{"m.hcl": {Data: []byte(text)}})
		if len(diags) > 0 {
			t.Fatalf("%s: %v", name, diags)
		}
		if diff := cmp.Diff([]string{"SELECT 'ä' AS a\nFROM ", "\n"}, project.Views[0].SQL.Parts); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestUnusableProjects(t *testing.T) {
	for want, fsys := range map[string]fstest.MapFS{
		"no *.hcl file":      {"data.csv": {}},
		"not a regular file": {"pipe.hcl": {Mode: fs.ModeNamedPipe}},
		"UTF-8":              {"latin1.hcl": {Data: []byte("locals { a = \"\xe4\" }\n")}},
	} {
		if project, diags := spec.Load(fsys); !project.Faulty || !strings.Contains(diags.Error(), want) {
			t.Errorf("want an error with %q, got %v", want, diags)
		}
	}
}

func TestLimits(t *testing.T) {
	const n = spec.MaxOperators + 1
	for value, want := range map[string]string{
		strings.Repeat("[", 99) + strings.Repeat("]", 99):       "",
		"[" + strings.Repeat("-1, ", n) + "]":                   "",
		"{\n" + strings.Repeat("a = -1\n", n) + "}":             "",
		`"` + strings.Repeat("(-", n) + `"`:                     "",
		strings.Repeat("[", 100) + strings.Repeat("]", 100):     "Nested too deeply",
		strings.Repeat(`(")"`, n):                               "Nested too deeply",
		strings.Repeat(`"${`, n):                                "Nested too deeply",
		"1 /*" + strings.Repeat("(", 100_000) + "*/":            "",
		strings.Repeat("(", spec.MaxFileSize-100):               "Nested too deeply",
		strings.Repeat("!", n) + "true":                         "Expression too long",
		"(" + strings.Repeat("a ? b :\n", n) + "c)":             "Expression too long",
		"a" + strings.Repeat("[b]", n):                          "Expression too long",
		`"` + strings.Repeat("%{if a}", n) + `"`:                "Expression too long",
		strings.Repeat(strings.Repeat("-", 20)+"f(0, ", n/20+1): "Expression too long",
	} {
		_, diags := spec.Load(fstest.MapFS{"m.hcl": {Data: []byte("locals {\n a = " + value + "\n}\n")}})
		got := ""
		if len(diags) > 0 {
			got = diags[0].Summary
		}
		if got != want {
			t.Errorf("%.30s...: got %q, want %q", value, got, want)
		}
	}
}

func TestFormat(t *testing.T) {
	for _, end := range []string{"\n", "\r\n"} {
		messy := strings.ReplaceAll("locals {\na=1 # why\n    long=2\n}\n", "\n", end)
		want := strings.ReplaceAll("locals {\n  a    = 1 # why\n  long = 2\n}\n", "\n", end)
		if got, diags := spec.Format("m.hcl", []byte(messy)); string(got) != want || len(diags) > 0 {
			t.Errorf("got %q, %v; want %q", got, diags, want)
		}
	}
	if got, diags := spec.Format("m.hcl", []byte("#\r\nlocals   {")); string(got) != "#\nlocals   {" || !diags.HasErrors() {
		t.Errorf("a broken file gave %q, %v", got, diags)
	}
}
