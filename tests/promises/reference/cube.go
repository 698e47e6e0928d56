package reference

import (
	"maps"
	"slices"
)

// cube keeps every record that was posted to it.
type cube struct {
	*Object
	facts []posting
}

func (c *cube) post(d *DTP, covers func(Row) bool, verdicts []verdict) int64 {
	c.facts = slices.DeleteFunc(c.facts, func(p posting) bool { return p.dtp == d && covers(p.result) })
	for _, v := range verdicts {
		if v.reason == sound {
			c.facts = append(c.facts, posting{v, d})
		}
	}
	return 0
}

func (c *cube) rows() (rows []Row) {
	totals, records := map[string]Row{}, map[string]int{}
	for _, fact := range c.facts {
		key := fact.result.Text(c.Key)
		row := maps.Clone(fact.result)
		for _, f := range c.Data() {
			row[f] = Sum.combine(Sum.combine("0", totals[key][f]), row[f])
		}
		totals[key] = row
		if fact.effect == onlySums { // a before or reverse image cancels a record
			records[key]--
		} else {
			records[key]++
		}
	}
	for _, key := range slices.Sorted(maps.Keys(totals)) {
		if records[key] != 0 || slices.ContainsFunc(c.Data(), func(f string) bool { return totals[key][f] != "0" }) {
			rows = append(rows, totals[key])
		}
	}
	return rows
}
