package staging

import (
	"cmp"
	"context"
	dbsql "database/sql"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"time"

	"bwc/compiler/model"
	"bwc/compiler/parse"
	"bwc/compiler/sql"
	"bwc/compiler/types"
	"bwc/runtime/ledger"
	"bwc/runtime/staging/database"
	"bwc/runtime/staging/read"
)

func (r *run) stageDatabase(ctx context.Context) error {
	name := cmp.Or(r.source.Source.Reader.Table, "query")
	r.begin(name)
	staged, err := r.readDatabase(ctx, name)
	if err != nil || staged == nil {
		if err == nil || ctx.Err() != nil {
			return ctx.Err()
		}
		return &FileError{name, err}
	}
	return r.commit([]Staged{*staged})
}

// readDatabase returns nil if there is nothing new.
func (r *run) readDatabase(ctx context.Context, name string) (*Staged, error) {
	reader := r.source.Source.Reader
	source, err := database.Open(ctx, reader.URL, r.Project)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	if err := read.Configure(ctx, r.DB); err != nil {
		return nil, err
	}
	c := newCursor(r.source, r.history.ledger)
	var hash string
	staged, err := r.write(name, func(job read.Job) (result read.Result, err error) {
		result, hash, err = job.Database(ctx, source, c.from)
		if err == nil && reader.Cursor != "" {
			result.Records, err = r.keepUnseen(ctx, c, job.Out, result.Records)
		}
		return result, err
	})
	switch since := r.history.continued(name); {
	case err != nil:
		return nil, err
	case reader.Cursor != "" && staged.Records > 0:
		staged.Delivery.Cursor, staged.Delivery.NullCursors = c.last, c.nulls
		return staged, nil
	case reader.Cursor != "" || r.history.skips(name, hash):
	case since != nil:
		err = fmt.Errorf("its rows have changed since request %d loaded them, and loading all again could count records twice. "+
			"Set cursor to a field that only grows, or delivery = \"snapshot\", or reuse_names = true if each read has only new rows", since.ID)
	default:
		staged.Delivery.Hash = hash
		return staged, nil
	}
	r.discard(staged)
	return nil, err
}

// cursor is how far a database has been read.
type cursor struct {
	field *model.Field
	// last is the greatest value so far, and from the least that is read again. Both are empty at first.
	last, from string
	// earlier is the requests that may hold a row which is read again.
	earlier []*ledger.Request
	// nulls counts the new records that have no cursor value.
	nulls int64
}

func newCursor(source *model.Dataset, l *ledger.Ledger) *cursor {
	reader := source.Source.Reader
	c := &cursor{field: source.Fields.Get(reader.Cursor)}
	if c.field == nil {
		return c
	}
	standing := slices.DeleteFunc(slices.Clone(l.Of(source.Address)), func(r *ledger.Request) bool { return !r.Stands() || r.Delivery == nil })
	if len(standing) > 0 {
		c.last = standing[len(standing)-1].Delivery.Cursor
	}
	var from int64
	if last, ok := c.position(c.last); ok {
		from = max(last, math.MinInt64+reader.LookbackCount) - reader.LookbackCount - reader.Lookback.Microseconds()
		switch c.from = strconv.FormatInt(from, 10); c.field.Type.Kind {
		case types.DateKind:
			c.from = time.UnixMicro(from).UTC().Format(time.DateOnly)
			from, _ = c.position(c.from)
		case types.TimestampKind:
			c.from = time.UnixMicro(from).UTC().Format(time.DateTime + ".999999")
		}
	}
	c.earlier = slices.DeleteFunc(standing, func(r *ledger.Request) bool {
		reached, ok := c.position(r.Delivery.Cursor)
		return ok && c.from != "" && reached < from && r.Delivery.NullCursors == 0
	})
	return c
}

// position returns a value of the cursor as a number, which for a time counts microseconds.
func (c *cursor) position(value string) (int64, bool) {
	switch c.field.Type.Kind {
	case types.IntegerKind:
		n, err := strconv.ParseInt(value, 10, 64)
		return n, err == nil
	case types.DateKind:
		value += " 00:00:00"
		fallthrough
	case types.TimestampKind:
		moment, err := time.Parse(time.DateTime, value)
		return moment.UnixMicro(), err == nil
	}
	return 0, false // a database may sort other types in its own way, so all rows are read again
}

// Needed returns the requests of a DataSource whose records must stay in the PSA,
// because its cursor compares the rows that it reads again with them.
func Needed(source *model.Dataset, l *ledger.Ledger) (ids []ledger.ID) {
	for _, r := range newCursor(source, l).earlier {
		ids = append(ids, r.ID)
	}
	return ids
}

// keepUnseen takes the rows that were loaded before out of a Parquet file, advances the cursor, and counts the rest.
func (r *run) keepUnseen(ctx context.Context, c *cursor, path string, records int64) (_ int64, err error) {
	value := sql.Name(c.field.Name)
	bound := func(text string) sql.Expr { return sql.As(sql.Text(text), c.field.Type) }
	if len(c.earlier) > 0 && records > 0 {
		inReach := sql.True
		if c.from != "" {
			inReach = sql.Or(sql.IsNull(value), sql.Op(sql.OpGe, value, bound(c.from)))
		}
		all := path + ".all"
		if err := os.Rename(path, all); err != nil {
			return 0, err
		}
		defer os.Remove(all)
		unseen, err := r.unseen(c, all, inReach)
		if err != nil {
			return 0, err
		}
		if records, err = read.WriteParquet(ctx, r.DB, sql.DuckDB.Print(unseen, sql.Bindings{}), path); err != nil {
			return 0, err
		}
	}
	greatest := sql.Fn("max", value)
	if c.from != "" {
		greatest = sql.Fn("greatest", greatest, bound(c.last))
	}
	var last dbsql.NullString
	err = r.DB.QueryRowContext(ctx, sql.DuckDB.Print(sql.Select{From: readParquet(path), Columns: []sql.Column{
		{Expr: sql.As(greatest, types.String)}, {Expr: sql.Fn("count", sql.If(sql.IsNull(value), sql.True, nil))},
	}}, sql.Bindings{})).Scan(&last, &c.nulls)
	c.last = last.String
	return records, err
}

// unseen returns the rows of a file beyond those in earlier requests. Of three equal rows, with two loaded, one is new.
func (r *run) unseen(c *cursor, path string, inReach sql.Expr) (sql.Query, error) {
	compared := slices.Clone(r.source.Fields)
	for _, earlier := range c.earlier {
		if earlier.Delivery.Parquet == "" {
			return nil, fmt.Errorf("request %d has been pruned, so rows that are read again cannot be told from new ones; shorten lookback", earlier.ID)
		}
		compared = slices.DeleteFunc(compared, func(f *model.Field) bool { return earlier.Delivery.Fields[f.Name].Kind == "" })
	}
	parts := []sql.Expr{sql.Name(parse.Raw)}
	for _, f := range compared {
		parts = append(parts, sql.TryAs(sql.Name(f.Name), f.Type))
	}
	content := sql.As(sql.Fn("json_array", parts...), types.String)
	var loaded sql.Union
	for _, earlier := range c.earlier {
		loaded = append(loaded, sql.Select{From: readParquet(r.pathOf(*earlier.Delivery)), Where: inReach, Columns: []sql.Column{{Expr: content, As: "_content"}}})
	}
	position := sql.Fn("parquet_row")
	unseen := sql.Select{
		From: sql.Select{From: readParquet(path), Where: inReach, Columns: []sql.Column{
			{Expr: sql.Star{}}, {Expr: content, As: "_content"}, {Expr: position, As: "_position"},
			{Expr: sql.Window{Call: sql.Fn("row_number"), Partition: []sql.Expr{content}, Order: []sql.Order{{Expr: position}}}, As: "_nth"},
		}},
		As: "fresh",
		Joins: []sql.Join{{
			Kind: sql.Left, As: "seen", On: sql.Eq(sql.Of("fresh", "_content"), sql.Of("seen", "_content")),
			Source: sql.Select{From: loaded, GroupBy: []sql.Expr{sql.Name("_content")},
				Columns: []sql.Column{{Expr: sql.Name("_content")}, {Expr: sql.Fn("count", sql.Star{}), As: "_times"}}},
		}},
		Where:   sql.Op(sql.OpGt, sql.Name("_nth"), sql.Coalesce(sql.Name("_times"), sql.Int(0))),
		OrderBy: []sql.Order{{Expr: sql.Name("_position")}},
	}
	for _, name := range append(r.source.Fields.Names(), parse.Raw) {
		unseen.Columns = append(unseen.Columns, sql.Column{Expr: sql.Of("fresh", name)})
	}
	return unseen, nil
}

func readParquet(path string) sql.Call {
	return sql.Fn("read_parquet", sql.File(path), sql.Named{Name: "hive_partitioning", Value: sql.False})
}
