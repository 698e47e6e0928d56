package plan

import (
	"slices"

	"bwc/compiler/model"
	"bwc/compiler/sql"
	"bwc/compiler/types"
)

// Export is the rows that an export writes.
type Export struct {
	Query   sql.Select
	Columns []sql.TypedName
}

// ExportRows returns what an export writes. A delta leads from the data as request Since saw it to
// the data as Request does, which may be the earlier one. From a DataSource it is the records of PSA.
func ExportRows(e *model.Export) Export {
	d := e.From
	x := Export{Columns: typed(d.Fields)}
	order := refs("", d.Key...)
	switch {
	case d.Source != nil:
		x.Query, order = x.records(e), refs(src, position)
	case d.Address.Kind() == model.CubeKind:
		x.Query, x.Columns = cubeRows(e), Rows(d).Columns[:len(d.Fields)]
	case e.Delta:
		x.Query, order = x.images(d), append(order, sql.Name(sign))
	default:
		x.Query = sql.Select{Columns: columns("", d.Fields.Names()...), From: Rows(d).Table}
		if d.View == nil {
			x.Query.Where = current("")
		} else if len(order) == 0 {
			order = refs("", d.Fields.Names()...)
		}
	}
	x.Query.OrderBy = each(order, func(e sql.Expr) sql.Order { return sql.Order{Expr: e} })
	return x
}

// SQL prints the query with a comment.
func (x Export) SQL(e *model.Export, d *sql.Dialect) string {
	step := Step{Purpose: string(e.Address) + ": the rows to write from " + string(e.From.Address), Statement: x.Query}
	return step.SQL(d)
}

func (x *Export) records(e *model.Export) sql.Select {
	q := sql.Select{Columns: append(columns(src, e.From.Fields.Names()...), origin(src)...), From: PSA, As: src, Joins: []sql.Join{joinDelivery(src)}}
	x.Columns = append(x.Columns, column("_file", types.String), column("_record", types.Integer))
	if e.Delta {
		q.Columns = append(q.Columns, as(sql.If(sql.Op(sql.OpLt, Since, Request), sql.Int(1), sql.Int(-1)), sign))
		x.Columns = append(x.Columns, column(sign, types.Integer))
	}
	return q
}

// currentAt tests whether a row of a lifespan table was current when a request ran.
func currentAt(request sql.Param) sql.Expr {
	return sql.And(sql.Op(sql.OpLt, sql.Name(opened), request), sql.Or(current(""), sql.Op(sql.OpGt, sql.Name(closed), request)))
}

// difference gives the rows that Request sees and Since does not, with _sign 1, and the reverse with -1.
func difference(t Table, names ...string) sql.Query {
	side := func(direction int, seen, unseen sql.Param) sql.Select {
		return sql.Select{
			Columns: append(columns("", names...), as(sql.Int(direction), sign)),
			From:    t.Table, Where: sql.And(currentAt(seen), sql.Not(currentAt(unseen))),
		}
	}
	return sql.Union{side(1, Request, Since), side(-1, Since, Request)}
}

func (x *Export) images(d *model.Dataset) sql.Select {
	paired := sql.Eq(sql.Window{Call: countAll, Partition: refs("", d.Key...)}, sql.Int(2))
	image := sql.If(sql.Op(sql.OpGt, sql.Name(sign), sql.Int(0)),
		sql.If(paired, sql.Text("after"), sql.Text("new")), sql.If(paired, sql.Text("before"), sql.Text("reverse")))
	x.Columns = append(x.Columns, column("_image", types.String), column(sign, types.Integer))
	return sql.Select{
		Columns: slices.Concat(columns("", d.Fields.Names()...), []sql.Column{as(image, "_image")}, columns("", sign)),
		From:    difference(Rows(d), d.Fields.Names()...),
	}
}

func cubeRows(e *model.Export) sql.Select {
	d := e.From
	if !e.Delta {
		return totals(d, current(""))
	}
	q := sql.Select{Columns: columns("", d.Key...), From: difference(Rows(d), d.Fields.Names()...), GroupBy: refs("", d.Key...)}
	var signed []sql.Expr
	for _, f := range d.DataFields() {
		value := sql.If(sql.Op(sql.OpGt, sql.Name(sign), sql.Int(0)), sql.Name(f.Name), sql.Op(sql.OpSub, sql.Int(0), sql.Name(f.Name)))
		q.Columns, signed = append(q.Columns, as(sql.Coalesce(sql.Fn("sum", value), sql.Int(0)), f.Name)), append(signed, value)
	}
	q.Having = anySum(signed)
	return q
}
