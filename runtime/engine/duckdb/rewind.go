package duckdb

import (
	"context"
	"fmt"
	"maps"
	"strings"

	"bwc/compiler/sql"
	"bwc/runtime/engine"
)

// Rewindable is an Engine whose rows can be put back as they were. It copies whole tables, so it
// suits small ones. It must be used by one goroutine at a time.
type Rewindable struct {
	*Engine
	writes int
	now    Mark
	copied map[int]bool // by write
}

// Mark is the state of the rows: for each table that has been written, the number of its last write.
type Mark map[sql.Table]int

// NewRewindable watches the writes to an engine whose tables are all empty.
func NewRewindable(e *Engine) *Rewindable {
	return &Rewindable{Engine: e, now: Mark{}, copied: map[int]bool{}}
}

// Begin starts a transaction.
func (r *Rewindable) Begin(ctx context.Context) (engine.Tx, error) {
	tx, err := r.Engine.Begin(ctx)
	return watchedTx{tx, r}, err
}

type watchedTx struct {
	engine.Tx
	watcher *Rewindable
}

func (t watchedTx) Exec(ctx context.Context, s sql.Statement, b sql.Bindings) (int64, error) {
	rows, err := t.Tx.Exec(ctx, s, b)
	if rows > 0 {
		switch s := s.(type) {
		case sql.Insert:
			t.watcher.wrote(s.Into)
		case sql.SetClosed:
			t.watcher.wrote(s.Table)
		case sql.Delete:
			t.watcher.wrote(s.From)
		}
	}
	return rows, err
}

func (r *Rewindable) wrote(t sql.Table) {
	r.writes++
	r.now[t] = r.writes
}

func copyName(write int) string { return fmt.Sprint("memory.main.after_write_", write) }

func tableName(t sql.Table) string {
	return sql.DuckDB.Identifier(t.Schema) + "." + sql.DuckDB.Identifier(t.Name)
}

// Mark saves the rows as they are now.
func (r *Rewindable) Mark(ctx context.Context) (Mark, error) {
	var statements []string
	for t, write := range r.now {
		if !r.copied[write] {
			statements, r.copied[write] = append(statements, "CREATE TABLE "+copyName(write)+" AS FROM "+tableName(t)), true
		}
	}
	return maps.Clone(r.now), r.exec(ctx, statements)
}

// Rewind puts back the rows of a Mark.
func (r *Rewindable) Rewind(ctx context.Context, to Mark) error {
	var statements []string
	for t, write := range r.now {
		if write != to[t] {
			statements = append(statements, "DELETE FROM "+tableName(t))
		}
	}
	for t, write := range to {
		if write != r.now[t] {
			statements = append(statements, "INSERT INTO "+tableName(t)+" FROM "+copyName(write))
		}
	}
	r.now = maps.Clone(to)
	return r.exec(ctx, statements)
}

func (r *Rewindable) exec(ctx context.Context, statements []string) error {
	if len(statements) == 0 {
		return nil
	}
	_, err := r.db.ExecContext(ctx, "BEGIN;\n"+strings.Join(statements, ";\n")+";\nCOMMIT")
	return plain(err)
}
