package duckdb

import (
	"context"
	dbsql "database/sql"
	"errors"

	"bwc/compiler/sql"
	"bwc/runtime/engine"
)

// Plans order records by their position, so rows may be written in any order. Sharing common
// subexpressions would move a calculation out of the TRY that catches its failure. A join
// hands the keys of a small load to the scan of its target, which then skips the row groups without any.
const planSettings = `SET preserve_insertion_order = false; SET disabled_optimizers = 'common_subexpressions';
	SET GLOBAL dynamic_or_filter_threshold = 2048`

// ResumePlans restores the settings of an open transaction, which reading a file has changed for all connections.
func ResumePlans(ctx context.Context, db *dbsql.DB) error {
	_, err := db.ExecContext(ctx, planSettings)
	return err
}

type tx struct{ conn *dbsql.Conn }

// Begin starts a transaction.
func (e *Engine) Begin(ctx context.Context) (engine.Tx, error) {
	conn, err := e.db.Conn(ctx)
	if err != nil {
		return nil, plain(err)
	}
	if _, err := conn.ExecContext(ctx, planSettings+"; BEGIN"); err != nil {
		return nil, errors.Join(plain(err), conn.Close())
	}
	return tx{conn}, nil
}

// KeepsCheaply is true: a small temporary table costs less than a second evaluation.
func (*Engine) KeepsCheaply() bool { return true }

// Tidy has nothing to do, since DuckDB reuses freed blocks by itself.
func (*Engine) Tidy(context.Context, bool) error { return nil }

func (t tx) Query(ctx context.Context, q sql.Query, b sql.Bindings) ([]engine.Row, error) {
	return collect(ctx, t.conn, sql.DuckDB.Print(q, b))
}

func (t tx) Exec(ctx context.Context, s sql.Statement, b sql.Bindings) (count int64, err error) {
	err = t.conn.QueryRowContext(ctx, sql.DuckDB.Print(s, b)).Scan(&count)
	if errors.Is(err, dbsql.ErrNoRows) {
		return 0, nil
	}
	return count, plain(err)
}

// Commit cannot be cancelled: an interrupted commit would leave its outcome unknown.
func (t tx) Commit(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	_, err := t.conn.ExecContext(context.WithoutCancel(ctx), "COMMIT")
	return plain(err)
}

// Rollback closes the connection, which ends a transaction that is still open.
func (t tx) Rollback() { _ = t.conn.Close() }
