package monitor

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"
)

const (
	ordersStack = "/errors/dtp.orders"
	formAction  = `method="post" action="(/errors/dtp.orders[^"]*\?[^"]*)"`
	recordLink  = `href="(/errors/dtp.orders/\d+)"`
)

func TestCorrectAWholeCause(t *testing.T) {
	t.Parallel()
	s := newSite(t, Access{})
	var records []string
	for i := range 30 {
		records = append(records, fmt.Sprintf("1%03d,10,2026-03-01,C1,M1O,1,1.00", i))
	}
	s.deliver("orders_2.csv", append(records, "1001,10,2026-03-01,C1,M10,2,77.00")...)
	s.load(nil)

	page := s.get(ordersStack).shows(http.StatusOK,
		"30 records:", "M1O", "1 record:", "M34", "1 record: held", // the causes
		"orders_2.csv:2 1001", "orders_2.csv:31 held 1001", "orders_2.csv:3 1002", "1–25")
	if field := page.find(`<option selected>([^<]*)`); len(field) != 1 || field[0] != "material" {
		t.Errorf("the form proposes to correct %v, want material", field)
	}
	action := page.find(formAction)[0]
	correct := func(records, field, value string) reply {
		return s.post(action, url.Values{"deed": {"edited"}, "records": {records}, "field": {field}, "value": {value}})
	}
	correct("29", "material", "M10").shows(http.StatusConflict, "now has 30 records")
	correct("30", "material", "").shows(http.StatusBadRequest, "or tick null")
	correct("30", "quantity", "many").shows(http.StatusUnprocessableEntity, "cannot read 'many' as integer")
	correct("30", "material", "M10").shows(http.StatusOK, "Corrected 30 records", "1000 10 2026-03-01 C1 M10")

	s.post(ordersStack+"/replay", nil)
	s.finish().shows(http.StatusOK, "Replay of dtp.orders done", "32 31 1")
	s.get("/").shows(http.StatusOK, "dtp.orders has 1 stacked record", "New data is pending", "dtp.sales")
	s.get("/objects/dso.orders/rows").shows(http.StatusOK, "1001 10 2026-03-01 C1 M10 2 77.00")
}

func TestCorrectAndDiscardOneRecord(t *testing.T) {
	t.Parallel()
	s := newSite(t, Access{})
	s.deliver("orders_2.csv", "0002,10,2026-01-19,C2,M10,12,5040.00", "0007,10,someday,C1,M10,x,1.00")
	s.load(nil)

	holder := s.get(ordersStack).find(recordLink)[0]
	s.get(holder).shows(http.StatusOK, "orders_1.csv, record 3", "It holds 1 record", "5040.00")
	s.post(holder, url.Values{"deed": {"discarded"}}).shows(http.StatusOK, "Discarded 1 record").lacks("M34")
	s.post(holder, url.Values{"deed": {"discarded"}}).shows(http.StatusNotFound, "not in the error stack")

	// What the visitor leaves alone is not edited, although it is unreadable.
	unreadable := s.get(ordersStack).shows(http.StatusOK, "someday").find(recordLink)[0]
	form := url.Values{"deed": {"edited"}, "was.order_date": {"someday"}, "value.order_date": {"someday"}, "was.quantity": {"x"}, "value.quantity": {"y"}}
	if typed := s.post(unreadable, form).shows(http.StatusUnprocessableEntity, "cannot read 'y'").find(`name="value.quantity" value="([^"]*)"`); typed[0] != "y" {
		t.Errorf("the refused form has %q, want what was typed", typed[0])
	}
	form.Set("value.quantity", "3")
	s.post(unreadable, form).shows(http.StatusOK, "Corrected 1 record", "someday C1 M10 3")
	s.get(unreadable).shows(http.StatusOK, "Corrections so far", "quantity x 3")
}

func TestCorrectALineThatCouldNotBeSplit(t *testing.T) {
	t.Parallel()
	s := newSite(t, Access{})
	s.deliver("orders_2.csv", "0007;10", "0008,10,2026-03-01,C1,M10,1,1.00")
	s.load(nil)

	line := s.get(s.get(ordersStack).find(`href="([^"]*reason=unreadable[^"]*)"`)[0]).find(recordLink)[0]
	page := s.get(line).shows(http.StatusOK, "0007;10")
	form := url.Values{"deed": {"edited"}}
	for _, name := range page.find(`name="((?:value|was)\.[^"]*)"`) {
		form.Set(name, "")
	}
	for field, value := range map[string]string{"order_no": "0007", "item": "10", "material": "M10", "quantity": "4"} {
		form.Set(valuePrefix+field, value)
	}
	s.post(line, form).shows(http.StatusOK, "Corrected 1 record")
	s.post(ordersStack+"/replay", nil)
	s.finish()
	s.get("/objects/dso.orders/rows").shows(http.StatusOK, "0007 10 null null M10 4")
}

func TestSemanticGroupAndDerivedStack(t *testing.T) {
	t.Parallel()
	s := newSite(t, Access{})
	s.write("more.hcl", `
dso "whole" {
  semantic_key = [order_no, item]
  fields_from  = datasource.orders
}
dtp "whole" {
  from = datasource.orders
  to   = dso.whole
  errors { semantic_group = [order_no] }
  check "small" { condition = src.amount != 318 }
}
dso "small" {
  semantic_key = [order_no, item]
  fields_from  = dso.orders
}
dtp "small" {
  from = dso.orders
  to   = dso.small
  check "small" { condition = src.amount < 300 }
}`)
	s.load(nil)
	s.get("/errors").shows(http.StatusOK, "dtp.whole 2", "dtp.orders 1")
	s.get("/errors/dtp.whole").shows(http.StatusOK, "orders_1.csv:2 0001 20", "orders_1.csv:1 held 0001 10")
	s.get("/errors/dtp.small").shows(http.StatusOK, "2 records:", "the next run clears them", "318.00", "954.00").lacks("Discard")
}
