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
	"bwc/runtime/engine/duckdb"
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
	if err := duckdb.ForFiles(ctx, r.DB); err != nil {
		return nil, err
	}
	c := newCursor(r.source, r.history.ledger.PSA(r.source.Address))
	if err := r.checkCursor(ctx, c); err != nil {
		return nil, err
	}
	var hash string
	staged, err := r.write(name, func(job read.Job) (result read.Result, err error) {
		result, hash, err = job.Database(ctx, source, c.from)
		if err == nil && reader.Cursor != "" {
			result.Records, err = r.keepUnseen(ctx, c, job.Out, result.Records)
		}
		return result, err
	})
	switch {
	case err != nil:
		return nil, err
	case reader.Cursor != "" && staged.Records > 0:
		staged.Delivery.Cursor, staged.Delivery.NullCursors = c.last, c.nulls
	case reader.Cursor == "" && !r.history.skips(name, hash):
		staged.Delivery.Hash = hash
	default:
		r.discard(staged)
		return nil, nil
	}
	return staged, nil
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

func newCursor(source *model.Dataset, standing []*ledger.Request) *cursor {
	reader := source.Source.Reader
	c := &cursor{field: source.Fields.Get(reader.Cursor)}
	if c.field == nil {
		return c
	}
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
	c.earlier = slices.DeleteFunc(slices.Clone(standing), func(r *ledger.Request) bool {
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
func Needed(source *model.Dataset, l *ledger.Ledger) []ledger.ID {
	return ledger.IDs(newCursor(source, l.PSA(source.Address)).earlier)
}

// Stranded returns the requests whose undo would move the cursor back to where it needs a dropped one.
func Stranded(source *model.Dataset, l *ledger.Ledger, dropped map[ledger.ID]bool) (stranded []*ledger.Request) {
	var newest *ledger.Request // the cursor only grows, so it leaves the other dropped ones behind sooner
	standing := l.PSA(source.Address)
	for i, r := range standing {
		if dropped[r.ID] {
			newest = r
		} else if newest != nil && slices.Contains(newCursor(source, []*ledger.Request{newest, standing[i-1]}).earlier, newest) {
			stranded = append(stranded, r)
		}
	}
	return stranded
}

// checkCursor refuses to go on without the rows that were read last, or from a value that another field has reached.
func (r *run) checkCursor(ctx context.Context, c *cursor) error {
	var values sql.Union
	for _, earlier := range c.earlier {
		if earlier.Delivery.Parquet == "" {
			return fmt.Errorf("request %d has been pruned, so rows that are read again cannot be told from new ones; shorten lookback", earlier.ID)
		}
		var value sql.Expr = sql.Null{Type: c.field.Type}
		if len(heldBy(model.Fields{c.field}, earlier)) > 0 {
			value = sql.TryAs(sql.Name(c.field.Name), c.field.Type)
		}
		values = append(values, sql.Select{From: readParquet(r.pathOf(*earlier.Delivery)), Columns: []sql.Column{{Expr: value, As: "_value"}}})
	}
	if c.from == "" { // all rows are read
		return nil
	}
	var greatest dbsql.NullString
	query := sql.Select{From: values, Columns: []sql.Column{{Expr: sql.As(sql.Fn("max", sql.Name("_value")), types.String)}}}
	if err := r.DB.QueryRowContext(ctx, sql.DuckDB.Print(query, sql.Bindings{})).Scan(&greatest); err != nil {
		return err
	}
	if greatest.String != c.last {
		return fmt.Errorf("it has been read up to %s of another cursor than %s, so rows could be missed; "+
			"put the old cursor back, or declare a new DataSource for the new one", c.last, c.field.Name)
	}
	return nil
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
		if records, err = read.WriteParquet(ctx, r.DB, sql.DuckDB.Print(r.unseen(c, all, inReach), sql.Bindings{}), path); err != nil {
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
func (r *run) unseen(c *cursor, path string, inReach sql.Expr) sql.Query {
	compared := r.source.Fields
	for _, earlier := range c.earlier {
		compared = heldBy(compared, earlier)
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
	return unseen
}

func readParquet(path string) sql.Call {
	return sql.Fn("read_parquet", sql.File(path), sql.Named{Name: "hive_partitioning", Value: sql.False})
}
