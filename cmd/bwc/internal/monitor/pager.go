package monitor

import (
	"net/url"
	"strconv"

	"bwc/runtime"
)

// pager leads through a long list without counting it.
type pager struct {
	// First and Last number the items that are shown, from 1.
	First, Last int64
	// Previous and Next are links, if there are such pages.
	Previous, Next string

	number, size int64
	link         func(number int64) string
}

// pager returns the pager whose page number is in a parameter. Its links keep some other parameters.
func (v visit) pager(name string, size int64, keep ...string) *pager {
	number, _ := strconv.ParseInt(v.param(name), 10, 32)
	return &pager{number: max(number, 1), size: size, link: func(number int64) string {
		query := v.params(keep...)
		query.Set(name, strconv.FormatInt(number, 10))
		return "?" + query.Encode()
	}}
}

// params returns those of the named parameters that the visit has.
func (v visit) params(names ...string) url.Values {
	all, some := v.URL.Query(), url.Values{}
	for _, name := range names {
		if all.Has(name) {
			some[name] = all[name]
		}
	}
	return some
}

// window is the items to read. It has one too many, which shows whether there is a next page.
func (p *pager) window() runtime.Window {
	return runtime.Window{Offset: (p.number - 1) * p.size, Limit: p.size + 1}
}

// turn returns the page, given the items from the start of its window on.
func turn[T any](p *pager, items []T) []T {
	if p.number > 1 {
		p.Previous = p.link(p.number - 1)
	}
	if int64(len(items)) > p.size {
		items, p.Next = items[:p.size], p.link(p.number+1)
	}
	p.First, p.Last = p.window().Offset+1, p.window().Offset+int64(len(items))
	return items
}
