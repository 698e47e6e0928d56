// Package staging decides what is new in a DataSource, and writes it to the PSA: one Parquet file
// for each request. The readers themselves are in the package read.
package staging

import (
	"context"
	"crypto/rand"
	dbsql "database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"bwc/compiler/model"
	"bwc/compiler/types"
	"bwc/runtime/ledger"
	"bwc/runtime/location"
	"bwc/runtime/staging/read"
)

// Stager stages DataSources, one at a time.
type Stager struct {
	Project string // the folder from which relative paths start
	PSA     string // an existing folder for Parquet files
	Scratch string // a folder for temporary copies
	Cache   string // a file that saves hashing, and is safe to lose
	DB      *dbsql.DB
	Log     zerolog.Logger
	// Progress, unless nil, is told each file as its reading begins.
	Progress func(file string)
	// Volatile says that the PSA need not survive a crash.
	Volatile bool

	stamps *stamps
}

// Staged is a delivery whose Parquet file is safely in the PSA folder.
type Staged struct {
	Delivery              ledger.Delivery
	Records               int64
	StartedAt, FinishedAt time.Time
	SQL                   string
}

// FileError is why a file or a database could not be staged. The files before it have been committed.
type FileError struct {
	File string
	Err  error
}

func (e *FileError) Error() string { return e.File + ": " + e.Err.Error() }

func (e *FileError) Unwrap() error { return e.Err }

// Stage reads what is new in a DataSource, and hands it to commit in order, which records it in the ledger.
// It changes DuckDB's settings, but runs no statement while commit does.
// With reload, it also takes undone files that are unchanged, and copies of loaded files.
func (s *Stager) Stage(ctx context.Context, source *model.Dataset, l *ledger.Ledger, reload bool, commit func([]Staged) error) error {
	if unset := source.Source.Reader.UnsetEnv; len(unset) > 0 {
		return &FileError{source.Source.Reader.Place.String(), fmt.Errorf("set the environment variable %s", strings.Join(unset, " and "))}
	}
	r := &run{Stager: s, source: source, history: newHistory(source, l, reload), record: commit}
	if source.Source.Reader.Format == model.Database {
		return r.stageDatabase(ctx)
	}
	return r.stageFiles(ctx)
}

// run is one call of Stage.
type run struct {
	*Stager
	source  *model.Dataset
	history *history
	record  func([]Staged) error
}

func (r *run) begin(name string) {
	r.Log.Debug().Str("datasource", string(r.source.Address)).Str("file", name).Msg("reading")
	if r.Progress != nil {
		r.Progress(name)
	}
}

// NewFileName returns a name that no file in the PSA has.
func NewFileName(source *model.Dataset) string {
	return source.Address.Name() + "-" + strings.ToLower(rand.Text()[:16]) + ".parquet"
}

// write has a reader fill a new file in the PSA folder.
func (r *run) write(name string, reader func(read.Job) (read.Result, error)) (*Staged, error) {
	staged := &Staged{StartedAt: time.Now(), Delivery: ledger.Delivery{
		File:    name,
		Parquet: NewFileName(r.source),
		Fields:  make(map[string]types.Type, len(r.source.Fields)),
	}}
	for _, f := range r.source.Fields {
		staged.Delivery.Fields[f.Name] = f.Type
	}
	result, err := reader(read.Job{DB: r.DB, Scratch: r.Scratch, Reader: r.source.Source.Reader, Fields: r.source.Fields, Out: r.pathOf(staged.Delivery)})
	if err == nil && result.Records == 0 && r.source.Source.Snapshot && !r.source.Source.AllowEmpty {
		err = errors.New("the snapshot has no records, and would delete all that the last one posted; if that is meant, set allow_empty = true")
	}
	if err == nil {
		err = r.sync(r.pathOf(staged.Delivery))
	}
	if err != nil {
		r.discard(staged)
		return nil, err
	}
	staged.Records, staged.SQL, staged.Delivery.Settled, staged.FinishedAt = result.Records, result.SQL, result.Settled, time.Now()
	return staged, nil
}

func (r *run) sync(path string) error {
	if r.Volatile {
		return nil
	}
	return location.Sync(path)
}

func (r *run) pathOf(d ledger.Delivery) string { return filepath.Join(r.PSA, d.Parquet) }

func (r *run) discard(staged *Staged) {
	if staged != nil {
		os.Remove(r.pathOf(staged.Delivery))
	}
}

func (r *run) commit(batch []Staged) error {
	if len(batch) == 0 {
		return nil
	}
	if err := r.sync(r.PSA); err != nil {
		return err
	}
	return r.record(batch)
}
