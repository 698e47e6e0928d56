package lineage_test

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"

	"bwc/compiler"
	"bwc/compiler/lineage"
	"bwc/compiler/model"
	"bwc/spec"
)

func TestLineage(t *testing.T) {
	project, _ := spec.Load(os.DirFS("../testdata"))
	m, diags := compiler.Compile(project, compiler.Options{})
	if m == nil {
		t.Fatal(diags)
	}
	trace := func(object model.Address, field string) lineage.Lineage {
		return lineage.New(m).Trace(model.Subject{Object: object, Field: field})
	}
	asJSON, err := json.Marshal(trace("datasource.orders", "id"))
	if err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct{ got, want string }{
		"an object": {trace("dso.orders", "").Tree(), `dso.orders comes from
├─ datasource.orders  (dtp.orders)
├─ master_data.plant  (dtp.orders, lookup)
│  └─ datasource.plants  (dtp.plants)
└─ master_data.country  (dtp.orders, lookup)
   └─ datasource.countries  (dtp.countries)

dso.orders goes into
└─ cube.taxes  (dtp.a_taxes)
   └─ view.top  (view)
      └─ export.top  (export)
`},
		"a field, through a lookup that uses another": {trace("cube.taxes", "tax").Tree(), `cube.taxes.tax comes from
├─ dso.orders.tax  (dtp.a_taxes)
│  ├─ datasource.orders.net  (dtp.orders: src.net * lookup.land.tax)
│  ├─ master_data.country.tax  (dtp.orders: src.net * lookup.land.tax)
│  │  └─ datasource.countries.tax  (dtp.countries)
│  ├─ master_data.plant.country  (dtp.orders, lookup key)
│  │  └─ datasource.plants.country  (dtp.plants)
│  ├─ master_data.country.country  (dtp.orders, lookup key)
│  │  └─ datasource.countries.country  (dtp.countries)
│  ├─ datasource.orders.plant  (dtp.orders, lookup key)
│  └─ master_data.plant.plant  (dtp.orders, lookup key)
│     └─ datasource.plants.plant  (dtp.plants)
└─ dso.orders.status  (dtp.a_taxes, filter: src.status != "draft")
   └─ datasource.orders.status  (dtp.orders)

cube.taxes.tax goes into
└─ view.top  (view)
   └─ export.top  (export)
`},
		"what is reached twice": {trace("master_data.plant", "plant").Tree(), `master_data.plant.plant comes from
└─ datasource.plants.plant  (dtp.plants)

master_data.plant.plant goes into
├─ dso.orders.plant  (dtp.orders, master data check)
│  └─ cube.taxes.plant  (dtp.a_taxes)
│     └─ view.top  (view)
│        └─ export.top  (export)
└─ dso.orders.tax  (dtp.orders, lookup key)
   └─ cube.taxes.tax  (dtp.a_taxes)
      └─ view.top  (view), see above
`},
		"a view's field": {trace("view.top", "tax").Upstream[0].From.String(), "cube.taxes"},
		"a filtered field, in Mermaid": {trace("dso.orders", "status").Mermaid(), `flowchart LR
  n1["dso.orders.status"]
  n2["datasource.orders.status"]
  n3["cube.taxes"]
  n4["view.top"]
  n5["export.top"]
  n2 -->|"dtp.orders"| n1
  n1 -.->|"dtp.a_taxes, filter"| n3
  n3 -->|"view"| n4
  n4 -->|"export"| n5
  style n1 stroke-width:3px
`},
		"JSON": {string(asJSON), `{"subject":"datasource.orders.id","upstream":[],` +
			`"downstream":[{"from":"datasource.orders.id","to":"dso.orders.id","role":"rule","dtp":"dtp.orders"}]}`},
	} {
		if diff := cmp.Diff(c.want, c.got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
