// Package infer writes a first model for files, from all of their values.
package infer

import (
	"context"
	dbsql "database/sql"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"bwc/compiler/model"
	"bwc/compiler/types"
	"bwc/runtime/engine/duckdb"
	"bwc/runtime/staging/read"
)

// Model returns the HCL that loads each file into a DSO, or into a cube if it has no evident key.
// Relative paths start from the folder project, and go into the model as they are. Copies go to the folder scratch.
func Model(ctx context.Context, db *dbsql.DB, scratch, project string, paths []string) (string, error) {
	if err := duckdb.ForFiles(ctx, db); err != nil {
		return "", err
	}
	var blocks []string
	taken := names{}
	for _, path := range paths {
		stem := strings.TrimSuffix(strings.TrimSuffix(filepath.Base(path), ".gz"), ".zst")
		f := &file{name: taken.from(strings.TrimSuffix(stem, filepath.Ext(stem)), "file"), local: path}
		if !filepath.IsAbs(path) {
			f.local = filepath.Join(project, path)
		}
		f.job = read.Job{DB: db, Scratch: scratch, Out: filepath.Join(scratch, "infer.parquet"), Reader: model.Reader{Format: formatOf(stem), Path: path}}
		err := f.study(ctx)
		if read.IsUndecodable(err) {
			f.job.Reader.Encoding = "windows-1252" // the model says that this is a guess
			err = f.study(ctx)
		}
		os.Remove(f.job.Out)
		if err != nil {
			return "", fmt.Errorf("%s: %w", path, err)
		}
		blocks = append(blocks, f.hcl())
	}
	return strings.Join(blocks, "\n"), nil
}

func formatOf(name string) model.Format {
	switch strings.ToLower(filepath.Ext(name)) {
	case ".xlsx", ".xlsm":
		return model.Excel
	case ".json", ".jsonl", ".ndjson":
		return model.JSON
	case ".parquet":
		return model.Parquet
	}
	return model.CSV
}

// file is what is known about one file.
type file struct {
	name, local string
	job         read.Job
	records     int64
	// guesses has a remark for each field whose type is in doubt.
	guesses map[string]string
	key     []string
}

// findColumns also guesses where the records are: in a JSON member, or from the first line on.
func (f *file) findColumns(ctx context.Context) ([]read.Column, error) {
	reader := &f.job.Reader
	if reader.Format == model.JSON {
		reader.Records = read.WrappedRecords(f.local)
	}
	columns, err := f.job.Columns(ctx, f.local)
	if err != nil {
		return nil, err
	}
	// Later columns may well be named for years or days.
	if reader.Format == model.CSV && regexp.MustCompile(numberLike).MatchString(columns[0].Name) {
		reader.NoHeader = true
		for i := range columns {
			columns[i].Name = fmt.Sprint("column_", i+1)
		}
	}
	return slices.DeleteFunc(columns, func(c read.Column) bool { return c.Name == "" }), nil
}

// study reads the file as text to choose the types, and again with them to find a key.
func (f *file) study(ctx context.Context) error {
	columns, err := f.findColumns(ctx)
	if err != nil {
		return err
	}
	f.job.Fields, f.guesses = nil, map[string]string{}
	taken := names{"for": true, "null": true, "true": true, "false": true}
	for _, c := range columns {
		field := &model.Field{Name: taken.from(c.Name, "column"), Column: c.Name, Type: types.String}
		if c.Type == types.Date {
			field.Type = types.Timestamp // makes text of Excel's serial numbers
		}
		f.job.Fields = append(f.job.Fields, field)
	}
	result, err := f.job.File(ctx, f.local)
	if err != nil {
		return err
	}
	f.records = result.Records
	if err := f.chooseTypes(ctx, columns, result.Settled.Delimiter); err != nil {
		return err
	}
	if _, err := f.job.File(ctx, f.local); err != nil {
		return err
	}
	return f.findKey(ctx)
}

// canBeKey rules out amounts, which are unique only by chance.
func canBeKey(f *model.Field) bool {
	return slices.Contains([]types.Kind{types.StringKind, types.IntegerKind, types.DateKind, types.TimestampKind}, f.Type.Kind)
}
