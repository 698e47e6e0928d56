package trino

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"bwc/compiler/plan"
	"bwc/compiler/sql"
	"bwc/runtime/engine"
)

// alter runs a statement that changes which tables and views there are. That is a change of the head
// too, so it takes effect with the commit.
func (t *tx) alter(ctx context.Context, s sql.Statement) error {
	switch s := s.(type) {
	case sql.CreateSchema:
		t.schemas = append(t.schemas, string(s))
	case sql.CreateTable:
		name := t.newName() + "_" + strings.TrimLeft(s.Table.Name, "_")
		t.created, t.state.Tables[s.Table.Name], t.state.Logs[name] = append(t.created, name), name, &log{}
		t.changed(s.Table)
		s.Table.Name = name
		_, err := t.exec(ctx, t.spell(s))
		return err
	case sql.CreateView:
		return t.createView(ctx, s)
	case sql.Rename:
		t.state.Tables[s.To] = t.state.Tables[s.Table.Name]
		t.changed(stored(s.To))
		t.drop(sql.Drop{Table: s.Table})
	case sql.Drop:
		t.drop(s)
	default:
		return fmt.Errorf("a cluster cannot run %T", s)
	}
	return nil
}

// drop leaves a table's log to the sweep, since the published views still read it.
func (t *tx) drop(s sql.Drop) {
	switch {
	case s.Table.Schema == "":
		delete(t.defined, s.Table)
		return
	case s.View:
		delete(t.state.Views, qualified(s.Table))
	default:
		delete(t.state.Tables, s.Table.Name)
	}
	t.changed(s.Table)
}

func (t *tx) changed(table sql.Table) {
	if !slices.Contains(t.state.Unpublished, qualified(table)) {
		t.state.Unpublished = append(t.state.Unpublished, qualified(table))
	}
}

// createView has the cluster check SQL that a user wrote.
func (t *tx) createView(ctx context.Context, v sql.CreateView) error {
	t.changed(v.View)
	q, _ := v.Query.(sql.Select)
	written, byUser := q.From.(sql.Raw)
	if !byUser {
		t.state.Views[qualified(v.View)] = newView(v.Query)
		return nil
	}
	written.Parts = slices.Clone(written.Parts)
	for i, arg := range written.Args {
		if table, ok := arg.(sql.Table); ok {
			written.Parts[i+1] = implicitAlias(table, tokenize(written.Parts[i+1])[0]) + written.Parts[i+1]
		}
	}
	q.From = written
	t.state.Views[qualified(v.View)] = newView(q)
	_, err := t.Query(ctx, sql.Select{From: v.View, Where: sql.False}, sql.Bindings{})
	return err
}

// createSchemas makes the schemas of a new warehouse, unless that would mix it up with someone's tables.
func (t *tx) createSchemas(ctx context.Context) error {
	if len(t.schemas) == 0 {
		return nil
	}
	wanted := sql.In{X: sql.Name("table_schema")}
	for _, schema := range t.schemas {
		wanted.List = append(wanted.List, sql.Text(t.options.SchemaPrefix+schema))
	}
	taken, err := t.collect(ctx, "SELECT table_schema, table_name FROM information_schema.tables WHERE "+sql.Trino.PrintExpr(wanted)+" LIMIT 1")
	if err != nil {
		return err
	}
	if len(taken) > 0 {
		if now, err := t.readHead(ctx); err == nil && now.Number >= t.state.Number {
			return engine.ErrOvertaken
		}
		return fmt.Errorf("the catalog %s has the table %s.%s, in a schema that bwc needs for itself: set schema_prefix",
			t.options.Catalog, taken[0][0].Text, taken[0][1].Text)
	}
	return inParallel(ctx, t.schemas, t.createSchema)
}

func (e *Engine) createSchema(ctx context.Context, name string) error {
	_, err := e.exec(ctx, sql.Trino.Print(sql.CreateSchema(e.options.SchemaPrefix+name), sql.Bindings{}))
	if refused(err, "ALREADY_EXISTS", "SCHEMA_ALREADY_EXISTS") { // another process was quicker
		return nil
	}
	return err
}

func stored(name string) sql.Table { return sql.Table{Schema: plan.StoreSchema, Name: name} }
