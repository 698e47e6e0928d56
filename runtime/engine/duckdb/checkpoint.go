package duckdb

import (
	"context"
	"fmt"
	"os"

	"bwc/compiler/plan"
	"bwc/compiler/sql"
)

// A write-ahead log is as durable as the database. A checkpoint rewrites a column of each table that
// has changed, so a short log is left to a later process where the database is large.
const (
	shortLog      = 512 << 10
	largeDatabase = 32 << 20
)

func (e *Engine) postponeCheckpoint() (err error) {
	if size(e.file) > largeDatabase && size(e.file+".wal") < shortLog {
		_, err = e.db.Exec("PRAGMA disable_checkpoint_on_shutdown")
	}
	return err
}

// Each checkpoint leaves a partly filled row group in the tables that have grown, and merges it with
// earlier ones. For a commit of many rows, that means writing them twice; so they are merged several at a time.
const (
	bulk         = 10_000
	mostUnmerged = 8
)

// postponeMerging holds until the function that it returns is called. It saves only time, so it ignores errors.
func (e *Engine) postponeMerging(ctx context.Context) (resume func()) {
	// Every commit adds to the ledger, so its spare row groups count the checkpoints that did not merge.
	var unmerged int
	ledger := sql.DuckDB.Literal(sql.DuckDB.PrintExpr(plan.Requests.Table))
	query := fmt.Sprintf("SELECT coalesce(max(row_group_id) - sum(count) // %d, 0) FROM pragma_storage_info(%s) WHERE column_path = '[0]'", rowGroupSize, ledger)
	if err := e.db.QueryRowContext(ctx, query).Scan(&unmerged); err != nil || unmerged >= mostUnmerged {
		return func() {}
	}
	_, _ = e.db.ExecContext(ctx, "SET max_vacuum_tasks = 0")
	return func() { _, _ = e.db.ExecContext(ctx, "RESET max_vacuum_tasks") }
}

func size(file string) int64 {
	info, err := os.Stat(file)
	if err != nil {
		return 0
	}
	return info.Size()
}
