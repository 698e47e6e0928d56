package duckdb

import (
	"context"
	dbsql "database/sql"
	"errors"

	"bwc/compiler/sql"
	"bwc/runtime/engine"
)

type tx struct {
	engine *Engine
	conn   *dbsql.Conn
	// unread is the definitions that cost nothing so far, since no statement has named them.
	unread map[sql.Table]definition
	// inserted and deleted count stored rows.
	inserted, deleted int64
}

type definition struct {
	sql.Define
	bindings sql.Bindings
}

// Begin starts a transaction.
func (e *Engine) Begin(ctx context.Context) (engine.Tx, error) {
	conn, err := e.db.Conn(ctx)
	if err != nil {
		return nil, plain(err)
	}
	if _, err := conn.ExecContext(ctx, planSettings+"; BEGIN"); err != nil {
		return nil, errors.Join(plain(err), conn.Close())
	}
	return &tx{engine: e, conn: conn, unread: map[sql.Table]definition{}}, nil
}

// KeepsCheaply is true: a small temporary table costs less than a second evaluation.
func (*Engine) KeepsCheaply() bool { return true }

// Tidy has nothing to do, since DuckDB reuses freed blocks by itself.
func (*Engine) Tidy(context.Context, bool) error { return nil }

func (t *tx) Query(ctx context.Context, q sql.Query, b sql.Bindings) ([]engine.Row, error) {
	text, err := t.prepare(ctx, q, b)
	if err != nil {
		return nil, err
	}
	return collect(ctx, t.conn, text)
}

func (t *tx) Exec(ctx context.Context, s sql.Statement, b sql.Bindings) (int64, error) {
	switch s := s.(type) {
	case sql.Define:
		name := sql.Table{Name: s.Name}
		if delete(t.unread, name); !s.Computes() {
			t.unread[name] = definition{s, b}
			return 0, nil
		}
	case sql.Drop:
		if _, ok := t.unread[s.Table]; ok {
			delete(t.unread, s.Table)
			return 0, nil
		}
	}
	count, err := t.run(ctx, s, b)
	switch s.(type) {
	case sql.Insert:
		t.inserted += count
	case sql.Delete:
		t.deleted += count
	}
	return count, err
}

func (t *tx) run(ctx context.Context, s sql.Statement, b sql.Bindings) (count int64, err error) {
	text, err := t.prepare(ctx, s, b)
	if err != nil {
		return 0, err
	}
	if err = t.conn.QueryRowContext(ctx, text).Scan(&count); errors.Is(err, dbsql.ErrNoRows) {
		return 0, nil
	}
	return count, plain(err)
}

// prepare returns a statement's text, once all that it names exists.
func (t *tx) prepare(ctx context.Context, s sql.Statement, b sql.Bindings) (text string, err error) {
	text = sql.DuckDB.Locating(func(name sql.Table) sql.Table {
		if d, ok := t.unread[name]; ok && err == nil {
			delete(t.unread, name)
			_, err = t.run(ctx, d.Define, d.bindings)
		}
		return name
	}).Print(s, b)
	return text, err
}

// Commit cannot be cancelled: an interrupted commit would leave its outcome unknown.
func (t *tx) Commit(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	if t.inserted >= bulk && t.deleted < bulk {
		defer t.engine.postponeMerging(ctx)()
	}
	_, err := t.conn.ExecContext(ctx, "COMMIT")
	return plain(err)
}

// Rollback closes the connection, which ends a transaction that is still open.
func (t *tx) Rollback() { _ = t.conn.Close() }
