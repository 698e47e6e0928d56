package main

import (
	"fmt"
	"os"
)

// cases times bwc test on the project of bwc init. Each case takes orders of its own through the DSO
// into the cube, on the master data that all share.
func (b *bench) cases() {
	p := b.newProject("", 0)
	check(os.Remove(p.path("model.hcl")))
	p.bwc("init")
	for n := 1; n <= 100; n++ {
		p.write(fmt.Sprintf("tests/timed_%d/given/orders.csv", n), fmt.Sprintf("order_no,item,order_date,customer,material,quantity,amount\n"+
			"%[1]d,10,2026-01-12,C1,M10,1,%[1]d.00\n%[1]d,20,2026-01-12,C1,M10,1,1.00\n", n))
		p.write(fmt.Sprintf("tests/timed_%d/expect/cube.sales.csv", n), fmt.Sprintf("region,amount,items\nnorth,%d.00,2\n", n+1))
	}
	within("`test` on 100 small cases, against on one", p.timeReading("test", "timed_*"), p.timeReading("test", "timed_1"), 20)
}
