package infer

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"bwc/compiler/model"
	"bwc/compiler/parse"
	"bwc/compiler/sql"
	"bwc/compiler/types"
	"bwc/runtime/staging/read"
)

// counts evaluates aggregates over the values in a column of the staged file.
func (f *file) counts(ctx context.Context, from sql.Source, aggregates ...sql.Expr) ([]int64, error) {
	query := sql.Select{From: from}
	counts, targets := make([]int64, len(aggregates)), make([]any, len(aggregates))
	for i, a := range aggregates {
		query.Columns, targets[i] = append(query.Columns, sql.Column{Expr: sql.Coalesce(a, sql.Int(0))}), &counts[i]
	}
	return counts, f.job.DB.QueryRowContext(ctx, sql.DuckDB.Print(query, sql.Bindings{})).Scan(targets...)
}

func (f *file) staged() sql.Source {
	return sql.Fn("read_parquet", sql.File(f.job.Out), sql.Named{Name: "hive_partitioning", Value: sql.False})
}

var text = sql.Name("text")

// distinct returns the different texts of a field.
func (f *file) distinct(field *model.Field) sql.Source {
	value := sql.Name(field.Name)
	return sql.Select{Distinct: true, From: f.staged(), Where: sql.NotNull(value), Columns: []sql.Column{{Expr: sql.As(value, types.String), As: "text"}}}
}

func countIf(condition sql.Expr) sql.Expr { return sql.Fn("count", sql.If(condition, sql.True, nil)) }

func has(pattern string) sql.Expr { return sql.Fn("regexp_matches", text, sql.Text(pattern)) }

// reads reports whether all the values of a field can be read as a type.
func (f *file) reads(ctx context.Context, field *model.Field, t types.Type, c parse.Conventions) (bool, error) {
	unreadable := sql.Select{From: f.distinct(field), Limit: 1, Where: sql.And(sql.IsNull(parse.Value(text, t, c)), sql.Not(parse.Absent(text, t)))}
	n, err := f.counts(ctx, unreadable, sql.Fn("count", sql.Star{}))
	return n[0] == 0, err
}

// A trial of a type takes long to plan, so only a column that looks the part gets one.
const (
	dateLike   = `^(?:\d{4}[-/.]\d\d?[-/.]\d|\w+[-/. ]+\w+[-/., ]+\d{4}(?:$|[ T,])|\d{8}[ T]\d\d?:|0{8}$)`
	numberLike = `^[^\pL]*\d[^\pL]*(?:[eE][-+]?\d+)?$`
)

// chooseTypes gives each field the first type that reads all its values, and settles the conventions that this takes.
func (f *file) chooseTypes(ctx context.Context, columns []read.Column, delimiter string) error {
	// Where the values leave the mark open, a semicolon suggests the decimal comma.
	marks := []string{".", ","}
	if delimiter == ";" {
		slices.Reverse(marks)
	}
	var settled, ambiguous string
	for i, field := range f.job.Fields {
		if t := columns[i].Type; t.Kind != "" && t != types.Date {
			field.Type = t
			continue
		}
		n, err := f.counts(ctx, f.distinct(field), sql.Fn("count", text), countIf(has(`^[-+]?0\d|^\+\d+$|^\d{16,}$|^\d+ \d|^\d+[eE]\d+$`)),
			countIf(has(`^(?i:true|false|yes|no)$`)), countIf(has(`^(?:19|2\d|99)\d{6}$|^0{8}$`)), countIf(has(dateLike)), countIf(has(numberLike)))
		if err != nil {
			return err
		}
		values, codes, words, compactDays, dates, numbers := n[0], n[1], n[2], n[3], n[4], n[5]
		field.Type = types.String
		switch {
		case values == 0:
			f.guesses[field.Name] = "it has no values"
			continue
		case words == values:
			field.Type = types.Boolean
			continue
		case dates == values || compactDays == values:
			if err := f.tryTimes(ctx, field); err != nil {
				return err
			}
		}
		if field.Type != types.String && compactDays == values {
			f.guesses[field.Name] = "read as YYYYMMDD"
		}
		if field.Type != types.String || codes > 0 || numbers < values {
			continue
		}
		fitting, err := f.tryNumbers(ctx, field, marks)
		if err != nil {
			return err
		}
		if len(fitting) == 1 {
			settled, marks = fitting[0], fitting
		} else if len(fitting) == 2 && ambiguous == "" {
			ambiguous = fitting[0]
		}
	}
	if settled == "" && delimiter != "" {
		f.job.Reader.DecimalMark = ambiguous
	}
	return f.sizeDecimals(ctx, marks[0])
}

func (f *file) tryTimes(ctx context.Context, field *model.Field) error {
	for _, t := range []types.Type{types.Date, types.Timestamp} {
		for _, order := range []parse.DateOrder{"", parse.DayFirst, parse.MonthFirst} {
			if ok, err := f.reads(ctx, field, t, parse.Conventions{DateOrder: order}); err != nil {
				return err
			} else if !ok {
				continue
			}
			field.Type = t
			if order != parse.DayFirst {
				return nil
			}
			either, err := f.reads(ctx, field, t, parse.Conventions{DateOrder: parse.MonthFirst})
			if format := f.job.Reader.Format; either && (format == model.CSV || format == model.Excel) {
				f.job.Reader.DateFormat = "%d/%m/%Y"
			} else if either {
				field.Type, f.guesses[field.Name] = types.String, "dates, but nothing tells whether the day or the month comes first"
			}
			return err
		}
	}
	return nil
}

var widest = types.Decimal(types.MaxPrecision, 12)

// tryNumbers returns the decimal marks under which all values are numbers, or none if they have no mark.
func (f *file) tryNumbers(ctx context.Context, field *model.Field, marks []string) (fitting []string, err error) {
	for _, t := range []types.Type{widest, types.Float} {
		for _, mark := range marks {
			if ok, err := f.reads(ctx, field, t, parse.Conventions{DecimalComma: mark == ","}); err != nil {
				return nil, err
			} else if ok {
				fitting = append(fitting, mark)
			}
		}
		if len(fitting) > 0 {
			field.Type = t
			n, err := f.counts(ctx, f.distinct(field), countIf(has(`[.,]`)))
			if n[0] == 0 {
				fitting = nil
			}
			return fitting, err
		}
	}
	return nil, nil
}

// sizeDecimals leaves room for larger values than the file has.
func (f *file) sizeDecimals(ctx context.Context, mark string) error {
	amount := regexp.MustCompile(`amount|price|cost|total|betrag|preis`)
	for _, field := range f.job.Fields {
		if field.Type != widest {
			continue
		}
		longest := func(x sql.Expr) sql.Expr { return sql.Fn("max", sql.Fn("length", x)) }
		decimals := sql.Fn("regexp_extract", text, sql.Text(fmt.Sprintf(`[%s](\d*)`, mark)), sql.Int(1))
		n, err := f.counts(ctx, f.distinct(field), longest(decimals), longest(text), countIf(has(`\d[eE]`)))
		if err != nil {
			return err
		}
		scale, length, exponents := int(n[0]), int(n[1]), n[2]
		switch {
		case exponents > 0:
			f.guesses[field.Name] = "some values have an exponent"
		case scale == 0 && amount.MatchString(field.Name):
			field.Type, f.guesses[field.Name] = types.Decimal(18, 2), "whole numbers so far, but named like an amount"
		case scale == 0 && length < types.IntegerDigits:
			field.Type = types.Integer
		case length < 18 && scale <= 6:
			field.Type = types.Decimal(18, max(scale, 2))
		default:
			field.Type = types.Decimal(types.MaxPrecision, min(scale, widest.Scale))
		}
	}
	return nil
}

// findKey takes the fewest leading fields that tell all records apart, up to three.
func (f *file) findKey(ctx context.Context) error {
	key := sql.Select{Distinct: true, From: f.staged(), Where: sql.True}
	for i, field := range f.job.Fields {
		if i == 3 || !canBeKey(field) {
			break
		}
		key.Columns = append(key.Columns, sql.Column{Expr: sql.Name(field.Name)})
		key.Where = sql.And(key.Where, sql.NotNull(sql.Name(field.Name)))
		n, err := f.counts(ctx, key, sql.Fn("count", sql.Star{}))
		if err != nil {
			return err
		}
		if n[0] == f.records {
			f.key = f.job.Fields.Names()[:i+1]
			break
		}
	}
	return nil
}
