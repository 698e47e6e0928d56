package runtime

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"bwc/compiler/model"
	"bwc/compiler/plan"
	"bwc/compiler/sql"
	"bwc/runtime/engine"
)

// adopt makes sure that the warehouse holds the model: it creates the new objects, and refuses any
// other difference.
func (w *Warehouse) adopt(ctx context.Context) error {
	var differences []string
	for _, address := range slices.Sorted(maps.Keys(w.held)) {
		if meant := w.meant[address]; meant == nil {
			differences = append(differences, fmt.Sprintf("%s is no longer in the model", address))
		} else if meant.JSON() != w.held[address].JSON() {
			differences = append(differences, fmt.Sprintf("%s has changed", address))
		}
	}
	if len(differences) > 0 {
		return fmt.Errorf("the model differs from the one that the warehouse was loaded with, so nothing was changed:\n  %s\n"+
			"Restore the model, or load it into a new warehouse with --warehouse DIR", strings.Join(differences, "\n  "))
	}
	if len(w.held) == len(w.meant) {
		return nil
	}

	err := w.transact(ctx, func(tx engine.Tx) error {
		var declarations sql.Values
		for _, address := range w.config.Model.Order {
			if w.meant[address] == nil || w.Holds(address) {
				continue
			}
			if err := w.createObject(ctx, tx, address); err != nil {
				return err
			}
			declarations = append(declarations, []sql.Expr{sql.Text(string(address)), sql.Text(w.meant[address].JSON())})
		}
		return execAll(ctx, tx, insertRows(plan.Declarations, declarations...))
	})
	if err == nil {
		w.held = w.meant
	}
	return err
}

func (w *Warehouse) createObject(ctx context.Context, tx engine.Tx, address model.Address) error {
	var object model.Object
	var tables []plan.Table
	var views []sql.CreateView
	if d := w.config.Model.DTPs[address]; d != nil {
		object, tables, views = d.Object, plan.DTPTables(d), []sql.CreateView{plan.ErrorsView(d)}
	} else {
		d := w.config.Model.Datasets[address]
		object, tables, views = d.Object, plan.DatasetTables(d), plan.DatasetViews(d)
	}
	var statements []sql.Statement
	for _, t := range tables {
		statements = append(statements, t.Create())
	}
	for _, v := range views {
		statements = append(statements, v)
	}
	if err := execAll(ctx, tx, statements...); err != nil {
		return fmt.Errorf("%s (%s) cannot be created: %w", address, object.Place, err)
	}
	return nil
}
