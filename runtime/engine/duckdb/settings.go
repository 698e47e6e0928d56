package duckdb

import (
	"context"
	dbsql "database/sql"
)

// These settings hold for all connections, so each kind of work sets its own before it starts.
const (
	// Plans order records by their position, so rows may be written in any order. Sharing common
	// subexpressions would move a calculation out of the TRY that catches its failure.
	planSettings = "SET preserve_insertion_order = false; SET disabled_optimizers = 'common_subexpressions'"
	// With type_pushdown, a TRY_CAST moves into the CSV reader and turns strict.
	fileSettings = keepOrder + "; SET disabled_optimizers = 'type_pushdown'"
	keepOrder    = "SET preserve_insertion_order = true"
)

// ForFiles sets a database up for reading and writing files, whose rows keep their order.
func ForFiles(ctx context.Context, db *dbsql.DB) error {
	_, err := db.ExecContext(ctx, fileSettings)
	return err
}

// ForPlans undoes ForFiles, for a transaction that was open meanwhile.
func ForPlans(ctx context.Context, db *dbsql.DB) error {
	_, err := db.ExecContext(ctx, planSettings)
	return err
}
