package plan

import (
	"slices"

	"bwc/compiler/model"
	"bwc/compiler/parse"
	"bwc/compiler/sql"
	"bwc/compiler/types"
)

// The parameters of an edit.
const (
	EditID   sql.Param = "edit"
	EditedAt sql.Param = "now"
	EditedBy sql.Param = "user"
	// Corrections has the columns _id, field and typed, which is the new value as a person wrote it.
	Corrections sql.Param = "corrections"
)

// Edit returns the plan that records Corrections to a DTP's stacked records. It leaves out those
// that change nothing.
func Edit(d *model.DTP) *Plan {
	const corrections relation = "corrections"
	var b builder
	b.keep(corrections, "Read each new value as a file's would be, next to the one that it replaces.", readCorrections(d))

	refuse := func(name, purpose string, where sql.Expr, why ...sql.Expr) {
		b.ask(Refuse, name, purpose, sql.Select{
			Columns: []sql.Column{as(phrase(append([]sql.Expr{sql.Text("record "), sql.As(sql.Name(position), types.String), sql.Text(": ")}, why...)...), message)},
			From:    corrections.source(), Where: where, OrderBy: []sql.Order{{Expr: sql.Name(position)}}, Limit: 1,
		})
	}
	field := sql.Name("field")
	refuse("readable", "A new value must be readable.", sql.NotNull(sql.Name("wanted_type")),
		sql.Text("cannot read '"), sql.Name("typed"), sql.Text("' as "), sql.Name("wanted_type"), sql.Text(", the type of "), field)
	if fixed := Uneditable(d); len(fixed) > 0 {
		refuse("editable", "What a snapshot has replaced cannot be changed afterwards.", sql.In{X: field, List: each(fixed, sql.Text)},
			field, sql.Text(" decided what the snapshot replaced, so it cannot be edited: deliver a corrected file"))
	}

	rows := corrections.pick(position, "source_request", "content", "field", "old_value", "new_value")
	rows.Columns = append(rows.Columns, as(EditID, "id"), as(EditedAt, "edited_at"), as(EditedBy, "os_user"), as(sql.Text(string(d.Address)), "dtp"))
	b.add("edits", "Record them.", insert(Edits, rows))

	changed := corrections.pick(position)
	changed.Distinct = true
	b.ask(Tally, "count", "Count the records that changed.", sql.Select{Columns: []sql.Column{as(countAll, string(Affected))}, From: changed})
	return b.plan("%s: edit stacked records", d.Address)
}

func readCorrections(d *model.DTP) sql.Query {
	const correction, original, now = "correction", "original", "waiting"
	field, typed := sql.Of(correction, "field"), sql.Of(correction, "typed")
	byField := func(value func(*model.Field) sql.Expr, otherwise sql.Expr) sql.Expr {
		return sql.Choose(each(d.From.Fields, func(f *model.Field) sql.When {
			return sql.When{If: sql.Eq(field, sql.Text(f.Name)), Then: value(f)}
		}), otherwise)
	}
	newValue := byField(func(f *model.Field) sql.Expr { return asText(parse.Value(typed, f.Type, parse.Conventions{}), f.Type) }, nil)
	wantedType := byField(func(f *model.Field) sql.Expr {
		return sql.If(sql.Not(isTrue(parse.Absent(typed, f.Type))), sql.Text(f.Type.String()), nil)
	}, nil)
	record := func(source sql.Source, alias string) sql.Join {
		return sql.Join{Kind: sql.Inner, Source: source, As: alias, On: sql.Eq(sql.Of(alias, position), sql.Of(correction, "_id"))}
	}
	read := sql.Select{
		Columns: []sql.Column{
			as(sql.Of(now, position), position), as(sql.Of(delivery, "id"), "source_request"), as(content(original, d.From.Fields), "content"),
			as(field, "field"), as(typed, "typed"), as(newValue, "new_value"), as(wantedType, "wanted_type"),
			as(byField(func(f *model.Field) sql.Expr { return shown(now, f) }, content(now, d.From.Fields)), "old_value"),
			as(sql.NotNull(sql.Fn("member", sql.Of(now, raw), field)), "was_unreadable"),
		},
		From: Corrections, As: correction,
		Joins: []sql.Join{record(Waiting(d), now), record(Unedited(d), original), joinDelivery(now)},
	}
	unreadable := sql.If(sql.IsNull(sql.Name("new_value")), sql.Name("wanted_type"), nil)
	return sql.Select{
		Columns: append(columns("", position, "source_request", "content", "field", "typed", "old_value", "new_value"), as(unreadable, "wanted_type")),
		From:    read,
		Where:   sql.Or(sql.Op(sql.OpDistinct, sql.Name("old_value"), sql.Name("new_value")), sql.Name("was_unreadable"), sql.NotNull(unreadable)),
	}
}

// Uneditable returns the source fields that decide what a snapshot replaces, and so cannot be edited.
func Uneditable(d *model.DTP) []string {
	if !d.DeleteOverlapping {
		return nil
	}
	fields := slices.Clone(selection(d))
	if d.To.Address.Keyed() {
		fields = append(fields, needsOf(d, ruleValues(d, d.To.Key)...).fields...)
	}
	return fields
}

// Worksheet gives a DTP's stacked records as a person corrects them, in their order and all as text:
// _id, each field's value or unreadable text, the _line that could not be split, and why it waits.
func Worksheet(d *model.DTP) sql.Select {
	q := sql.Select{From: Waiting(d), As: src, OrderBy: []sql.Order{{Expr: sql.Of(src, position)}}}
	q.Columns = []sql.Column{as(sql.As(sql.Of(src, position), types.String), "_id")}
	for _, f := range d.From.Fields {
		q.Columns = append(q.Columns, as(shown(src, f), f.Name))
	}
	q.Columns = append(append(q.Columns, as(member(sql.Of(src, raw), parse.Line), parse.Line)), columns(src, reason, message)...)
	return q
}
