package duckdb

import (
	"context"
	dbsql "database/sql"
	"errors"
	"slices"
	"strings"

	"bwc/compiler/sql"
	"bwc/compiler/types"
	"bwc/runtime/engine"
)

type session interface {
	QueryContext(ctx context.Context, query string, args ...any) (*dbsql.Rows, error)
}

// stream has DuckDB spell every value, so that no number passes through a float in Go.
func stream(ctx context.Context, s session, query string, visit func(engine.Row) error) error {
	rows, err := s.QueryContext(ctx, "SELECT CAST(COLUMNS(*) AS VARCHAR) FROM ("+query+")")
	if err != nil {
		return plain(err)
	}
	return plain(engine.Scan(rows, visit))
}

func collect(ctx context.Context, s session, query string) (rows []engine.Row, err error) {
	err = stream(ctx, s, query, func(row engine.Row) error {
		rows = append(rows, slices.Clone(row))
		return nil
	})
	return rows, err
}

// Query reads committed rows.
func (e *Engine) Query(ctx context.Context, q sql.Query, b sql.Bindings) ([]engine.Row, error) {
	return collect(ctx, e.db, sql.DuckDB.Print(q, b))
}

// Fetch returns q, since the data is local already.
func (*Engine) Fetch(_ context.Context, q sql.Query, b sql.Bindings, _ []sql.TypedName) (sql.Query, error) {
	return sql.Raw{Parts: []string{sql.DuckDB.Print(q, b)}}, nil
}

// HasTable reports whether a stored table exists.
func (e *Engine) HasTable(ctx context.Context, t sql.Table) (bool, error) {
	rows, err := e.Query(ctx, sql.Select{
		Columns: []sql.Column{{Expr: sql.Int(1)}}, From: sql.Fn("duckdb_tables"),
		Where: sql.And(sql.Eq(sql.Name("schema_name"), sql.Text(t.Schema)), sql.Eq(sql.Name("table_name"), sql.Text(t.Name))),
	}, sql.Bindings{})
	return len(rows) > 0, err
}

// Ask runs a user's SELECT.
func (e *Engine) Ask(ctx context.Context, text string, views []sql.CreateView, sink engine.Sink) error {
	conn, err := e.db.Conn(ctx)
	if err != nil {
		return plain(err)
	}
	defer conn.Close()
	if _, err := conn.ExecContext(ctx, unstoredViews(views)); err != nil {
		return plain(err)
	}

	// The function query() takes one SELECT and nothing else.
	query := sql.DuckDB.Print(sql.Select{From: sql.Fn("query", sql.Text(text))}, sql.Bindings{})
	described, err := collect(ctx, conn, "DESCRIBE "+query)
	if err != nil {
		if strings.Contains(err.Error(), "single SELECT") {
			return errors.New("a query only reads: give one SELECT statement")
		}
		return err
	}
	columns := make([]engine.Column, len(described))
	for i, c := range described {
		columns[i] = engine.Column{Name: c[0].Text, Kind: kindOf(c[1].Text)}
	}
	if err := sink.Header(columns); err != nil {
		return err
	}
	return stream(ctx, conn, query, sink.Row)
}

// unstoredViews creates views in memory, under schemas that are found without a catalog's name.
func unstoredViews(views []sql.CreateView) string {
	statements := []string{keepOrder}
	if len(views) == 0 {
		return statements[0]
	}
	schema := views[0].View.Schema
	searchPath := "SET search_path = " + sql.DuckDB.Literal("memory.main,memory."+schema+",warehouse.store")
	statements = append(statements, "USE memory", sql.DuckDB.Print(sql.CreateSchema(schema), sql.Bindings{}), searchPath)
	for _, v := range views {
		statements = append(statements, sql.DuckDB.Print(v, sql.Bindings{}))
	}
	return strings.Join(append(statements, "SET search_path = "+sql.DuckDB.Literal("warehouse.main,warehouse.store,memory."+schema)), ";\n")
}

func kindOf(duckdbType string) types.Kind {
	name, _, _ := strings.Cut(duckdbType, "(")
	switch {
	case strings.HasSuffix(duckdbType, "]"):
		return types.StringKind
	case name == "DECIMAL":
		return types.DecimalKind
	case name == "DOUBLE" || name == "FLOAT":
		return types.FloatKind
	case name == "BOOLEAN" || name == "DATE" || name == "TIMESTAMP":
		return types.Kind(strings.ToLower(name))
	case strings.HasSuffix(name, "INT") || strings.HasSuffix(name, "INTEGER"):
		return types.IntegerKind
	}
	return types.StringKind
}
