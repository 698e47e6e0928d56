package plan

import (
	"slices"

	"bwc/compiler/model"
	"bwc/compiler/sql"
	"bwc/compiler/types"
)

// Edits never touch the PSA or the stack. They are laid over a record wherever it is read, so they
// outlast full loads, undos and reloads.

const (
	patch = "_patch" // a JSON object with the new text of each edited field; null is ""
	// WholeRecord stands for the field in a discard.
	WholeRecord = "_record"
	// Members of _raw for a line that could not be split into fields.
	rawLine, rawFault = "_line", "_fault"
)

var (
	noText   sql.Expr = sql.Null{Type: types.String}
	noNumber sql.Expr = sql.Null{Type: types.Integer}
)

func member(object sql.Expr, name string) sql.Expr { return sql.Fn("member", object, sql.Text(name)) }

// content spells a whole record, to tell it from another that a corrected file has in its place.
func content(table string, fields model.Fields) sql.Expr {
	var pairs []sql.Expr
	for _, f := range fields {
		pairs = append(pairs, sql.Text(f.Name), shown(table, f))
	}
	return sql.Fn("text_object", pairs...)
}

// shown is a field's value as text, or the text that could not be read.
func shown(table string, f *model.Field) sql.Expr {
	return sql.Coalesce(asText(sql.Of(table, f.Name), f.Type), member(sql.Of(table, raw), f.Name))
}

// patches gives the _position and the _patch of each record that has been edited or discarded.
func patches(d *model.DTP, records sql.Source) sql.Query {
	const edit = "edit"
	of := func(name string) sql.Expr { return sql.Of(edit, name) }
	newest := sql.Select{
		Columns: append(columns(edit, position, "field"), as(sql.Fn("latest", of("new_value"), of("id")), "new_value")),
		From:    Edits.Table, As: edit,
		Joins: []sql.Join{
			{Kind: sql.Inner, Source: records, As: src, On: match(sql.OpEq, src, edit, []string{position})},
			joinDelivery(edit),
		},
		Where: sql.And(
			sql.Eq(of("dtp"), sql.Text(string(d.Address))),
			sql.Or(sql.Eq(of("source_request"), sql.Of(delivery, "id")), sql.Eq(of("content"), content(src, d.From.Fields)))),
		GroupBy: refs(edit, position, "field"),
	}
	texts := sql.Fn("json_group_object", sql.Name("field"), sql.Coalesce(sql.Name("new_value"), sql.Text("")))
	return sql.Select{Columns: append(columns("", position), as(texts, patch)), From: newest, GroupBy: refs("", position)}
}

// patched gives records as they have been edited, with some more of their columns, and without
// those that have been discarded.
func patched(d *model.DTP, records, patches sql.Source, more ...string) sql.Select {
	const edits = "edits"
	changes := sql.Of(edits, patch)
	q := sql.Select{
		From: records, As: src,
		Joins: []sql.Join{{Kind: sql.Left, Source: patches, As: edits, On: match(sql.OpEq, edits, src, []string{position})}},
		Where: sql.IsNull(member(changes, WholeRecord)),
	}
	var stillRaw []sql.Expr
	for _, f := range d.From.Fields {
		text := member(changes, f.Name)
		value := sql.As(sql.Fn("nullif", text, sql.Text("")), f.Type)
		q.Columns = append(q.Columns, as(sql.If(sql.IsNull(text), sql.Of(src, f.Name), value), f.Name))
		stillRaw = append(stillRaw, sql.Text(f.Name), sql.If(sql.IsNull(text), member(sql.Of(src, raw), f.Name), nil))
	}
	remaining := sql.Fn("nullif", sql.Fn("text_object", stillRaw...), sql.Text("{}"))
	q.Columns = slices.Concat(q.Columns,
		[]sql.Column{as(sql.If(sql.IsNull(changes), sql.Of(src, raw), remaining), raw)}, columns(src, more...))
	return q
}

func stackRows(d *model.DTP) sql.Select { return sql.Select{From: Stack(d).Table, Where: current("")} }

// Waiting gives the records in a DTP's error stack as they have been edited, with the stack's other columns.
func Waiting(d *model.DTP) sql.Query {
	if !d.Loading() {
		return stackRows(d)
	}
	more := append([]string{position, firstStacked, reason, message}, holdColumns(d)...)
	return patched(d, stackRows(d), patches(d, stackRows(d)), more...)
}

// The parameters of an edit.
const (
	EditID   sql.Param = "edit"
	EditedAt sql.Param = "now"
	EditedBy sql.Param = "user"
	// Corrections has the columns _id, field and new_value. The value is canonical text, or null.
	Corrections sql.Param = "corrections"
)

// Edit returns the plan that records Corrections to a DTP's stacked records. It leaves out those
// that change nothing.
func Edit(d *model.DTP) *Plan {
	const correction, original, now = "correction", "original", "waiting"
	field, newValue := sql.Of(correction, "field"), sql.Of(correction, "new_value")
	olds := each(d.From.Fields, func(f *model.Field) sql.When {
		return sql.When{If: sql.Eq(field, sql.Text(f.Name)), Then: shown(now, f)}
	})
	oldValue := sql.Choose(olds, content(now, d.From.Fields))
	record := func(source sql.Source, alias string) sql.Join {
		return sql.Join{Kind: sql.Inner, Source: source, As: alias, On: sql.Eq(sql.Of(alias, position), sql.Of(correction, "_id"))}
	}
	unreadable := sql.NotNull(sql.Fn("member", sql.Of(now, raw), field))

	var b builder
	b.add("edits", "Record each correction with the value that it replaces.", insert(Edits, sql.Select{
		Columns: []sql.Column{
			as(EditID, "id"), as(EditedAt, "edited_at"), as(EditedBy, "os_user"), as(sql.Text(string(d.Address)), "dtp"),
			as(sql.Of(now, position), position), as(sql.Of(delivery, "id"), "source_request"),
			as(content(original, d.From.Fields), "content"), as(field, "field"), as(oldValue, "old_value"), as(newValue, "new_value"),
		},
		From: Corrections, As: correction,
		Joins: []sql.Join{record(Waiting(d), now), record(stackRows(d), original), joinDelivery(now)},
		Where: sql.Or(sql.Op(sql.OpDistinct, oldValue, newValue), unreadable),
	}))
	b.ask(Tally, "count", "Count the records that changed.", sql.Select{
		Columns: []sql.Column{as(countAll, string(Affected))},
		From:    sql.Select{Distinct: true, Columns: columns("", position), From: Edits.Table, Where: sql.Eq(sql.Name("id"), EditID)},
	})
	return b.plan("%s: edit stacked records", d.Address)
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

// editLog is the view ledger.edits.
func editLog() sql.Select {
	const edit = "edit"
	discard := sql.Eq(sql.Of(edit, "field"), sql.Text(WholeRecord))
	return sql.Select{
		Columns: slices.Concat(columns(edit, "id", "edited_at", "os_user", "dtp"), []sql.Column{
			as(sql.If(discard, sql.Text("discard"), sql.Text("edit")), "action"),
			as(sql.Of(edit, position), "record_id"), as(sql.Of(edit, "source_request"), "source_request"),
			as(sql.Of(delivery, "file"), "file"), as(recordNumber(edit), "record"),
			as(sql.If(discard, noText, sql.Of(edit, "field")), "field"),
		}, columns(edit, "old_value", "new_value")),
		From: Edits.Table, As: edit,
		Joins: []sql.Join{{Kind: sql.Left, Source: Requests.Table, As: delivery, On: sql.Eq(sql.Of(delivery, "id"), sql.Of(edit, "source_request"))}},
	}
}
