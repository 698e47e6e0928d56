package plan

import (
	"bwc/compiler/model"
	"bwc/compiler/sql"
)

// Undo returns the plan that takes back the DTP's request Request, whatever its kind.
func Undo(d *model.DTP) *Plan {
	var b builder
	by := func(column string) sql.Expr { return sql.Eq(sql.Of(sql.Row, column), Request) }
	for _, t := range append(DatasetTables(d.To), DTPTables(d)...) {
		b.add("drop_"+t.Name, "Drop the rows that the request opened.", sql.Delete{From: t.Table, Where: by(opened)})
		b.add("reopen_"+t.Name, "Reopen the rows that it closed.", sql.SetClosed{Table: t.Table, By: noNumber, Where: by(closed)})
	}
	return b.plan("%s: undo a request", d.Address)
}
