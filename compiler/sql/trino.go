package sql

import (
	"fmt"
	"slices"
	"strings"

	"bwc/compiler/types"
)

const trinoKeywords = `all alter and as between by case cast constraint create cross cube current_catalog current_date
current_path current_role current_schema current_time current_timestamp current_user deallocate delete describe
distinct drop else end escape except execute exists extract false fetch for from full group grouping having in inner
insert intersect into is join json_array json_exists json_object json_query json_table json_value lateral left like
limit listagg localtime localtimestamp match_recognize natural normalize not null offset on or order outer prepare
recursive right rollup select skip table tablesample then trim true uescape union unnest using values when where window with`

// Trino is the dialect of a Trino cluster with Iceberg tables.
var Trino = &Dialect{
	Name:       "trino",
	Identifier: quoteUnlessPlain(trinoKeywords),
	Literal:    trinoLiteral,
	typeName:   trinoType,
	column:     func(name string) string { return name },
	rowID:      LogRow,
	functions:  trinoFunctions,
	respell:    trinoExpr,
	reshape:    semiJoinsAsExists,
	write:      trinoWrite,
}

func trinoLiteral(s string) string {
	quoted := "'" + strings.ReplaceAll(s, "'", "''") + "'"
	if !strings.ContainsAny(s, "\x00\r\n") {
		return quoted
	}
	return "U&" + strings.NewReplacer(`\`, `\\`, "\x00", `\0000`, "\r", `\000D`, "\n", `\000A`).Replace(quoted)
}

func trinoType(t types.Type) string {
	if t.Kind == types.TimestampKind {
		return "TIMESTAMP(6)"
	}
	return duckdbType(t)
}

// semiJoinsAsExists moves semi and anti joins into the WHERE clause.
func semiJoinsAsExists(s Select) Select {
	joins := s.Joins
	s.Joins = nil
	for _, j := range joins {
		matches := Exists{Select{Columns: []Column{{Expr: Int(1)}}, From: j.Source, As: j.As, Where: j.On}, j.Kind}
		switch j.Kind {
		case Semi:
			s.Where = And(s.Where, matches)
		case Anti:
			s.Where = And(s.Where, Not(matches))
		default:
			s.Joins = append(s.Joins, j)
		}
	}
	return s
}

// LogSchema holds the log of each stored table. Trino has no transactions, so nothing is changed in
// place: a statement appends a batch to the log, and a batch counts once it has been published.
const LogSchema = "log"

// The columns that a log has besides those of its table.
const (
	LogRow    = "_row_id"
	LogClosed = "_ended" // in place of Closed, which is what the newest entry for a row says
	LogChange = "_change"
	LogBatch  = "_batch"
)

// The values of LogChange. It is null in the entry that inserts a row.
const (
	LogSetsClosed = "close"
	LogDeletes    = "delete"
)

// Batch names the entries that one statement appends to a log.
const Batch Param = "batch"

// Appended returns the Insert into a log that does the work of an Insert, a SetClosed or a Delete.
func Appended(s Statement) (Insert, bool) {
	change := func(t Table, where Expr, kind string, closed Expr) Insert {
		return Insert{Table{LogSchema, t.Name}, []string{LogRow, LogChange, LogClosed, LogBatch}, Select{
			Columns: []Column{{Expr: RowID{Row}}, {Expr: Text(kind)}, {Expr: closed}, {Expr: Batch}}, From: t, As: Row, Where: where,
		}}
	}
	switch s := s.(type) {
	case Insert:
		if s.Into.Schema == LogSchema {
			return s, true
		}
		columns := slices.Concat(s.Columns, []string{LogRow, LogBatch})
		if i := slices.Index(columns, Closed); i >= 0 {
			columns[i] = LogClosed
		}
		return Insert{Table{LogSchema, s.Into.Name}, columns, Select{
			Columns: []Column{{Expr: Star{}}, {Expr: Fn("uuid")}, {Expr: Batch}}, From: s.Query,
		}}, true
	case SetClosed:
		return change(s.Table, s.Where, LogSetsClosed, s.By), true
	case Delete:
		return change(s.From, s.Where, LogDeletes, Null{types.Integer}), true
	}
	return Insert{}, false
}

func trinoWrite(p *printer, s Statement) string {
	if entries, ok := Appended(s); ok {
		return p.insert(entries)
	}
	switch s := s.(type) {
	case Define:
		if s.Keep {
			return lines("CREATE TABLE "+p.table(Table{Name: s.Name})+" AS", p.query(s.Query))
		}
		return "WITH " + p.Identifier(s.Name) + " AS " + p.subquery(s.Query)
	case CreateSchema:
		return "CREATE SCHEMA IF NOT EXISTS " + p.Identifier(string(s))
	case CreateTable:
		own := slices.DeleteFunc(slices.Clone(s.Columns), func(c TypedName) bool { return c.Name == Closed })
		columns := append(each(own, p.typedName), LogRow+" UUID", LogClosed+" BIGINT", LogChange+" VARCHAR", LogBatch+" VARCHAR")
		return lines("CREATE TABLE "+p.table(Table{LogSchema, s.Table.Name})+" "+wrap("(", columns, ")"),
			"WITH (partitioning = ARRAY["+p.Literal(LogBatch)+"])")
	case CreateView:
		return lines("CREATE OR REPLACE VIEW "+p.table(s.View)+" AS", p.query(s.Query))
	}
	panic(fmt.Sprintf("sql: unknown statement %T", s))
}
