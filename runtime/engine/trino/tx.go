package trino

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"bwc/compiler/sql"
	"bwc/runtime/engine"
)

// tx is one attempt. Its state is the head that it would commit.
type tx struct {
	scope
	names int
	// scratch and created are its tables: those for kept rows, and new logs.
	scratch, created []string
	// written is the logs that may have batches of it.
	written map[string]bool
	schemas []string
	// offered is set once it may have committed.
	offered bool
}

// Begin starts an attempt from the head that this process knows, since its ledger is that head's.
func (e *Engine) Begin(context.Context) (engine.Tx, error) {
	if e.broken != nil {
		return nil, e.broken
	}
	return e.begin(), nil
}

func (e *Engine) begin() *tx {
	return &tx{scope: scope{e, e.head.Load().next(), map[sql.Table]definition{}}, written: map[string]bool{}}
}

// newName returns a name that sorts after all the attempt's others.
func (t *tx) newName() string {
	t.names++
	return fmt.Sprintf("%s_%05d", t.state.attempt(), t.names)
}

func (t *tx) Query(ctx context.Context, q sql.Query, b sql.Bindings) ([]engine.Row, error) {
	return t.collect(ctx, t.print(q, b))
}

func (t *tx) Exec(ctx context.Context, s sql.Statement, b sql.Bindings) (int64, error) {
	switch s := s.(type) {
	case sql.Define:
		return t.define(ctx, s, b)
	case sql.Insert:
		return t.insert(ctx, s, b)
	case sql.SetClosed:
		return t.append(ctx, s.Table, s, b)
	case sql.Delete:
		return t.append(ctx, s.From, s, b)
	}
	return 0, t.alter(ctx, s)
}

func (t *tx) define(ctx context.Context, d sql.Define, b sql.Bindings) (int64, error) {
	relation := sql.Table{Name: d.Name}
	if !d.Computes() {
		t.defined[relation] = definition{d.Query, b}
		return 0, nil
	}
	name := t.newName() + "_" + d.Name
	t.scratch = append(t.scratch, name)
	rows, err := t.exec(ctx, "CREATE TABLE "+t.name(sql.LogSchema, name)+" AS\n"+t.print(d.Query, b))
	t.defined[relation] = definition{query: sql.Select{From: inLogSchema(name), Where: sql.Bool(rows > 0)}}
	return rows, err
}

// longestValues keeps a statement well within the million characters that Trino takes by default.
const longestValues = 500_000

func (t *tx) insert(ctx context.Context, s sql.Insert, b sql.Bindings) (int64, error) {
	values, _ := s.Query.(sql.Values)
	if len(values) < 2 || len(sql.Trino.Print(values, b)) <= longestValues {
		return t.append(ctx, s.Into, s, b)
	}
	for half := range slices.Chunk(values, (len(values)+1)/2) {
		s.Query = half
		if _, err := t.insert(ctx, s, b); err != nil {
			return 0, err
		}
	}
	return int64(len(values)), nil
}

// append adds what a statement does to a table's log, as a new batch.
func (t *tx) append(ctx context.Context, table sql.Table, s sql.Statement, b sql.Bindings) (int64, error) {
	name, l := t.state.logOf(table)
	if l == nil {
		return 0, fmt.Errorf("the table %s does not exist", qualified(table))
	}
	_, inserts := s.(sql.Insert)
	if !inserts && len(l.Batches) == 0 {
		return 0, nil
	}
	batch := t.newName()
	values := map[sql.Param]sql.Expr{sql.Batch: sql.Text(batch)}
	maps.Copy(values, b.Values)
	entries, _ := sql.Appended(s)
	entries.Query = t.with(entries.Query, sql.Bindings{Values: values, Relations: b.Relations})
	entries.Into, t.written[name] = inLogSchema(name), true
	count, err := t.exec(ctx, t.spell(entries))
	if count > 0 {
		l.Batches, l.Entries, l.Changed = append(l.Batches, batch), l.Entries+count, l.Changed || !inserts
	}
	return count, err
}

// Commit cannot be cancelled: an interrupted commit would leave its outcome unknown.
func (t *tx) Commit(ctx context.Context) error {
	if err := errors.Join(ctx.Err(), t.createSchemas(ctx)); err != nil {
		return err
	}
	err := t.swap(context.WithoutCancel(ctx), t.state)
	t.offered = !errors.Is(err, engine.ErrOvertaken)
	if err == nil {
		t.publishViews(ctx)
	}
	return err
}

// Rollback only frees space, since nothing counts that the head does not list.
func (t *tx) Rollback() {
	if !t.offered {
		t.scratch = append(t.scratch, t.created...)
		own := sql.And(
			sql.Op(sql.OpGt, sql.Name(sql.LogBatch), sql.Text(t.state.attempt())),
			sql.Op(sql.OpLt, sql.Name(sql.LogBatch), sql.Text(t.newName())))
		t.cleanUp(slices.Collect(maps.Keys(t.written)), func(ctx context.Context, log string) error { return t.deleteBatches(ctx, log, own) })
	}
	t.cleanUp(t.scratch, t.dropTable)
	t.scratch, t.created, t.written = nil, nil, nil
}
