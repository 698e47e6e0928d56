package trino

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/klauspost/compress/zstd"

	"bwc/compiler/sql"
)

// The head holds the views, so that bwc reads them as of one commit, and spares the cluster all that is
// empty. For other programs, they are published as views of the cluster's, which look the head up.

// view is a query's text, around the tables and views that it reads.
type view struct {
	Parts []string `json:"parts"`
	Reads []string `json:"reads"`
}

func newView(q sql.Query) view {
	var tables []string
	mark := "t" + strings.ToLower(rand.Text())
	text := sql.Trino.Locating(func(t sql.Table) sql.Table {
		tables = append(tables, qualified(t))
		return sql.Table{Name: fmt.Sprint(mark, len(tables)-1, mark)}
	}).Print(q, sql.Bindings{})

	var v view
	for i, piece := range strings.Split(text, mark) {
		if i%2 == 0 {
			v.Parts = append(v.Parts, piece)
			continue
		}
		index, _ := strconv.Atoi(piece)
		v.Reads = append(v.Reads, tables[index])
	}
	return v
}

func (v view) query() sql.Query {
	q := sql.Raw{Parts: v.Parts}
	for _, name := range v.Reads {
		q.Args = append(q.Args, unqualified(name))
	}
	return q
}

func unqualified(name string) sql.Table {
	schema, table, _ := strings.Cut(name, ".")
	return sql.Table{Schema: schema, Name: table}
}

// views is stored compressed, since the head has to fit into one statement.
type views map[string]view

func (v views) MarshalJSON() ([]byte, error) {
	text, err := json.Marshal(map[string]view(v))
	if err != nil {
		return nil, err
	}
	return json.Marshal(zstd.EncodeTo(nil, text))
}

func (v *views) UnmarshalJSON(data []byte) error {
	var packed []byte
	if err := json.Unmarshal(data, &packed); err != nil {
		return err
	}
	text, err := zstd.DecodeTo(nil, packed)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, (*map[string]view)(v))
}

// publishViews follows a commit that has changed tables or views, even that of a process which has died.
// That commit stands in any case, so a failure here is only a warning.
func (e *Engine) publishViews(ctx context.Context) {
	if err := e.catchUpViews(ctx); err != nil && e.broken == nil {
		e.options.Log.Warn().Err(err).Msg("the views that other programs read are out of date; the next run tries again")
	}
}

func (e *Engine) catchUpViews(ctx context.Context) error {
	next := e.head.Load().next()
	if len(next.Unpublished) == 0 {
		return nil
	}
	for len(next.Unpublished) > 0 {
		var ready, blocked []string
		for _, name := range next.Unpublished {
			if slices.ContainsFunc(next.Views[name].Reads, func(read string) bool { return slices.Contains(next.Unpublished, read) }) {
				blocked = append(blocked, name)
			} else {
				ready = append(ready, name)
			}
		}
		if err := inParallel(ctx, ready, e.publishView); err != nil {
			return err
		}
		next.Unpublished = blocked
	}
	// No view reads the logs of dropped tables any more.
	named := slices.Collect(maps.Values(next.Tables))
	maps.DeleteFunc(next.Logs, func(name string, _ *log) bool { return !slices.Contains(named, name) })
	return e.swap(context.WithoutCancel(ctx), next)
}

func (e *Engine) publishView(ctx context.Context, name string) error {
	h, table := e.head.Load(), unqualified(name)
	statement := "DROP VIEW IF EXISTS " + e.name(table.Schema, table.Name)
	if v, ok := h.Views[name]; ok {
		statement = e.spell(sql.CreateView{View: table, Query: v.query()})
	} else if log, l := h.logOf(table); l != nil {
		statement = e.spell(sql.CreateView{View: table, Query: e.publishedRows(log)})
	}
	_, err := e.exec(ctx, statement)
	return err
}

// publishedRows names the head first, so that a reader's snapshot of the log is no older than that of the head.
func (e *Engine) publishedRows(log string) sql.Query {
	published := fmt.Sprintf("WITH published AS (SELECT batch FROM %s, UNNEST(CAST(json_extract(state, %s) AS ARRAY(VARCHAR))) AS t (batch))\n",
		e.name(sql.LogSchema, headTable), sql.Trino.Literal("$.logs."+log+".batches"))
	counts := sql.In{X: sql.Name(sql.LogBatch), Query: sql.Select{From: sql.Table{Name: "published"}}}
	return sql.Raw{Parts: []string{published + e.spell(replay(log, counts, true))}}
}
