package reference

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// Counts gives each record of a request one outcome.
type Counts struct{ Read, Posted, Filtered, Outdated, Stacked int64 }

// request is a DTP's request, with all that it saw, so that it can be run again.
type request struct {
	id         int
	dtp        *DTP
	replay     bool
	deliveries []*delivery
	replayed   []Stacked
	inputs     map[*Object][]Row
	edits      edits

	// movesNoData is set for one that only marks its deliveries as fetched.
	movesNoData          bool
	undone, staysFetched bool
}

// state is what a series of requests leads to.
type state struct {
	targets map[*Object]target
	stacks  map[*DTP][]verdict
}

// target is a DSO, a master data object or a cube.
type target interface {
	rows() []Row
	// post takes back what a DTP posted to the part that covers selects, and applies the sound verdicts.
	post(d *DTP, covers func(Row) bool, verdicts []verdict) (outdated int64)
}

func newState() *state { return &state{map[*Object]target{}, map[*DTP][]verdict{}} }

func (s *state) target(o *Object) target {
	switch {
	case s.targets[o] != nil:
	case o.Keyed():
		s.targets[o] = &keyed{o, map[string]*slot{}}
	default:
		s.targets[o] = &cube{Object: o}
	}
	return s.targets[o]
}

// perform runs a request, and returns the least error limit under which it would not have failed.
func (s *state) perform(r *request) (counts Counts, errors int) {
	d := r.dtp
	stack := slices.DeleteFunc(s.stacks[d], func(v verdict) bool { return r.edits.discarded(v.Record) })
	records := r.records(stack)
	covers := r.covers(records)
	stack = slices.DeleteFunc(stack, func(v verdict) bool { return r.replays(v) || covers(v.Delivered) })

	var verdicts []verdict
	for _, record := range records {
		if r.edits.discarded(record) {
			continue
		}
		counts.Read++
		if v := evaluate(d, record, r.edits.values(record), r.inputs); v.effect == filtered {
			counts.Filtered++
		} else {
			verdicts = append(verdicts, v)
		}
	}
	if d.From.Snapshot && d.To.Sequence == "" {
		markDuplicates(d, verdicts)
	}
	if errors = len(failing(verdicts)); d.DeleteOverlapping && unplaceable(d, records, verdicts) {
		errors = math.MaxInt
	}
	if d.Loading() {
		markHeld(stack, verdicts)
	}

	s.stacks[d] = append(stack, failing(verdicts)...)
	counts.Stacked = int64(len(failing(verdicts)))
	counts.Outdated = s.target(d.To).post(d, covers, verdicts)
	counts.Posted = int64(len(verdicts)) - counts.Stacked - counts.Outdated
	return counts, errors
}

func failing(verdicts []verdict) []verdict {
	return slices.DeleteFunc(slices.Clone(verdicts), func(v verdict) bool { return v.reason == sound })
}

// replays reports whether a request took a record from the stack. One that an undo has put back since, it never saw.
func (r *request) replays(v verdict) bool {
	return slices.ContainsFunc(r.replayed, func(s Stacked) bool { return s.compare(v.Record) == 0 })
}

// records returns what a request reads, in order.
func (r *request) records(stack []verdict) (records []Record) {
	switch {
	case r.replay:
		for _, v := range stack {
			if r.replays(v) {
				records = append(records, v.Record)
			}
		}
	case r.dtp.Loading():
		for _, d := range r.deliveries {
			records = append(records, d.records...)
		}
	default:
		for _, row := range r.inputs[r.dtp.From] {
			records = append(records, Record{Delivered: row})
		}
	}
	slices.SortStableFunc(records, Record.compare)
	return records
}

// covers returns the test for the rows and the stacked records that a request replaces. A derived
// DTP always replaces all: that it may compute only the changes must make no difference.
func (r *request) covers(records []Record) func(Row) bool {
	d := r.dtp
	return func(row Row) bool {
		switch selection := d.From.Selection; {
		case r.replay:
			return false
		case d.DeleteOverlapping && len(selection) > 0:
			return slices.ContainsFunc(records, func(record Record) bool { return record.Delivered.Text(selection) == row.Text(selection) })
		}
		return d.DeleteOverlapping || d.Full || !d.Loading()
	}
}

// unplaceable reports whether a snapshot has a record of which nobody can tell what it replaces.
func unplaceable(d *DTP, records []Record, verdicts []verdict) bool {
	for _, f := range d.From.Selection {
		if slices.ContainsFunc(records, func(r Record) bool { return r.Delivered[f] == Garbled }) {
			return true
		}
	}
	return d.To.Keyed() && slices.ContainsFunc(verdicts, func(v verdict) bool { return v.key == Null })
}

// markDuplicates faults the records of a snapshot that disagree about a key.
func markDuplicates(d *DTP, verdicts []verdict) {
	for i, a := range verdicts {
		for _, b := range verdicts {
			differ := func(r Rule) bool { return r.By == Overwrite && a.result[r.Field] != b.result[r.Field] }
			if a.key != Null && a.key == b.key && a.place == b.place && slices.ContainsFunc(d.Rules, differ) {
				verdicts[i].fault(duplicateKey)
			}
		}
	}
}

// markHeld holds each record behind a stacked one of its key, and with a stacked one of its group.
func markHeld(stack, verdicts []verdict) {
	for changed := true; changed; {
		changed = false
		stacked := slices.Concat(stack, failing(verdicts))
		for i, v := range verdicts {
			if v.reason == sound && slices.ContainsFunc(stacked, func(s verdict) bool {
				return v.key != Null && s.key == v.key && s.compare(v.Record) < 0 || v.group != Null && s.group == v.group && s.place <= v.place
			}) {
				verdicts[i].reason, changed = held, true
			}
		}
	}
}

// Record is a record as it was delivered.
type Record struct {
	File      string
	Number    int // in its file, from 1
	Delivered Row
	// delivery is the id of its request in the PSA, and place orders those.
	delivery, place int
}

func (r Record) compare(other Record) int {
	return cmp.Or(cmp.Compare(r.place, other.place), cmp.Compare(r.Number, other.Number))
}

// edits is a DTP's edits and discards, oldest first.
type edits []edit

type edit struct {
	record Record
	values Row // nil for a discard
}

// sticksTo finds the record again after a reload, but takes no record of a newer snapshot for it.
func (e edit) sticksTo(r Record) bool {
	old := e.record
	return r.File == old.File && r.Number == old.Number && maps.Equal(r.Delivered, old.Delivered) && r.delivery >= old.delivery && r.place <= old.place
}

func (es edits) discarded(r Record) bool {
	return slices.ContainsFunc(es, func(e edit) bool { return e.sticksTo(r) && e.values == nil })
}

func (es edits) values(r Record) Row {
	row := maps.Clone(r.Delivered)
	for _, e := range es {
		if e.sticksTo(r) {
			maps.Copy(row, e.values)
		}
	}
	return row
}
