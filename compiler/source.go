package compiler

import (
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // so that a model compiles on a machine without a zone database

	"golang.org/x/text/encoding/htmlindex"

	"bwc/compiler/model"
	"bwc/compiler/parse"
	"bwc/compiler/types"
	"bwc/spec"
)

func (c *compiler) finishDataSource(d *model.Dataset, s *spec.DataSource) bool {
	delivery := c.choice(c.mandatory(s.Delivery), "delta", "snapshot")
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
	if d.Source.Reader.Format == model.Database && delivery == "delta" {
		c.forbid("is for files: a database is read from its cursor on.", s.ReuseNames)
	}
	if d.Source.Reader.NoHeader {
		for _, f := range s.Fields {
			c.forbid("names a column of the header, and with header = false columns go by position.", f.Column)
		}
	}
	return true
}

func (c *compiler) compileReader(s *spec.Reader) model.Reader {
	r := model.Reader{
		Format: model.Format(s.Format), Place: place(s.Range),
		Delimiter: c.character(s.Delimiter), Encoding: c.encoding(s.Encoding),
		NoHeader: !c.flag(s.Header, true), Footer: int(c.count(s.Footer)),
		DecimalMark: c.choice(s.DecimalMark, ".", ","), DateFormat: c.dateFormat(s.DateFormat),
		TimeZone: c.timeZone(s.TimeZone), NullValues: c.texts(s.NullValues),
		Sheet: c.text(s.Sheet), Records: c.text(s.Records), Table: c.text(c.mandatory(s.Table)), Query: c.text(c.mandatory(s.Query)),
	}
	r.Path, r.URL = c.location(s.Path, &r.UnsetEnv), c.location(s.URL, &r.UnsetEnv)
	if s.Quote != nil {
		r.Quote = new(c.character(c.mandatory(s.Quote)))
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

func (c *compiler) encoding(s spec.Setting) string {
	name, ok := c.optionalText(s)
	if _, err := htmlindex.Get(name); ok && err != nil {
		c.invalid(s, `must name an encoding, such as "utf-8", "windows-1252", "utf-16le" or "shift_jis".`)
	}
	return name
}

func (c *compiler) timeZone(s spec.Setting) string {
	name, ok := c.optionalText(s)
	if !ok {
		return ""
	}
	// Go's "Local" is the machine's zone, on which no load may depend.
	if _, err := time.LoadLocation(name); err != nil || name == "Local" {
		c.invalid(s, `must name a time zone, such as "UTC" or "Europe/Berlin".`)
	}
	return name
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
