package trino

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"bwc/compiler/sql"
	"bwc/runtime/engine"
)

// Tidy removes what dead attempts have left, and folds the logs that have grown long. After a
// compress or a prune, it is thorough: it looks at every log, folds all that have several batches,
// and publishes the views again, in case a dead process has put an old one in place.
func (e *Engine) Tidy(ctx context.Context, thorough bool) error {
	if idle := !e.committed && !thorough; idle || e.broken != nil {
		return nil //nolint:nilerr // a process that can commit no more leaves this to the next
	}
	folded, err := e.fold(ctx, thorough)
	if errors.Is(err, engine.ErrOvertaken) {
		return nil // the process that is at work now will tidy up
	}
	if err != nil {
		return err
	}
	return e.sweep(ctx, thorough || folded)
}

// crowded reports whether a log has so many batches that reading them costs more than rewriting it now and then.
func (l *log) crowded() bool {
	const fewest, most, entriesPerBatch = 32, 256, 100_000
	return int64(len(l.Batches)) >= min(fewest+l.Entries/entriesPerBatch, most)
}

// fold rewrites logs as one batch each. It is an attempt like any other, so it is as safe.
func (e *Engine) fold(ctx context.Context, thorough bool) (bool, error) {
	t := e.begin()
	defer t.Rollback()
	needed := thorough
	if thorough {
		for name := range t.state.Views {
			t.changed(unqualified(name))
		}
	}
	for _, table := range slices.Sorted(maps.Keys(t.state.Tables)) {
		if thorough {
			t.changed(stored(table))
		}
		if _, l := t.state.logOf(stored(table)); l.crowded() || thorough && len(l.Batches) > 1 {
			if err := t.fold(ctx, stored(table)); err != nil {
				return false, err
			}
			needed = true
		}
	}
	if !needed {
		return false, nil
	}
	return true, t.Commit(ctx)
}

func (t *tx) fold(ctx context.Context, table sql.Table) error {
	var described result
	if err := t.stream(ctx, t.print(sql.Select{From: table, Where: sql.False}, sql.Bindings{}), &described); err != nil {
		return err
	}
	rows, names := sql.Select{From: table}, []string(nil)
	for _, c := range described.columns {
		if !slices.Contains([]string{sql.LogRow, sql.LogClosed, sql.LogChange, sql.LogBatch}, c.Name) {
			rows.Columns, names = append(rows.Columns, sql.Column{Expr: sql.Name(c.Name)}), append(names, c.Name)
		}
	}
	_, l := t.state.logOf(table)
	old := l.Batches
	count, err := t.insert(ctx, sql.Insert{Into: table, Columns: names, Query: rows}, sql.Bindings{})
	folds := append(t.recent(l.Folds), fold{old[0], old[len(old)-1], time.Now().UTC()})
	*l = log{Batches: l.Batches[len(old):], Folds: folds, Entries: count}
	return err
}

func (e *Engine) recent(folds []fold) []fold {
	return slices.DeleteFunc(slices.Clone(folds), func(f fold) bool { return time.Since(f.At) > e.options.Grace })
}

// sweep drops the tables and files of dead attempts and, if there are any or it is told to, their batches.
func (e *Engine) sweep(ctx context.Context, batches bool) error {
	h := e.head.Load()
	tables, err := e.collect(ctx, "SHOW TABLES FROM "+sql.Trino.Identifier(e.options.SchemaPrefix+sql.LogSchema))
	if err != nil {
		return err
	}
	var dead []string
	for _, table := range tables {
		if name := table[0].Text; h.settled(name) && h.Logs[name] == nil {
			dead = append(dead, name)
		}
	}
	if batches || len(dead) > 0 {
		err = errors.Join(inParallel(ctx, slices.Collect(maps.Keys(h.Logs)), func(ctx context.Context, name string) error {
			return e.sweepLog(ctx, h, name)
		}), e.maintain(ctx, headTable, "optimize"))
	}
	return errors.Join(err, inParallel(ctx, dead, e.dropTable), e.sweepStaging(ctx, h))
}

func (e *Engine) sweepLog(ctx context.Context, h *head, name string) error {
	l := h.Logs[name]
	batch := sql.Name(sql.LogBatch)
	unneeded := sql.And(sql.Op(sql.OpLt, batch, sql.Text(h.next().firstAttempt())), sql.Not(among(l.Batches)))
	if folds := e.recent(l.Folds); len(folds) > 0 {
		unneeded = sql.And(unneeded, sql.Not(sql.Fn("between", batch, sql.Text(folds[0].First), sql.Text(folds[len(folds)-1].Last))))
	}
	if err := e.deleteBatches(ctx, name, unneeded); err != nil || len(l.Folds) == 0 {
		return err
	}
	return e.maintain(ctx, name)
}

// maintain runs some of Iceberg's procedures, and then those that delete files. Orphans keep the
// catalog's own time, by default a week, since they may belong to a statement that is still running.
func (e *Engine) maintain(ctx context.Context, table string, procedures ...string) error {
	expire := "expire_snapshots(retention_threshold => " + sql.Trino.Literal(e.options.retention()) + ")"
	for _, procedure := range append(procedures, expire, "remove_orphan_files") {
		if _, err := e.exec(ctx, "ALTER TABLE "+e.name(sql.LogSchema, table)+" EXECUTE "+procedure); err != nil {
			return err
		}
	}
	return nil
}

// deleteBatches removes whole partitions, which changes only Iceberg's lists of files.
func (e *Engine) deleteBatches(ctx context.Context, log string, where sql.Expr) error {
	_, err := e.exec(ctx, "DELETE FROM "+e.name(sql.LogSchema, log)+" WHERE "+sql.Trino.PrintExpr(where))
	return err
}

func (e *Engine) dropTable(ctx context.Context, name string) error {
	_, err := e.exec(ctx, "DROP TABLE IF EXISTS "+e.name(sql.LogSchema, name))
	return err
}

// cleanUp removes things even after an interrupt, but not for long: a later sweep gets what is left.
func (e *Engine) cleanUp(names []string, remove func(context.Context, string) error) {
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)
	defer cancel()
	if err := inParallel(ctx, names, remove); err != nil {
		e.options.Log.Debug().Err(err).Msg("left for a later sweep")
	}
}

func inParallel(ctx context.Context, names []string, do func(context.Context, string) error) error {
	var group errgroup.Group
	group.SetLimit(4)
	for _, name := range names {
		group.Go(func() error { return do(ctx, name) })
	}
	return group.Wait()
}
