package monitor

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"bwc/runtime"
)

func TestEveryPageBeforeTheFirstLoad(t *testing.T) {
	t.Parallel()
	s := newSite(t, Access{})
	s.write("more.hcl", `
view "regions" {
  sql = "select distinct region from ${master_data.customer}"
  fields { region = string }
}
export "sales" {
  from = cube.sales
  csv { path = "out/sales.csv" }
}`)
	s.crawl(func(reply) {})
	s.get("/").shows(http.StatusOK, "Nothing has been loaded yet")
	s.get("/errors").shows(http.StatusOK, "Every error stack is empty")
	s.get("/errors/dtp.orders/replay").shows(http.StatusOK, "This error stack is empty") // where a refused replay leaves its visitor
	s.get("/objects/dso.orders/history?key=0001&key=10").shows(http.StatusOK, "No such row")
	s.hasNoWarehouse()

	s.load(nil)
	s.get("/objects/view.regions/rows").shows(http.StatusOK, "north")
	s.get("/objects/view.regions/sql").shows(http.StatusOK, "select distinct region")
	s.get("/objects/export.sales").shows(http.StatusOK, "out/sales.csv")
}

func TestWrongAddresses(t *testing.T) {
	s := newSite(t, Access{})
	for path, want := range map[string]string{
		"/objects/dso.order":          "Did you mean",
		"/?focus=orders":              "Did you mean",
		"/objects/dtp.orders/rows":    "has no rows",
		"/objects/cube.sales/history": "keeps no versions",
		"/errors/dso.orders":          "not a DTP",
		"/errors/dtp.orders/7":        "not in the error stack",
		"/errors/dtp.sales/7":         "is derived",
		"/requests/9":                 "no request 9",
		"/requests/x/undo":            "not a number",
		"/nowhere":                    "no page",
	} {
		s.get(path).shows(http.StatusNotFound, want)
	}
	s.get("/requests?page=99999999999999999999").shows(http.StatusOK)
	s.post("/run", url.Values{"selectors": {"dtp.order"}}).shows(http.StatusBadRequest, "Did you mean")
}

func TestObjectPages(t *testing.T) {
	t.Parallel()
	s := newSite(t, Access{})
	s.load(nil)
	var many []string
	for i := range 60 {
		many = append(many, fmt.Sprintf("1%03d,10,2026-03-01,C1,M10,1,1.00", i))
	}
	s.deliver("orders_2.csv", append(many, "0001,10,2026-01-12,C1,M10,7,210.00")...)
	s.load(nil)

	s.get("/objects/dso.orders").shows(http.StatusOK, "Rows 65", "cost", "src.quantity", "master_data.material.unit_cost", "cube.sales.margin", "Records", "Duration")
	s.get("/objects/dtp.orders").shows(http.StatusOK, "Stacked records 1", "Lookup product", "Check positive")
	s.get("/objects/datasource.orders/rows").shows(http.StatusOK, "0004 20", "1000 10", "1043 10", "1–50").lacks("1044")
	s.get("/objects/datasource.orders/rows?page=2").shows(http.StatusOK, "1044 10", "1059 10", "0001 10", "51–67").lacks(`rel="next"`)
	s.get("/objects/dso.orders/rows?page=2").shows(http.StatusOK, "1045 10", "51–65")
	s.get("/objects/cube.sales/rows").shows(http.StatusOK, "Total amount 1941.60")
	s.get("/objects/dso.orders/history?key=0001&key=10").shows(http.StatusOK, "created", "orders_1.csv", "150.00", "changed", "orders_2.csv", "210.00")
	s.get("/objects/dso.orders/history?key=0001&key=ten").shows(http.StatusOK, `Cannot read "ten" as integer`)
	s.get("/requests?object=cube.sales&status=ok").shows(http.StatusOK, "dtp.sales ok", "dtp.sales ok").lacks("orders_1.csv")
	s.get("/requests?status=failed").shows(http.StatusOK, "No request matches")
}

func TestFailuresComeFirst(t *testing.T) {
	t.Parallel()
	s := newSite(t, Access{})
	s.load(nil)
	s.deliver("orders_2.csv", "0007,10,2026-03-01,C1,M10,-1,1.00")
	s.post("/run", url.Values{"selectors": {"datasource.orders+"}, "max_errors": {"0"}})
	s.finish().shows(http.StatusOK, "Run of datasource.orders+ failed", "the limit is 0", "skipped, since dtp.orders failed")
	why := s.get("/").shows(http.StatusOK, "dtp.orders failed", "New data is pending").find(`href="([^"]*)">See why`)
	s.get(why[0]).shows(http.StatusOK, "failed", "orders_2.csv, record 1", "the quantity is -1", "Steps")
}

func TestUndoTakesOnlyWhatWasShown(t *testing.T) {
	t.Parallel()
	s := newSite(t, Access{})
	s.load(nil)
	path := s.get("/requests?object=datasource.orders").find(`href="(/requests/\d+)"`)[0] + "/undo"
	agreed := func(want string) url.Values {
		return url.Values{"agreed": s.get(path).shows(http.StatusOK, want, "dtp.sales", "dtp.orders", "datasource.orders").find(`name="agreed" value="([^"]*)"`)}
	}
	stale := agreed("takes back 3 requests")
	s.deliver("orders_2.csv", "0007,10,2026-03-01,C1,M10,1,1.00")
	s.load(nil)

	s.post(path, stale).shows(http.StatusConflict, "Nothing was undone")
	s.post(path, agreed("takes back 5 requests")).shows(http.StatusOK, "Undid 5 requests", "undone")
	s.get("/objects/cube.sales/rows").shows(http.StatusOK, "No rows yet")
	s.get(path).shows(http.StatusOK, "It cannot be undone")
}

func TestBrokenModelShowsItsDiagnostics(t *testing.T) {
	s := newSite(t, Access{})
	s.get("/").shows(http.StatusOK, "Dataflow")
	s.write("more.hcl", `dsos "x" {}`)
	s.get("/requests").shows(http.StatusOK, "The model has errors", "more.hcl")
	s.post("/run", nil).shows(http.StatusConflict, "nothing was changed")
	s.must(os.Remove(filepath.Join(s.dir, "more.hcl")))
	s.get("/").shows(http.StatusOK, "Dataflow").lacks("has errors")
}

func TestARunCanBeStoppedWhileTheModelIsBroken(t *testing.T) {
	t.Parallel()
	s := newSite(t, Access{})
	var once sync.Once
	s.load(func(runtime.Progress) {
		once.Do(func() { // the monitor's run waits for this one
			s.post("/run", nil)
			s.write("more.hcl", `dsos "x" {}`)
			s.get("/run").shows(http.StatusOK, "The model has errors", "Run of everything is still going", "Stop")
			s.post(stopPath, nil).shows(http.StatusOK)
			s.finish().lacks("still going")
		})
	})
	if stopped := s.jobs.latest(); !errors.Is(stopped.Err, errStopped) {
		t.Errorf("the stopped run is %+v", stopped)
	}
}

func TestTheFrontPageTellsOfAChangedModel(t *testing.T) {
	t.Parallel()
	s := newSite(t, Access{})
	s.get("/").lacks("The model has")
	s.load(nil)
	s.get("/").lacks("The model has")

	s.write("more.hcl", `dso "copy" {
  semantic_key = [order_no]
  fields_from  = datasource.orders
}`)
	s.get("/").shows(http.StatusOK, "The model has changed", "The next run makes the changes")

	orders, err := os.ReadFile(filepath.Join(s.dir, "orders.hcl"))
	s.must(err)
	s.write("orders.hcl", strings.Replace(string(orders), "src.quantity > 0", "src.quantity > 10", 1))
	s.get("/").shows(http.StatusOK, "changes that need a decision", "bwc plan", "1 stacked record")
	s.post("/run", nil)
	s.finish().shows(http.StatusOK, "changes that need your decision")
}

func TestPagesThatNeedAFieldWhichIsNotAppliedPointToThePlan(t *testing.T) {
	t.Parallel()
	s := newSite(t, Access{})
	s.load(nil)
	record := s.get("/errors/dtp.orders").find(`href="(/errors/dtp.orders/\d+)"`)[0]
	orders, err := os.ReadFile(filepath.Join(s.dir, "orders.hcl"))
	s.must(err)
	s.write("orders.hcl", strings.Replace(string(orders), "item       = integer", "item = integer\nnote = string", 1))

	for _, path := range []string{"/objects/dso.orders/rows", "/objects/dso.orders/history?key=0001&key=10", "/errors/dtp.orders", record} {
		s.get(path).shows(http.StatusConflict, "The model has changed", "bwc plan")
	}
	for _, path := range []string{"/", "/errors", "/objects/dso.orders", "/objects/datasource.orders/rows", "/objects/cube.sales/rows"} {
		s.get(path).shows(http.StatusOK)
	}
	s.get("/requests/99").shows(http.StatusNotFound)
}

func TestAnotherWritersRunIsSeenLive(t *testing.T) {
	t.Parallel()
	s := newSite(t, Access{})
	before := s.get("/activity").lacks("data-busy")
	var seen bool
	s.load(func(p runtime.Progress) {
		if p.Object != "dtp.sales" || p.Step < 2 || seen {
			return
		}
		seen = true
		s.get("/activity").shows(http.StatusOK, "dtp.sales")
		s.get("/run").shows(http.StatusOK, "bwc run by", fmt.Sprintf("Step %d of %d", p.Step, p.Steps), "Done so far", "dtp.orders ok")
		s.get("/objects/datasource.orders/rows").shows(http.StatusOK, "M34")
		s.get("/errors/dtp.orders").shows(http.StatusOK, "M34")

		s.post("/run", nil).shows(http.StatusOK, "Run of everything running")
		s.post("/run", nil).shows(http.StatusConflict, "a run is still going")
		s.post("/run/stop", nil)
		s.jobs.running.Wait()
		if stopped := s.jobs.latest(); !errors.Is(stopped.Err, errStopped) || len(stopped.Outcomes) > 0 {
			t.Errorf("the stopped run is %+v", stopped)
		}
	})
	if !seen {
		t.Fatal("dtp.sales reported no progress")
	}
	s.get("/run").shows(http.StatusOK, "It was stopped", "not run")
	s.deliver("orders_2.csv", "0007,10,2026-03-01,C1,M10,1,1.00")
	s.load(nil)
	s.get("/run").shows(http.StatusOK, "Latest requests", "orders_2.csv")
	if s.get("/activity").lacks("data-busy").html == before.html {
		t.Error("the stamp has not changed, so open pages stay stale")
	}
}

func TestVisitorsDoNotKeepAWriterOut(t *testing.T) {
	t.Parallel()
	s := newSite(t, Access{})
	s.load(nil)
	var visitors, visiting sync.WaitGroup
	done := make(chan struct{})
	for range 8 {
		visiting.Add(1)
		arrived := sync.OnceFunc(visiting.Done)
		visitors.Go(func() {
			defer arrived()
			for {
				select {
				case <-done:
					return
				default:
					s.get("/").shows(http.StatusOK)
					arrived()
				}
			}
		})
	}
	defer visitors.Wait()
	defer close(done)
	visiting.Wait()
	s.load(nil) // gives up if it does not get the lock
}

func TestFocus(t *testing.T) {
	s := newSite(t, Access{})
	shown := s.get("/?focus=master_data.material").shows(http.StatusOK, "7 of 11 objects").find(`data-object="([^"]*)"`)
	want := []string{"datasource.materials", "dtp.materials", "master_data.material", "dtp.orders", "dso.orders", "dtp.sales", "cube.sales"}
	if diff := cmp.Diff(want, shown); diff != "" {
		t.Error(diff)
	}
}
