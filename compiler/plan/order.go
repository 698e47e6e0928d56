package plan

import (
	"slices"

	"bwc/compiler/model"
	"bwc/compiler/sql"
)

// The relations that keep old records from overwriting newer ones.
const (
	passing  relation = "passing"  // the keyed records that are not stacked
	postings relation = "postings" // what the DTP has posted to the keys of a replay
	late     relation = "late"     // replayed records that a later one has overtaken
	outdated relation = "outdated"
)

// mayBeLate reports whether a later record may have posted to the key of one that posts now. That
// happens to a stacked record whose key was unknown, or has been edited.
func (l loader) mayBeLate() bool { return l.replay && !l.dtp.DeleteOverlapping }

// addsLate reports whether such a record still counts towards aggregated fields.
func (l loader) addsLate() bool {
	return l.mayBeLate() && len(aggregated(l.dtp)) > 0 && l.dtp.To.Sequence == ""
}

func (l loader) mayBeOutdated() bool { return l.mayBeLate() || l.dtp.To.Sequence != "" }

func (l loader) findOutdated() {
	if !l.mayBeOutdated() {
		return
	}
	l.view(passing, "Only good records can be outdated.", sql.Select{From: keyed.source(), Joins: []sql.Join{stacked.join(sql.Anti, string(keyed), position)}})
	var causes sql.Union
	if l.mayBeLate() {
		causes = append(causes, l.findLate())
	}
	if l.dtp.To.Sequence != "" {
		causes = append(causes, l.behindEarlierRecords())
		if !l.replaces() || !l.dtp.Full || shared(l.dtp) {
			causes = append(causes, l.behindTarget())
		}
	}
	l.keep(outdated, "Find the records that are older than what their key already has.", sql.Select{Distinct: true, From: causes}).adds(Outdated)
}

// passingWith gives the positions of the passing records that have a row of their key in other,
// which meets a condition.
func (l loader) passingWith(other sql.Source, alias string, condition sql.Expr) sql.Select {
	q := passing.pick(position)
	q.Joins = []sql.Join{{Kind: sql.Semi, Source: other, As: alias, On: sql.And(match(sql.OpEq, alias, string(passing), l.dtp.To.Key), condition)}}
	return q
}

func (l loader) behindEarlierRecords() sql.Query {
	const greatest = "_greatest"
	to := l.dtp.To
	soFar := sql.Window{Call: sql.Fn("max", sql.Name(to.Sequence)), Partition: refs("", to.Key...), Order: []sql.Order{{Expr: sql.Name(position)}}}
	running := passing.pick(position, to.Sequence)
	running.Columns = append(running.Columns, as(soFar, greatest))
	running.Joins = []sql.Join{l.amongRepeated(string(passing))}
	return sql.Select{Columns: columns("", position), From: running, Where: sql.Op(sql.OpLt, sql.Name(to.Sequence), sql.Name(greatest))}
}

func (l loader) behindTarget() sql.Query {
	const applied = "applied"
	to := l.dtp.To
	rows := old.pick(to.Key...)
	rows.Columns = append(rows.Columns, as(sql.Name(to.Sequence), markSequence))
	marks := sql.Select{Columns: columns("", append(slices.Clone(to.Key), markSequence)...), From: Marks(to).Table, Where: current("")}
	if l.replaces() && l.dtp.Full { // its own postings are being replaced
		rows.Where = sql.Not(openedBy(l.dtp, ""))
		marks.Where = sql.And(marks.Where, sql.Not(markedBy(l.dtp, "")))
	}
	return l.passingWith(sql.Union{rows, marks}, applied, sql.Op(sql.OpGt, sql.Of(applied, markSequence), passing.col(to.Sequence)))
}

func openedBy(d *model.DTP, table string) sql.Expr {
	return sql.In{X: sql.Of(table, opened), Query: requestsOf(d.Address)}
}

func requestsOf(object model.Address) sql.Query {
	return sql.Select{Columns: columns("", "id"), From: Requests.Table, Where: sql.Eq(sql.Name("object"), sql.Text(string(object)))}
}

func markedBy(d *model.DTP, table string) sql.Expr {
	return sql.Eq(sql.Of(table, postedBy), sql.Text(string(d.Address)))
}

// marksAll reports whether only marks can tell which records have overwritten a row, since a
// version may come from a before or reverse image, which overwrites nothing.
func marksAll(d *model.DTP) bool { return d.RecordMode != nil && d.Aggregates(model.Sum) }

// findLate gives the positions of the late records of which nothing applies.
func (l loader) findLate() sql.Query {
	d, to := l.dtp, l.dtp.To
	ofKeys := func(t Table, where, deleted sql.Expr, sequence string) sql.Select {
		q := sql.Select{
			Columns: append(columns(sql.Row, append(slices.Clone(to.Key), position)...), as(deleted, deletes)),
			From:    t.Table, As: sql.Row, Joins: []sql.Join{passing.join(sql.Semi, sql.Row, to.Key...)}, Where: where,
		}
		if to.Sequence != "" {
			q.Columns = append(q.Columns, as(sql.Of(sql.Row, sequence), markSequence))
		}
		return q
	}
	posted := sql.Union{ofKeys(Marks(to), sql.And(current(sql.Row), markedBy(d, sql.Row)), sql.Of(sql.Row, deletes), markSequence)}
	if !marksAll(d) {
		posted = append(posted, ofKeys(Rows(to), sql.And(sql.Op(sql.OpGe, sql.Of(sql.Row, opened), Since), openedBy(d, sql.Row)), sql.False, to.Sequence))
	}
	l.keep(postings, "Find what this DTP has posted to these keys, or deleted.", posted)

	later := sql.Op(sql.OpGt, postings.col(position), passing.col(position))
	if to.Sequence != "" { // the sequence decides, and the position only breaks a tie
		later = sql.And(later, sql.Op(sql.OpGe, postings.col(markSequence), passing.col(to.Sequence)))
	}
	overtaken := l.passingWith(postings.source(), string(postings), later)
	if !l.addsLate() {
		return overtaken
	}
	l.keep(late, "A record that a later one has overtaken still adds to the totals, but overwrites nothing.", overtaken)
	return l.passingWith(postings.source(), string(postings), sql.And(later, sql.Or(postings.col(deletes), passing.col(deletes))))
}

// accepted gives the rows of keyed or results that post, with their position, fields and actions.
func (l loader) accepted(r relation, fields []string) sql.Select {
	table := string(r)
	q := sql.Select{
		Columns: columns(table, append([]string{position}, fields...)...),
		From:    r.source(), Joins: []sql.Join{stacked.join(sql.Anti, table, position)},
	}
	if l.mayBeOutdated() {
		q.Joins = append(q.Joins, outdated.join(sql.Anti, table, position))
	}
	if !l.mixesActions() {
		return q
	}
	sets := r.col(overwrites)
	if l.addsLate() {
		q.Joins = append(q.Joins, late.join(sql.Left, table, position))
		sets = sql.And(sets, sql.IsNull(late.col(position)))
	}
	q.Columns = append(q.Columns, as(r.col(deletes), deletes), as(sets, overwrites))
	return q
}
