package runtime

import (
	"context"
	"errors"

	"bwc/compiler/model"
	"bwc/compiler/plan"
	"bwc/compiler/sql"
	"bwc/runtime/engine"
	"bwc/runtime/ledger"
	"bwc/runtime/staging"
)

// stage brings a DataSource's new deliveries into the PSA, each as a request.
func (r *run) stage(ctx context.Context, source *model.Dataset) error {
	attempt := r.newRequest(source.Address, ledger.Stage)
	r.stager.Progress = func(file string) {
		r.working(Progress{Object: source.Address, Doing: "Read " + file + ".", StartedAt: attempt.StartedAt})
	}
	err := r.stager.Stage(ctx, source, r.Ledger, r.options.Reload, func(deliveries []staging.Staged) error {
		requests, err := r.recordDeliveries(ctx, source, deliveries)
		for _, request := range requests {
			r.report(Outcome{Request: request})
		}
		return err
	})
	if err == nil {
		return nil
	}
	if bad, ok := errors.AsType[*staging.FileError](err); ok {
		attempt.Delivery = &ledger.Delivery{File: bad.File}
	}
	return r.record(r.fail(ctx, attempt, nil, err))
}

func (w *Warehouse) newStager() *staging.Stager {
	return &staging.Stager{
		Project: w.config.Project, PSA: w.dir.psa(), Scratch: w.dir.scratch(), Cache: w.dir.path("stamps.json"),
		DB: w.engine.Local(), Log: w.config.Log, Volatile: w.volatile,
	}
}

func (w *Warehouse) recordDeliveries(ctx context.Context, source *model.Dataset, deliveries []staging.Staged) ([]*ledger.Request, error) {
	var requests []*ledger.Request
	err := w.commit(ctx, func(tx engine.Tx, amendments *ledger.Change) error {
		var reports sql.Values
		for _, d := range deliveries {
			r := w.newRequest(source.Address, ledger.Stage)
			amendments.Add(r)
			r.Target, r.Delivery, r.Read, r.Posted = source.Address, &d.Delivery, d.Records, d.Records
			r.StartedAt, r.FinishedAt = d.StartedAt.UTC(), d.FinishedAt.UTC()
			if r.Delivery.Place == 0 {
				r.Delivery.Place = r.ID
			}
			step := StepReport{Name: "read", Rows: &d.Records, Seconds: d.FinishedAt.Sub(d.StartedAt).Seconds(), SQL: d.SQL}
			report, err := reportRow(r.ID, Report{Steps: []StepReport{step}})
			if err != nil {
				return err
			}
			requests, reports = append(requests, r), append(reports, report)
		}
		return execAll(ctx, tx, insertRows(plan.Reports, reports...))
	})
	if err != nil {
		return nil, err
	}
	return requests, nil
}
