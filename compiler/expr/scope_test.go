package expr

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/hcl/v2"

	"bwc/compiler/model"
	"bwc/compiler/sql"
)

func compiled(t *testing.T) func(*model.Expr, hcl.Diagnostics) *model.Expr {
	return func(x *model.Expr, diags hcl.Diagnostics) *model.Expr {
		t.Helper()
		if x == nil || len(diags) > 0 {
			t.Fatal(diags)
		}
		return x
	}
}

// printed is the SQL of the value, and then the condition of each fault, each on one line.
func printed(x *model.Expr) []string {
	tidy := strings.NewReplacer("( ", "(", " )", ")", `"`, "")
	oneLine := func(e sql.Expr) string {
		return tidy.Replace(strings.Join(strings.Fields(sql.DuckDB.PrintExpr(e)), " "))
	}
	lines := []string{oneLine(x.SQL)}
	for _, f := range x.Faults {
		lines = append(lines, oneLine(f.When))
	}
	return lines
}

func TestCommonRulesHaveLeanSQL(t *testing.T) {
	for _, x := range []example{
		rule("decimal(10, 2)", "src.d", "src.d"),
		rule("string", "src.code", "src.code"),
		rule("decimal(15, 2)", "src.d", "CAST(src.d AS DECIMAL(15, 2))"),
		rule("integer", "calmonth(src.day)", "year(src.day) * 100 + month(src.day)"),
		rule("string(2)", "substr(src.s, 0, 2)", "substr(src.s, 1, 2)"),
		rule("boolean", `contains(var.codes, src.s)`, "coalesce(src.s IN ('A', 'B'), false)"),
		rule("integer", "src.i + 1", "TRY((src.i + 1))", "TRY((src.i + 1)) IS NULL AND (CAST(src.i AS DECIMAL(19, 0)) + 1) IS NOT NULL"),
		rule("decimal(15, 2)", "src.i * lookup.p.cost",
			"TRY_CAST(src.i * lookup_p.cost AS DECIMAL(15, 2))",
			"NOT (src.i BETWEEN -100000 AND 100000) AND TRY_CAST(src.i * lookup_p.cost AS DECIMAL(15, 2)) IS NULL AND (src.i * lookup_p.cost) IS NOT NULL"),
		rule("decimal(15, 2)", "round(src.d / src.i, 2)",
			"CAST(CAST(round(CAST(((CAST(src.d * 100 AS BIGINT) * 10) // nullif(src.i, 0)) AS DECIMAL(11, 0)) * 0.001, 2) AS DECIMAL(11, 2)) AS DECIMAL(15, 2))",
			"src.i = 0 AND src.d IS NOT NULL"),
	} {
		got := printed(compiled(t)(testScope().Assign(hclOf(x.rule), target(x.into))))
		if diff := cmp.Diff(x.results, got); diff != "" {
			t.Errorf("%s: %s", x.rule, diff)
		}
	}
}

func TestReadsAndCopies(t *testing.T) {
	s, must := testScope(), compiled(t)
	s.Locals["same"] = hclOf("(src.i)")
	for source, want := range map[string]string{
		"src.i": "i", "local.same": "i", "src.big": "big", "src.i * 1": "", "round(src.i)": "", "to_integer(src.i)": "",
		"coalesce(src.i, 0)": "", "lookup.p.cost": "", "true ? src.i : 0": "",
	} {
		if got := must(s.Assign(hclOf(source), target("decimal(25, 2)"))).Copies; got != want {
			t.Errorf("%s copies %q, want %q", source, got, want)
		}
	}
	if got := must(s.Copy("s", target("string(3)"), hcl.Range{})); got.Copies != "s" || got.Meaning != "src.s" || len(got.Faults) != 1 {
		t.Errorf("Copy gives %+v", got)
	}

	s.Results = map[string]*model.Expr{"x": must(s.Assign(hclOf("src.i * lookup.p.cost"), target("decimal(15, 2)")))}
	check := must(s.Condition(hclOf(`result.x > src.i && lookup.p._found && src._file != ""`)))
	want := []model.Ref{{Field: "i"}, {Lookup: "p", Field: "cost"}, {Lookup: "p", Field: "_found"}, {Field: "_file"}}
	if diff := cmp.Diff(want, check.Reads); diff != "" || len(check.Faults) > 0 {
		t.Errorf("%d faults, reads: %s", len(check.Faults), diff)
	}
}

func TestMeaning(t *testing.T) {
	for source, want := range map[string]string{
		"((src.i))+1.50 /* note */ *2":                  "src.i + (1.5 * 2)",
		"round(local.ratio*var.rate,2)":                 "round((src.i / src.j) * 0.19, 2)",
		`{B="done", "A": "open"}[src.s]`:                `{ "A" = "open", "B" = "done" }[src.s]`,
		`local.states[src.s]`:                           `{ "A" = "open", "B" = "done" }[src.s]`,
		`contains(var.codes,src.s)?var.names.A:null`:    `contains(["A", "B"], src.s) ? { "A" = "open" }["A"] : null`,
		`"a\"$${b}${-src.i}${!src.b}"`:                  `"a\"$${b}${-src.i}${!src.b}"`,
		`sql(decimal(5,2),"ln(${lookup.p.cost})")`:      `sql(decimal(5, 2), "ln(${lookup.p.cost})")`,
		"12345678901234567890.123456789012345678 > 1e3": "12345678901234567890.123456789012345678 > 1000",
	} {
		if got := compiled(t)(testScope().Text(hclOf("to_string(" + source + ")"))).Meaning; got != "to_string("+want+")" {
			t.Errorf("%s means %s, want %s", source, got, want)
		}
	}
}

func TestFilterSplitsAtAnd(t *testing.T) {
	parts, diags := testScope().Filter(hclOf("(src.b && src.j != 0) && (1 / src.j > 0 || src.b && src.c)"))
	var got []string
	for _, part := range parts {
		got = append(got, fmt.Sprint(part.Meaning, ": ", len(part.Faults)))
	}
	if diff := cmp.Diff([]string{"src.b: 0", "src.j != 0: 0", "((1 / src.j) > 0) || (src.b && src.c): 1"}, got); diff != "" {
		t.Error(diags, diff)
	}
	if parts, diags = testScope().Filter(hclOf("src.i && src.b && src.nothing")); parts != nil || len(diags) != 2 {
		t.Errorf("a bad filter gives %v, %v", parts, diags)
	}
}

func TestAggregation(t *testing.T) {
	for source, want := range map[string]string{
		"sum(src.i)": "sum src.i", "(max(src.i + 1))": "max src.i + 1", "min(1, 2)": " min(1, 2)", "sum(src.i) + 1": " sum(src.i) + 1",
	} {
		aggregation, e := Aggregation(hclOf(source))
		if got := fmt.Sprintf("%s %s", aggregation, e.Range().SliceBytes([]byte(source))); got != want {
			t.Errorf("%s: got %q, want %q", source, got, want)
		}
	}
}

func TestKeyFindsOnlyEqualValues(t *testing.T) {
	onEngines(t, func(t *testing.T, e engine) {
		for _, c := range []struct{ key, field, given, want string }{
			{"src.s", "code", "s=abcd;code=abc", "false"},
			{"src.d", "i", "d=2;i=2", "true"},
			{"src.d", "i", "d=1.6;i=2", "false"},
			{"src.big", "d", "big=7;d=7", "true"},
			{"src.big", "d", "big=" + maxBig + ";d=7", "null"},
			{"src.fine", "big", "fine=2;big=2", "true"},
			{"src.fine", "big", "fine=1.5;big=2", "null"},
			{"src.fine", "big", "fine=99999999999999999999.9;big=" + maxBig, "null"},
			{"src.day", "at", "day=2024-01-31;at=2024-01-31 00:00:00", "true"},
		} {
			s := testScope()
			key := compiled(t)(s.Key(hclOf(c.key), s.Source.Fields.Get(c.field)))
			found := &model.Expr{SQL: sql.Eq(key.SQL, sql.Of(model.SourceAlias, c.field)), Type: typeOf("boolean")}
			got, err := e.evaluate(found, s.Source.Fields, recordOf(c.given))
			if err != nil || len(key.Faults) > 0 || got[0].String() != c.want {
				t.Errorf("%v: got %v with %d faults, %v", c, got, len(key.Faults), err)
			}
		}
	})
}

func nested(format string, depth int, inner string) string {
	for range depth {
		inner = strings.ReplaceAll(format, "_X_", inner)
	}
	return inner
}

func TestEnginesRunTheDeepestExpressions(t *testing.T) {
	onEngines(t, func(t *testing.T, e engine) {
		for name, x := range map[string]example{
			"calls":    rule("string", nested("upper(_X_)", maxDepth-1, "src.s"), "s=a -> A"),
			"sum":      rule("decimal(15, 2)", nested("_X_ + src.d", maxDepth-1, "src.d"), "d=1 -> 100.00"),
			"choices":  rule("integer", nested("src.i == 1 ? 1 : _X_", maxDepth-2, "2"), "i=3 -> 2"),
			"within":   rule("integer", nested("src.b ? (_X_) : 1", maxDepth-1, "2"), "b=true -> 2"),
			"rounding": rule("decimal(15, 2)", nested("round(_X_ / 1.1, 2)", maxDepth/2-1, "src.d"), "d=0 -> 0.00"),
		} {
			t.Run(name, func(t *testing.T) { x.check(t, e) })
		}
	})
}
