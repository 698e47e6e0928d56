package sql_test

import (
	"strings"
	"testing"

	"bwc/compiler/sql"
)

func TestPrintExpr(t *testing.T) {
	a, b, c := sql.Name("a"), sql.Name("b"), sql.Name("c")
	for want, e := range map[string]sql.Expr{
		"a - (b - c)":                           sql.Op(sql.OpSub, a, sql.Op(sql.OpSub, b, c)),
		"a + b * c":                             sql.Op(sql.OpAdd, a, sql.Op(sql.OpMul, b, c)),
		"(a OR b) AND c":                        sql.And(sql.Or(a, b), sql.True, c),
		"NOT (a = b)":                           sql.Not(sql.Eq(a, b)),
		"a - -1":                                sql.Op(sql.OpSub, a, sql.Int(-1)),
		"((a + b) // c)":                        sql.Fn("quotient", sql.Op(sql.OpAdd, a, b), c),
		"false":                                 sql.And(a, sql.Not(sql.True)),
		"b":                                     sql.Choose([]sql.When{{If: sql.False, Then: a}, {If: sql.True, Then: b}}, c),
		"CASE WHEN a THEN b WHEN c THEN a END":  sql.If(a, b, sql.If(c, a, nil)),
		`"select"."say ""hi""" = 'it''s $1 --'`: sql.Eq(sql.Of("select", `say "hi"`), sql.Text("it's $1 --")),
		"(1 -- one\n)":                          sql.Raw{Parts: []string{"1 -- one"}},
	} {
		if got := sql.DuckDB.PrintExpr(e); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestParametersPrintByNameUntilBound(t *testing.T) {
	q := sql.Select{From: sql.Param("psa"), Where: sql.Eq(sql.Name("a"), sql.Param("request"))}
	if got, want := sql.DuckDB.Print(q, sql.Bindings{}), "SELECT * FROM $psa WHERE a = $request"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	bound := sql.Bindings{
		Values:    map[sql.Param]sql.Expr{"request": sql.Int(7)},
		Relations: map[sql.Param]sql.Query{"psa": sql.Values{{sql.Int(1)}}},
	}
	if got, want := sql.DuckDB.Print(q, bound), "SELECT * FROM (VALUES (1)) WHERE a = 7"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestIndentingLeavesUsersLineBreaksAlone(t *testing.T) {
	text := "SELECT '" + strings.Repeat("x", 100) + "\ny'"
	if got := sql.DuckDB.Print(sql.Select{From: sql.Raw{Parts: []string{text}}}, sql.Bindings{}); !strings.Contains(got, text) {
		t.Errorf("the user's SQL was altered:\n%s", got)
	}
}
