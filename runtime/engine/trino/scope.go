package trino

import (
	"strings"

	"bwc/compiler/sql"
)

// scope says what the names in a statement mean. Whatever is no table of the cluster's goes into its WITH clause.
type scope struct {
	*Engine
	state   *head
	defined map[sql.Table]definition
}

type definition struct {
	query    sql.Query
	bindings sql.Bindings
}

// meaning returns what a name stands for, which is no query for a table of the cluster's.
func (s scope) meaning(t sql.Table) definition {
	if name, l := s.state.logOf(t); l != nil {
		return definition{query: replay(name, among(l.Batches), l.Changed)}
	}
	if v, ok := s.state.Views[qualified(t)]; ok {
		return definition{query: v.query()}
	}
	return s.defined[t]
}

// with returns a query that stands on its own.
func (s scope) with(q sql.Query, b sql.Bindings) sql.Query {
	var clauses []string
	var dialect *sql.Dialect
	seen := map[sql.Table]bool{}
	dialect = sql.Trino.Locating(func(t sql.Table) sql.Table {
		d := s.meaning(t)
		if d.query == nil {
			return s.prefixed(t)
		}
		name := strings.TrimPrefix(qualified(t), ".")
		if !seen[t] {
			seen[t] = true
			text := dialect.Print(d.query, d.bindings) // which adds the clauses that this one needs
			clauses = append(clauses, dialect.Identifier(name)+" AS (\n"+text+"\n)")
		}
		return sql.Table{Name: name}
	})
	text := dialect.Print(q, b)
	if len(clauses) > 0 {
		text = "WITH " + strings.Join(clauses, ",\n") + "\n" + text
	}
	return sql.Raw{Parts: []string{text}}
}

func (s scope) print(q sql.Query, b sql.Bindings) string {
	return sql.Trino.Print(s.with(q, b), sql.Bindings{})
}

func qualified(t sql.Table) string { return t.Schema + "." + t.Name }

func inLogSchema(name string) sql.Table { return sql.Table{Schema: sql.LogSchema, Name: name} }

// among names batches, which lets Iceberg skip all other files.
func among(batches []string) sql.Expr {
	if len(batches) == 0 {
		return sql.False
	}
	listed := sql.In{X: sql.Name(sql.LogBatch)}
	for _, batch := range batches {
		listed.List = append(listed.List, sql.Text(batch))
	}
	return listed
}

// replay gives the rows that the entries of a log insert, as later entries have closed them, unless they are deleted.
func replay(name string, counts sql.Expr, changed bool) sql.Query {
	const inserted, newest = "inserted", "newest"
	change, closed := sql.Name(sql.LogChange), sql.Name(sql.LogClosed)
	if !changed {
		return sql.Select{Columns: []sql.Column{{Expr: sql.Star{}}, {Expr: closed, As: sql.Closed}}, From: inLogSchema(name), Where: counts}
	}
	newestOf := func(column string) sql.Column {
		return sql.Column{Expr: sql.Fn("latest", sql.Name(column), sql.Name(sql.LogBatch)), As: column}
	}
	changes := sql.Select{
		Columns: []sql.Column{{Expr: sql.Name(sql.LogRow)}, newestOf(sql.LogChange), newestOf(sql.LogClosed)},
		From:    inLogSchema(name), Where: sql.And(counts, sql.NotNull(change)), GroupBy: []sql.Expr{sql.Name(sql.LogRow)},
	}
	change = sql.Of(newest, sql.LogChange)
	return sql.Select{
		Columns: []sql.Column{
			{Expr: sql.Star{Table: inserted}},
			{Expr: sql.If(sql.IsNull(change), sql.Of(inserted, sql.LogClosed), sql.Of(newest, sql.LogClosed)), As: sql.Closed},
		},
		From: sql.Select{From: inLogSchema(name), Where: sql.And(counts, sql.IsNull(sql.Name(sql.LogChange)))}, As: inserted,
		Joins: []sql.Join{{Kind: sql.Left, Source: changes, As: newest, On: sql.Eq(sql.Of(newest, sql.LogRow), sql.Of(inserted, sql.LogRow))}},
		Where: sql.Op(sql.OpDistinct, change, sql.Text(sql.LogDeletes)),
	}
}
