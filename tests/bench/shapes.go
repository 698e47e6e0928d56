package main

import (
	"fmt"
	"strings"
)

// shape is a load into a DSO that stresses one thing.
type shape struct {
	name     string
	fewer    int    // how many times fewer records it has than the others
	key      string // SQL for the key of record i
	fields   string // in HCL
	values   string // SQL for those fields
	dtp      string // more of the DTP
	snapshot bool
}

func numbered(n int, format, separator string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(parts, separator)
}

// shapes times a first load and a second one that changes 1% of the keys, against the plainest shape.
func (b *bench) shapes() {
	const plainKey, plainFields, plainValues = "'K' || i", "name = string\namount = decimal(15, 2)", "'name ' || hash(i) % 1000 AS name, (i % 9000 + v) || '.25' AS amount"
	lookups := numbered(10, "lookup \"l%d\" {\nfrom = master_data.code\non = { code = src.name }\n}", "\n") +
		"\nrules { name = \"" + numbered(10, "${lookup.l%d.text}", "") + "\" }"
	var plain [2]sample
	for i, s := range []shape{
		{name: "three fields", key: plainKey, fields: plainFields, values: plainValues},
		{name: "200 columns, a 50th of the records", fewer: 50, key: plainKey,
			fields: numbered(100, "n%[1]d = integer\ns%[1]d = string", "\n"), values: numbered(100, "hash(i, %[1]d) %% 1000 + v AS n%[1]d, 's' || hash(i, %[1]d) %% 50 AS s%[1]d", ", ")},
		{name: "texts of 2,000 characters, a 50th of the records", fewer: 50, key: plainKey, fields: "body = string", values: "repeat(md5(i || '/' || v), 62) AS body"},
		{name: "UUID keys", key: "md5(i::VARCHAR)::UUID", fields: plainFields, values: plainValues},
		{name: "one key in half of the records", key: "if(i % 2 = 0, 'hot', 'K' || i)", fields: plainFields, values: plainValues},
		{name: "ten lookups", key: plainKey, fields: plainFields, values: plainValues, dtp: lookups},
		{name: "summed fields, 100 records to a key", key: "'K' || hash(i) % 10000", fields: plainFields, values: plainValues, dtp: "rules { amount = sum(src.amount) }"},
		{name: "a snapshot", key: plainKey, fields: plainFields, values: plainValues, snapshot: true},
	} {
		first, second := b.loadShape(s)
		if i == 0 {
			plain = [2]sample{first, second}
			continue
		}
		within(fmt.Sprintf("First load with %s, against %s records of three fields", s.name, count(b.records/5)), first, plain[0], 0)
		within("1% of those changed, likewise", second, plain[1], 0)
	}
}

func (b *bench) loadShape(s shape) (first, second sample) {
	delivery, changed := "delta", "WHERE v = 1"
	if s.snapshot {
		delivery, changed = "snapshot", ""
	}
	model := strings.NewReplacer(`"delta" # delivery`, `"`+delivery+`"`, "# fields", s.fields, "# dtp", s.dtp).Replace(workload("shape.hcl"))
	p := b.newProject(model, 0)
	p.generate("codes.csv", "SELECT 'name ' || i AS code, i AS text FROM range(1000) t(i)").bwc("run")
	records := func(version, where string) string {
		return fmt.Sprintf("SELECT %s AS id, %s FROM (SELECT i, %s AS v FROM range(%d) t(i)) %s", s.key, s.values, version, b.records/5/max(s.fewer, 1), where)
	}
	first = p.generate("inbox/1.csv", records("0", "")).time("run")
	return first, p.generate("inbox/2.csv", records("(hash(i, 7) % 100 = 0)::INT", changed)).time("run")
}
