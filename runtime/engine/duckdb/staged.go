package duckdb

import (
	"context"
	"maps"

	"bwc/compiler/model"
	"bwc/compiler/sql"
	"bwc/compiler/types"
	"bwc/runtime/engine"
)

// Staged reads PSA files where they are.
func (*Engine) Staged(_ context.Context, fields model.Fields, files []engine.StagedFile) (sql.Query, error) {
	return ReadStaged(fields, files), nil
}

// ReadStaged returns the query for the records in PSA files: these fields, _raw and _position.
func ReadStaged(fields model.Fields, files []engine.StagedFile) sql.Query {
	if len(files) == 0 {
		columns := stagedColumns(fields, nil, sql.Null{Type: types.String}, sql.Null{Type: types.Integer})
		return sql.Select{Columns: columns, Where: sql.False}
	}
	// One read casts every file to the types of its first, so each schema gets a read of its own.
	var reads sql.Union
	for len(files) > 0 {
		n := 1
		for n < len(files) && maps.Equal(files[n].Fields, files[0].Fields) {
			n++
		}
		reads, files = append(reads, readAlike(fields, files[:n])), files[n:]
	}
	return reads
}

func readAlike(fields model.Fields, files []engine.StagedFile) sql.Query {
	var paths, firsts sql.List
	for _, f := range files {
		paths, firsts = append(paths, sql.File(f.Path)), append(firsts, sql.Int(f.First))
	}
	first := firsts[0]
	if len(files) > 1 {
		first = sql.Fn("list_extract", firsts, sql.Op(sql.OpAdd, sql.Fn("parquet_file"), sql.Int(1)))
	}
	return sql.Select{
		Columns: stagedColumns(fields, files[0].Fields, sql.Name("_raw"), sql.Op(sql.OpAdd, first, sql.Fn("parquet_row"))),
		From:    sql.Fn("read_parquet", paths, sql.Named{Name: "hive_partitioning", Value: sql.False}),
	}
}

func stagedColumns(fields model.Fields, stored map[string]types.Type, raw, position sql.Expr) []sql.Column {
	var columns []sql.Column
	for _, f := range fields {
		value := sql.Name(f.Name)
		if t, ok := stored[f.Name]; !ok {
			value = sql.Null{Type: f.Type}
		} else if t != f.Type {
			value = sql.As(value, f.Type)
		}
		columns = append(columns, sql.Column{Expr: value, As: f.Name})
	}
	return append(columns, sql.Column{Expr: raw, As: "_raw"}, sql.Column{Expr: position, As: "_position"})
}
