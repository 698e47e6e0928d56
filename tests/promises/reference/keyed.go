package reference

import (
	"maps"
	"slices"
)

// keyed is a DSO or a master data object.
type keyed struct {
	*Object
	slots map[string]*slot
}

// slot is all that is known of one key.
type slot struct {
	row     Row // nil while there is none
	applied []posting
}

type posting struct {
	verdict
	dtp *DTP
}

func (k *keyed) rows() (rows []Row) {
	for _, key := range slices.Sorted(maps.Keys(k.slots)) {
		if row := k.slots[key].row; row != nil {
			rows = append(rows, maps.Clone(row))
		}
	}
	return rows
}

func (k *keyed) post(d *DTP, covers func(Row) bool, verdicts []verdict) (outdated int64) {
	replaced := map[string]Row{}
	for key, s := range k.slots {
		switch {
		case !covers(s.row):
		case d.DeleteOverlapping:
			replaced[key], s.row = s.row, nil
		default:
			k.takeBack(s, d)
		}
	}

	for _, v := range verdicts {
		if k.slots[v.key] == nil {
			k.slots[v.key] = &slot{}
		}
		if v.reason == sound && !k.apply(k.slots[v.key], posting{v, d}) {
			outdated++
		}
	}

	// A snapshot keeps the row of a record that it has, but could not post.
	for _, v := range verdicts {
		if s := k.slots[v.key]; s.row == nil && replaced[v.key] != nil {
			s.row = replaced[v.key]
			for _, rule := range d.Rules {
				if rule.By != Overwrite && v.reason != sound {
					s.row[rule.Field] = Null
				}
			}
		}
	}
	return outdated
}

// takeBack removes what a full or derived DTP gave to a row, and the row too if nothing else keeps it.
func (k *keyed) takeBack(s *slot, d *DTP) {
	before := len(s.applied)
	s.applied = slices.DeleteFunc(s.applied, func(p posting) bool { return p.dtp == d })
	if len(s.applied) == before || s.row == nil {
		return
	}
	for _, rule := range d.Rules {
		if !slices.Contains(k.Key, rule.Field) {
			s.row[rule.Field] = Null
		}
	}
	hasData := slices.ContainsFunc(k.Data(), func(f string) bool { return s.row[f] != Null })
	given := slices.ContainsFunc(s.applied, func(p posting) bool { return p.dtp.Full || !p.dtp.Loading() })
	if !hasData && !given {
		s.row = nil
	}
}

// apply reports false if the record is outdated.
func (k *keyed) apply(s *slot, p posting) bool {
	// later is what the record would have come before, had it not waited in the stack.
	later := slices.DeleteFunc(slices.Clone(s.applied), func(q posting) bool { return q.dtp != p.dtp || q.compare(p.Record) <= 0 })
	has := func(e effect) bool { return slices.ContainsFunc(later, func(q posting) bool { return q.effect == e }) }
	overwrites := p.effect == applies

	switch sequence := func(q posting) int { return number(q.result[k.Sequence]) }; {
	case k.Sequence != "":
		if slices.ContainsFunc(s.applied, func(q posting) bool { return sequence(q) > sequence(p) }) ||
			slices.ContainsFunc(later, func(q posting) bool { return sequence(q) == sequence(p) }) {
			return false
		}
	case has(deletes), has(applies) && (p.effect == deletes || !p.dtp.Aggregates(Sum, Min, Max)):
		return false
	case has(applies):
		overwrites = false
	}

	s.applied = append(s.applied, p)
	if p.effect == deletes {
		s.row = nil
		return true
	}
	if s.row == nil {
		s.row = Row{}
	}
	for _, r := range p.dtp.Rules {
		if overwrites || r.By == Sum || r.By != Overwrite && p.effect == applies || slices.Contains(k.Key, r.Field) {
			s.row[r.Field] = r.By.combine(s.row[r.Field], p.result[r.Field])
		}
	}
	return true
}
