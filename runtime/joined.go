package runtime

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"bwc/compiler/model"
	"bwc/compiler/plan"
	"bwc/compiler/sql"
	"bwc/runtime/engine"
)

// atomically calls work with a draft of the warehouse, all of whose requests share one transaction.
// The first that fails is an error, and leaves nothing of the others.
func (w *Warehouse) atomically(ctx context.Context, work func(draft *Warehouse) error) error {
	reader, draft := *w.Reader, *w
	reader.Ledger, reader.config.Finished = w.Ledger.Clone(), nil
	err := w.transact(ctx, func(tx engine.Tx) error {
		reader.Querier = tx
		draft.Reader, draft.session = &reader, &session{engine: joined{w.engine, tx}}
		return work(&draft)
	})
	if err != nil {
		return err
	}
	for _, r := range reader.Ledger.All() {
		w.Ledger.Put(r)
	}
	w.Ledger.Reindex()
	w.held, w.lastEdits = reader.held, reader.lastEdits
	return nil
}

// joined is an engine whose transactions are all parts of one.
type joined struct {
	engine.Engine
	tx engine.Tx
}

func (j joined) Begin(context.Context) (engine.Tx, error) { return part{j.tx, map[string]bool{}}, nil }

type part struct {
	engine.Tx
	// defined has the names that it has given to queries, and whether their rows are kept.
	defined map[string]bool
}

func (p part) Exec(ctx context.Context, s sql.Statement, b sql.Bindings) (int64, error) {
	if define, ok := s.(sql.Define); ok {
		p.defined[define.Name] = define.Keep
	}
	return p.Tx.Exec(ctx, s, b)
}

// Commit only frees its names for the next part.
func (p part) Commit(ctx context.Context) error {
	var drops []sql.Drop
	for _, name := range slices.Sorted(maps.Keys(p.defined)) {
		drops = append(drops, sql.Drop{Table: sql.Table{Name: name}, View: !p.defined[name]})
	}
	return execAll(ctx, p.Tx, drops...)
}

// Rollback is left to the whole.
func (part) Rollback() {}

func (w *Warehouse) isDraft() bool {
	_, is := w.engine.(joined)
	return is
}

// draftFailure says why a request of a draft failed, since no ledger will.
func draftFailure(object model.Address, x *execution, cause error) error {
	if x == nil || len(x.report.Errors) == 0 {
		return fmt.Errorf("%s failed: %w", object, cause)
	}
	const shown = 5
	var sample strings.Builder
	for _, e := range x.report.Errors[:min(shown, len(x.report.Errors))] {
		fmt.Fprintf(&sample, "  %s: %s\n", e.Where, e.Message)
	}
	errs := x.counts[plan.Errors]
	return fmt.Errorf("%s would have errors in %s of %s records, which is over its limit:\n%sMend the cause or, to stack them, add --max-errors %d",
		object, humanize.Comma(errs), humanize.Comma(x.counts[plan.Read]), &sample, errs)
}
