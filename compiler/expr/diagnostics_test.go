package expr

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
)

func TestDiagnostics(t *testing.T) {
	for _, c := range []struct{ into, rule, marked, says string }{
		{"integer", "src.dya + 1", "src.dya", `datasource.orders has no field "dya". Did you mean "day"?`},
		{"integer", "src.i-1", "src.i-1", "put spaces around it: i - 1."},
		{"integer", "big", "big", "Did you mean src.big?"},
		{"string", "EUR", "EUR", "A text needs quotes."},
		{"integer", "lookup.p", "lookup.p", "Write lookup.NAME.FIELD."},
		{"integer", `src["i"]`, `src["i"]`, "Write src.FIELD."},
		{"integer", "lookup.q.cost", "lookup.q.cost", `There is no lookup "q"`},
		{"integer", "var.rat", "var.rat", `Did you mean "rate"?`},
		{"integer", "result.x", "result.x", "Only a check can read result.x."},
		{"integer", "src.i.j", "src.i.j", "Only a map or a list has members"},
		{"integer", "[for x in [1] : x]", "[for x in [1] : x]", "no for loops"},
		{"integer", "1e38", "1e38", "at most 38 digits"},
		{"float", "1e-99999999", "1e-99999999", "at most 38 digits"},

		{"decimal(15, 2)", "src.d / 2", "src.d / 2", "this is a quotient. Say how to round it: round(x, 2)"},
		{"decimal(15, 2)", "src.e", "src.e", "this is a decimal(15, 4). Say how to round it"},
		{"integer", "src.f", "src.f", "this is a float. Say how to round it"},
		{"string", "src.i", "src.i", "to_string(x)"},
		{"decimal(5, 2)", "src.s", "src.s", "to_decimal(x, 5, 2)"},
		{"date", "src.at", "src.at", "to_date(x)"},
		{"date", `"2023-02-29"`, `"2023-02-29"`, `"2023-02-29" is not a date.`},
		{"string(2)", `"abc"`, `"abc"`, "too small for this value"},
		{"string(2)", `true ? "abc" : src.s`, `true ? "abc" : src.s`, "too small for this value"},
		{"decimal(3, 2)", "10", "10", "too small for this value"},
		{"string", "var.codes", "var.codes", "this is a list"},

		{"string", `src.s + 1`, "src.s", "Join texts with a template"},
		{"date", "src.day + 1", "src.day", "add_days"},
		{"boolean", "src.s == 1", "src.s == 1", "This mixes a string with an integer."},
		{"boolean", "src.i < null", "src.i < null", "Test for null with == or !=."},
		{"boolean", "src.b < src.c", "src.b < src.c", "Booleans have no order."},
		{"integer", "src.i ? 1 : 2", "src.i", "A condition must be a boolean"},
		{"integer", `src.b ? 1 : "a"`, `src.b ? 1 : "a"`, "This mixes an integer with a string."},
		{"string", `"${src.i / 2}"`, "src.i / 2", "so it has no text"},
		{"integer", "src.i / 2 % 3", "src.i / 2 % 3", "% does not take a quotient."},
		{"float", "src.fine * src.fine * src.e", "src.fine * src.fine * src.e", "40 digits after the point"},

		{"string", `{ 01 = "a" }[src.s]`, "01", `it becomes "1". Put it in quotes`},
		{"string", `{ A = "a", "A" = "b" }[src.s]`, `"A"`, `already has the key "A"`},
		{"string", `{ (src.s) = "a" }[src.s]`, "(src.s)", "must be a constant"},
		{"string", `{ A = src.t }[src.s]`, "src.t", "holds single constants"},
		{"string", `{ "01" = "a" }[src.i]`, "src.i", `never equals the key "01"`},
		{"string", `{}[src.s]`, "{}[src.s]", "nothing to pick from"},
		{"string", `{ open = "a" }.opne`, ".opne", `Did you mean "open"?`},
		{"boolean", `contains(src.s, "a")`, "src.s", "must be a list"},
		{"boolean", `contains([1], src.s)`, "contains([1], src.s)", "This mixes"},

		{"string", "uper(src.s)", "uper", `Did you mean "upper"?`},
		{"string", "trimspace(src.s)", "trimspace", "Use trim."},
		{"string", `env("HOME")`, "env", "Use a variable."},
		{"integer", "1 + sum(src.i)", "sum", "goes around a whole rule"},
		{"integer", "round()", "round()", "Write round(number[, digits])."},
		{"integer", "least(1)", "least(1)", "Write least(value, value, ...)."},
		{"integer", "least([1, 2]...)", "least([1, 2]...)", "Write them out."},
		{"string", "upper(src.i)", "src.i", "The argument text of upper(text) must be a string, but this is an integer."},
		{"integer", "round(src.d, src.i)", "src.i", "must be a constant from -36 to 36"},
		{"integer", "fiscal_period(src.day, 13)", "13", "from 1 to 12"},
		{"string", `pad_left(src.s, 3, "ab")`, `"ab"`, "one constant character"},
		{"boolean", `matches(src.s, "(")`, `"("`, "missing closing )"},
		{"boolean", `matches(src.s, src.t)`, "src.t", "must be a constant text"},
		{"string", `regex_extract(src.s, "(a)", 2)`, "2", "from 0 to 1"},
		{"string", `replace(src.s, "/(a)/", "$1x")`, `"$1x"`, `no group "1x"`},
		{"date", `to_date(src.s, "%Q")`, `"%Q"`, "unknown directive"},
		{"date", `to_date(src.b)`, "src.b", "this is a boolean"},
		{"integer", `to_integer(src.day)`, "src.day", "calmonth(x)"},

		{"integer", `sql(int, "1")`, "int", `Did you mean "integer"?`},
		{"integer", `sql(integer, src.s)`, "src.s", "in quotes"},
		{"integer", `sql(integer, "1) + (2")`, `"1) + (2"`, "parentheses do not match"},
		{"integer", `sql(integer, "1; 2")`, `"1; 2"`, "one scalar expression"},
		{"integer", `sql(integer, "(SELECT 1)")`, `"(SELECT 1)"`, "one scalar expression"},
		{"string", `sql(string, "'${var.evil}'")`, `"'${var.evil}'"`, "cannot stand within SQL's quotes"},
		{"string", `sql(string, "'a")`, `"'a"`, "not closed"},
		{"string", `sql(string, "$1")`, `"$1"`, "no parameters"},
		{"string", `sql(string, "-- a")`, `"-- a"`, "is empty"},
		{"string", `sql(string, "upper(src.s)")`, `"upper(src.s)"`, "${src.FIELD}"},
		{"date", `sql(date, "CURRENT_DATE")`, `"CURRENT_DATE"`, "changes from run to run"},
		{"float", `sql(float, "random ()")`, `"random ()"`, "changes from run to run"},
	} {
		x, diags := testScope().Assign(hclOf(c.rule), target(c.into))
		if x != nil || len(diags) != 1 {
			t.Errorf("%s: want one diagnostic, got %v", c.rule, diags.Errs())
			continue
		}
		if marked := string(diags[0].Subject.SliceBytes([]byte(c.rule))); marked != c.marked || !strings.Contains(diags[0].Detail, c.says) {
			t.Errorf("%s: marks %s and says %s\nwant %s and %s", c.rule, marked, diags[0].Detail, c.marked, c.says)
		}
	}
}

func TestEachMistakeIsReportedOnce(t *testing.T) {
	for source, want := range map[string]int{
		"src.x + upper(src.y) * (src.z ? var.x : local.x)": 5,
		"local.typo + local.typo":                          1,
		"lookup.broken.x + lookup.p.broken":                0,
		"local.broken + var.broken":                        0,
	} {
		if x, diags := testScope().Assign(hclOf(source), target("integer")); x != nil || len(diags) != want {
			t.Errorf("%s: got %v, want %d diagnostics", source, diags.Errs(), want)
		}
	}
}

func refused(t *testing.T, diags hcl.Diagnostics, says string) {
	t.Helper()
	if len(diags) != 1 || !strings.Contains(diags[0].Detail, says) {
		t.Errorf("got %v, want %q", diags.Errs(), says)
	}
}

func TestDiagnosticsOfOtherPlaces(t *testing.T) {
	s := testScope()
	_, diags := s.Condition(hclOf("local.ping > 0"))
	refused(t, diags, "local.ping -> local.pong -> local.ping")
	_, diags = s.Text(hclOf("src.i"))
	refused(t, diags, "must be a string")
	_, diags = s.Key(hclOf("src.at"), target("date"))
	refused(t, diags, "to_date(x)")
	_, diags = s.Key(hclOf("src.f"), target("integer"))
	refused(t, diags, "Say how to round it")
	_, diags = s.Copy("s", target("date"), hcl.Range{})
	refused(t, diags, "With no rule, x is copied from src.s.")
	s.Source.Source = nil
	_, diags = s.Text(hclOf("src._file"))
	refused(t, diags, "Only the records of a DataSource have _file.")
}

func TestExplosionsAreRefused(t *testing.T) {
	s := testScope()
	s.Locals["n0"], s.Locals["t0"] = hclOf("1"), hclOf(`"`+strings.Repeat("x", 10_000)+`"`)
	for i := range 40 {
		s.Locals[fmt.Sprint("n", i+1)] = hclOf(fmt.Sprintf("local.n%d * local.n%[1]d", i))
		s.Locals[fmt.Sprint("t", i+1)] = hclOf(fmt.Sprintf(`"${local.t%d}${local.t%[1]d}"`, i))
	}
	for _, c := range []struct{ source, says string }{
		{"local.n40", "more than 10000 terms"},
		{"length(local.t40)", "more than 10000 terms"},
		{nested("abs(_X_)", maxDepth, "src.i"), "more than 100 operations deep"},
		{nested("floor(_X_ / src.j)", 30, "src.i"), "SQL would have more than 50000 terms"},
		{nested("length(alpha(to_string(_X_), 5))", 30, "src.i"), "SQL would have more than 50000 terms"},
		{"least(" + strings.Repeat("src.i / src.j, ", 50) + "1)", "SQL would have more than 50000 terms"},
		{"coalesce(" + strings.Repeat("src.i, ", maxArgs) + "1)", "more than 100 arguments"},
	} {
		_, diags := s.Assign(hclOf(c.source), target("float"))
		refused(t, diags, c.says)
	}
}
