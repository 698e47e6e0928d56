package compiler

import (
	"slices"
	"strings"

	"bwc/compiler/model"
	"bwc/compiler/parse"
	"bwc/compiler/types"
	"bwc/spec"
)

func (c *compiler) finishDataSource(d *model.Dataset, s *spec.DataSource) bool {
	delivery := c.choice(s.Delivery, "delta", "snapshot")
	d.Source = &model.Source{Snapshot: delivery == "snapshot", ReuseNames: c.flag(s.ReuseNames, false), AllowEmpty: c.flag(s.AllowEmpty, false)}
	d.Source.Selection, _ = c.fieldNames(d, s.Selection)
	switch delivery {
	case "snapshot":
		c.forbid("is for deltas: a snapshot's file may always change.", s.ReuseNames)
	case "delta":
		c.forbid("is for snapshots: a delta may always be empty.", s.AllowEmpty)
		if len(s.Selection) > 0 {
			c.errorf(s.Selection[0].Range, "Setting does not apply", `selection says which part a snapshot replaces. Remove it, or write delivery = "snapshot".`)
		}
	}
	if s.Reader != nil {
		d.Source.Reader = c.compileReader(s.Reader)
		c.compileCursor(d, s.Reader)
	}
	return true
}

func (c *compiler) compileReader(s *spec.Reader) model.Reader {
	r := model.Reader{
		Format: model.Format(s.Format), Place: place(s.Range),
		Delimiter: c.character(s.Delimiter), Encoding: c.text(s.Encoding),
		NoHeader: !c.flag(s.Header, true), Footer: int(c.count(s.Footer)),
		DecimalMark: c.choice(s.DecimalMark, ".", ","), DateFormat: c.dateFormat(s.DateFormat),
		TimeZone: c.text(s.TimeZone), NullValues: c.texts(s.NullValues),
		Sheet: c.text(s.Sheet), Records: c.text(s.Records), Table: c.text(s.Table), Query: c.text(s.Query),
	}
	r.Path, r.URL = c.location(s.Path, &r.UnsetEnv), c.location(s.URL, &r.UnsetEnv)
	if s.Quote != nil {
		r.Quote = new(c.character(s.Quote))
		if *r.Quote != "" && *r.Quote == r.Delimiter {
			c.invalid(s.Quote, "must differ from the delimiter.")
		}
	}
	scheme, _, isURL := strings.Cut(r.Path, "://")
	if isURL && scheme != "s3" {
		c.invalid(s.Path, "must be a local path or an s3:// URL.")
	}
	scheme, _, _ = strings.Cut(r.URL, "://")
	if r.URL != "" && len(r.UnsetEnv) == 0 && !slices.Contains([]string{"postgres", "postgresql", "mysql", "mariadb", "sqlite"}, scheme) {
		c.invalid(s.URL, "must start with postgres://, mysql:// or sqlite://.")
	}
	return r
}

func (c *compiler) character(s spec.Setting) string {
	text := c.text(s)
	if len([]rune(text)) > 1 || strings.ContainsAny(text, "\r\n") {
		c.invalid(s, `must be one character, such as ";" or "\t".`)
		return ""
	}
	return text
}

func (c *compiler) dateFormat(s spec.Setting) string {
	format := c.text(s)
	if format == "" {
		return ""
	}
	if err := parse.CheckFormat(format); err != nil {
		c.invalid(s, "is not a date format: %v.", err)
	}
	return format
}

func (c *compiler) compileCursor(d *model.Dataset, s *spec.Reader) {
	if s.Cursor == nil {
		c.forbid("needs a cursor.", s.Lookback)
		if s.Format == string(model.Database) && !d.Source.Snapshot && !c.declared[d.Address].Faulty {
			c.errorf(s.Range, "Missing cursor", "Without one, each run would load every row again. "+
				`Add cursor = FIELD for a field that only grows, or write delivery = "snapshot".`)
		}
		return
	}
	r := &d.Source.Reader
	switch f := c.field(d, s.Cursor); {
	case f == nil || f.Type.Kind == "":
	case d.Source.Snapshot:
		c.errorf(s.Cursor.Range, "Setting does not apply", `A snapshot reads every row, so it has no cursor. Remove it, or write delivery = "delta".`)
	case f.Type.Exact():
		r.Cursor, r.LookbackCount = f.Name, c.count(s.Lookback)
	case f.Type.Kind == types.DateKind || f.Type.Kind == types.TimestampKind:
		r.Cursor, r.Lookback = f.Name, c.duration(s.Lookback)
	default:
		c.errorf(s.Cursor.Range, "Invalid cursor", "A cursor is an integer, a decimal, a date or a timestamp, and %s is a %s. Choose another field.", f.Name, f.Type)
	}
}
