package compiler_test

import (
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"

	"bwc/compiler"
	"bwc/compiler/model"
	"bwc/spec"
)

// What does not compile is tested in tests/golden/diagnostics.

func compile(t testing.TB, files fs.FS, o compiler.Options) *model.Model {
	t.Helper()
	project, diags := spec.Load(files)
	m, more := compiler.Compile(project, o)
	if m == nil {
		t.Fatal(compiler.Describe(append(diags, more...), project.Sources))
	}
	return m
}

func file(text string) fs.FS { return fstest.MapFS{"model.hcl": {Data: []byte(text)}} }

func environment(values map[string]string) func(string) (string, bool) {
	return func(name string) (string, bool) {
		value, set := values[name]
		return value, set
	}
}

func expect[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestFieldsAndDefaults(t *testing.T) {
	m := compile(t, os.DirFS("testdata"), compiler.Options{})
	orders := m.Datasets["dso.orders"]
	expect(t, "a redeclared field keeps its place", orders.Fields.Names(), []string{"id", "plant", "net", "status", "tax"})
	expect(t, "the type of master data", orders.Fields[1].Type.String(), "string(4)")
	expect(t, "its master data", orders.Fields[1].Master.Address, "master_data.plant")
	expect(t, "an unwritten rule", m.DTPs["dtp.orders"].Rule("net").Value.Copies, "net")
	expect(t, "a snapshot goes request by request", m.DTPs["dtp.plants"].RequestByRequest, true)
	expect(t, "a snapshot deletes master data", m.DTPs["dtp.plants"].DeleteOverlapping, false)
	expect(t, "a chain", m.Chains["chain.nightly"].Steps, []model.Step{
		{Action: model.Run, Object: "datasource.orders"}, {Action: model.Run, Object: "dtp.orders"},
		{Action: model.Replay, Object: "dtp.orders"}, {Action: model.Prune, Object: "datasource.orders", OlderThan: 30 * 24 * time.Hour},
	})
}

func TestVariables(t *testing.T) {
	env := environment(map[string]string{"BWC_VAR_folder": "env"})
	for want, o := range map[string]compiler.Options{
		"data/plants.csv": {},
		"env/plants.csv":  {LookupEnv: env},
		"flag/plants.csv": {LookupEnv: env, Vars: map[string]string{"folder": "flag"}},
	} {
		expect(t, "the path", compile(t, os.DirFS("testdata"), o).Datasets["datasource.plants"].Source.Reader.Path, want)
	}
	project, _ := spec.Load(os.DirFS("testdata"))
	m, diags := compiler.Compile(project, compiler.Options{Vars: map[string]string{"foldr": "x"}})
	if m != nil || !strings.Contains(diags.Error(), `Did you mean "folder"?`) {
		t.Errorf("an unknown --var gave %v", diags)
	}
}

func TestModelCompilesWithoutItsSecrets(t *testing.T) {
	files := file(`
		locals { erp = "postgres://etl:${env("SECRET")}@erp/db" }
		datasource "s" {
		  delivery = "snapshot"
		  database {
		    url   = local.erp
		    table = "t"
		  }
		  fields { id = integer }
		}`)
	reader := func(env map[string]string) model.Reader {
		return compile(t, files, compiler.Options{LookupEnv: environment(env)}).Datasets["datasource.s"].Source.Reader
	}
	expect(t, "what is unset", reader(nil).UnsetEnv, []string{"SECRET"})
	expect(t, "the URL", reader(map[string]string{"SECRET": "x"}).URL, "postgres://etl:x@erp/db")
}

func TestSelect(t *testing.T) {
	m := compile(t, os.DirFS("testdata"), compiler.Options{})
	const loads = "datasource.countries datasource.orders datasource.plants dtp.countries dtp.plants dtp.orders"
	for selectors, want := range map[string]string{
		"":                       loads + " dtp.a_taxes export.top",
		"dtp.a_taxes dtp.orders": "dtp.orders dtp.a_taxes",
		"dso.orders dtp.orders":  "dtp.orders",
		"+dso.orders":            loads,
		"dso.orders+":            "dtp.orders dtp.a_taxes export.top",
		"+dtp.plants+":           "datasource.plants dtp.plants dtp.orders dtp.a_taxes export.top",
		"master_data.*":          "dtp.countries dtp.plants",
		"dtp.plants chain.load":  "dtp.plants datasource.orders dtp.orders",
		"dtp.ordres":             `the model has no object "dtp.ordres". Did you mean "dtp.orders"?`,
		"top":                    `the model has no object "top". Did you mean view.top or export.top?`,
		"view.top":               "view.top selects nothing to run: no DTP loads it (+view.top selects all that it reads)",
		"+chain.load":            "a chain lists its own steps and takes no +: select chain.load",
	} {
		steps, err := m.Select(strings.Fields(selectors)...)
		var got []string
		for _, step := range steps {
			got = append(got, string(step.Object))
		}
		if err != nil {
			got = append(got, err.Error())
		}
		expect(t, selectors, strings.Join(got, " "), want)
	}
}

// BenchmarkCompile reads and compiles one file with many DTPs. Its times must grow as their number does.
func BenchmarkCompile(b *testing.B) {
	const source = `
		datasource "s%[1]d" {
		  delivery = "delta"
		  csv { path = "s%[1]d_*.csv" }
		  fields {
		    id     = integer
		    amount = decimal(15, 2)
		  }
		}
		dso "s%[1]d" {
		  semantic_key = [id]
		  fields_from  = datasource.s%[1]d
		}
		dtp "s%[1]d" {
		  from = datasource.s%[1]d
		  to   = dso.s%[1]d
		}`
	const allTarget = `
		dso "all" {
		  semantic_key = [id, origin]
		  fields_from  = dso.s0
		  fields { origin = integer }
		}`
	const intoAll = `
		dtp "d%[1]d" {
		  from = dso.s0
		  to   = dso.all
		  rules { origin = %[1]d }
		}`
	for _, shape := range []struct{ name, each string }{{"own targets", source}, {"one target", intoAll}} {
		for _, dtps := range []int{1, 1000, 10_000} {
			var text strings.Builder
			text.WriteString(fmt.Sprintf(source, 0) + allTarget)
			for i := range dtps {
				fmt.Fprintf(&text, shape.each, i+1)
			}
			files := file(strings.ReplaceAll(text.String(), "\t", ""))
			b.Run(fmt.Sprint(shape.name, "/", dtps), func(b *testing.B) {
				for b.Loop() {
					compile(b, files, compiler.Options{})
				}
			})
		}
	}
}
