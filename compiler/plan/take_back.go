package plan

import (
	"bwc/compiler/model"
	"bwc/compiler/sql"
)

// Clear returns the plan that ends all the rows of a target, and all that these DTPs have stacked or covered.
func Clear(target *model.Dataset, dtps ...*model.DTP) *Plan {
	var b builder
	tables := DatasetTables(target)
	for _, d := range dtps {
		tables = append(tables, DTPTables(d)...)
	}
	for _, t := range tables {
		b.close("clear_"+t.Name, "Close every row.", t, sql.True)
	}
	return b.plan("%s: take everything back", target.Address)
}

// TakeBack returns the plan that takes one DTP's part out of a target that it shares. A loading DTP
// into a DSO must be alone in filling its fields. The DTP may be an outline.
func TakeBack(d *model.DTP) *Plan {
	b, to := &builder{}, d.To
	if !to.Address.Keyed() {
		(&pipeline{builder: b, dtp: d}).takeBackFacts(sql.True)
		return b.plan("%s: take back its facts", d.Address)
	}
	keys := func(t Table, where sql.Expr) sql.Query {
		return sql.Select{Columns: columns("", to.Key...), From: t.Table, Where: where}
	}
	given := sql.Union{keys(Marks(to), sql.And(current(""), markedBy(d, "")))}
	if d.Loading() { // which marks only the postings that no version shows
		filled := each(dataRules(d), func(r *model.Rule) sql.Expr { return sql.NotNull(sql.Name(r.Field.Name)) })
		given = append(given, keys(Rows(to), sql.Or(openedBy(d, ""), sql.And(current(""), sql.Or(filled...)))))
	}
	post := keyedPost{builder: b, dtp: d}
	b.keep(owned, "Find the rows that this DTP has given.", given)
	post.viewOld(owned.has(sql.OpEq, to.Key...))
	b.keep(changes, "Null its fields, and remove the rows in which no other DTP has a part.", post.takeBack())
	b.close("unmark", "Forget its postings.", Marks(to), markedBy(d, sql.Row))
	post.write()
	return b.plan("%s: take back its part of %s", d.Address, to.Address)
}

// Census returns the query that counts a target's rows or, given a field, its values: those of now, and all that are stored.
func Census(d *model.Dataset, field string) sql.Query {
	var counted sql.Expr = sql.Star{}
	if field != "" {
		counted = sql.Name(field)
	}
	count := func(t sql.Table) sql.Expr {
		return sql.Scalar{Query: sql.Select{Columns: []sql.Column{{Expr: sql.Fn("count", counted)}}, From: t}}
	}
	return sql.Select{Columns: []sql.Column{as(count(Public(d.Address)), "shown"), as(count(Rows(d).Table), "stored")}}
}
