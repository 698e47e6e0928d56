package main

import (
	"fmt"
	"strings"
)

// ordersLike gives records of the orders workload's shape for the keys that an expression of i makes.
func ordersLike(records int, key string) string {
	return fmt.Sprintf(`SELECT lpad((k // 4 + 1000000)::VARCHAR, 10, '0') AS order_no, (k %% 4 + 1) * 10 AS item,
		DATE '2024-09-01' AS order_date, 'C' || lpad((hash(k) %% 200000)::VARCHAR, 7, '0') AS customer,
		'M' || lpad((hash(k, 1) %% 200000)::VARCHAR, 7, '0') AS material, 'P1' AS plant, 1 + i %% 50 AS quantity,
		(i %% 9000) || '.50' AS amount, 'EUR' AS currency, 'open' AS status, 'ref ' || i AS note
		FROM (SELECT i, (%s)::BIGINT AS k FROM range(%d) t(i))`, key, records)
}

func (b *bench) tenfold() {
	measure := func(records int, flags ...string) (first, spread, recent sample) {
		p := b.ordersProject(workload("model.hcl"), records)
		first = p.deliver("orders_0.csv").bwc(append([]string{"run"}, flags...)...)
		spread = p.deliver("orders_2.csv").time("run")
		recent = p.generate("inbox/orders_3.csv", ordersLike(1000, fmt.Sprint(records-500, " + i"))).time("run")
		return first, spread, recent
	}
	first, spread, recent := measure(b.records)
	bigFirst, bigSpread, bigRecent := measure(10*b.records, "--memory-limit", "2GB", "--threads", "2")
	sizes := fmt.Sprintf("%s rows, against %s", count(10*b.records), count(b.records))
	within("First load in 2 GB: "+sizes, bigFirst, first, 12)
	within("1,000 records into "+sizes, bigSpread, spread, 3)
	within("1,000 recent keys into "+sizes, bigRecent, recent, 1.5)
}

func (b *bench) bigLookup() {
	measure := func(rows int) sample {
		p := b.newProject(strings.Replace(workload("model.hcl"), "data/materials.csv", "materials.csv", 1), b.records)
		p.generate("materials.csv", fmt.Sprintf(
			"SELECT 'M' || lpad(i::VARCHAR, 8, '0') AS material, 'G' || (i %% 200) AS matl_group, (i %% 500) || '.25' AS unit_cost FROM range(%d) t(i)", rows))
		p.bwc("run")
		p.generate("inbox/orders_1.csv", fmt.Sprintf(
			"SELECT * REPLACE ('M' || lpad((hash(note) %% %d)::VARCHAR, 8, '0') AS material) FROM %s", rows, textOf("orders_1.csv")))
		return p.time("run")
	}
	big, small := 4*b.records, b.records/25
	within(fmt.Sprintf("%s records looked up in %s rows, against in %s", count(b.records/100), count(big), count(small)), measure(big), measure(small), 3)
}

func (b *bench) longHistory() {
	const size, early = 100, 10
	p := b.ordersProject(workload("model.hcl"), b.records)
	p.deliver("orders_0.csv").bwc("run")
	p.sql("", fmt.Sprintf("COPY (SELECT *, (row_number() OVER () - 1) // %d + 1 AS delta FROM (%s)) TO 'deltas' (FORMAT csv, PARTITION_BY delta)",
		size, ordersLike(size*b.deltas, fmt.Sprintf("if(i %% 2 = 0, hash(i) %% %d, %[1]d + i)", b.records))))

	type times struct{ load, status, query sample }
	measured := map[int]times{}
	var loads []sample
	for i := 1; i <= b.deltas; i++ {
		p.write(fmt.Sprintf("inbox/orders_%d.csv", i), p.read(fmt.Sprintf("deltas/delta=%d/data_0.csv", i)))
		loads = append(loads, p.bwc("run"))
		if i == early || i == b.deltas {
			measured[i] = times{median(loads[i-5:]), p.timeReading("status"), p.timeReading("query", "select region, sum(amount) from cube.sales group by 1")}
		}
	}
	first, last, after := measured[early], measured[b.deltas], fmt.Sprintf("after %s deltas, against after %d", count(b.deltas), early)
	within("A small delta "+after, last.load, first.load, 1.5)
	within("`status` "+after, last.status, first.status, 1.5)
	within("A cube query "+after, last.query, first.query, 1.5)
}
