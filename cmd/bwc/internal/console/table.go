package console

import (
	"io"
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"
)

// Table is rows of text in aligned columns.
type Table struct {
	Columns []Column
	Rows    [][]string
	Indent  string
}

// Column is a column of a Table. A table whose columns have no names has no header.
type Column struct {
	Name  string
	Right bool
	// Style, if set, picks the style of each cell from its text.
	Style func(string) Style
}

// Add appends a row.
func (t *Table) Add(cells ...string) { t.Rows = append(t.Rows, cells) }

// Table prints a table.
func (s *Stream) Table(t Table) {
	w := table.NewWriter()
	w.SetStyle(table.Style{Box: table.BoxStyle{PaddingRight: "  "}})

	header, configs, named := make(table.Row, len(t.Columns)), make([]table.ColumnConfig, len(t.Columns)), false
	for i, c := range t.Columns {
		header[i], named = s.paint(Strong, Escape(c.Name)), named || c.Name != ""
		configs[i] = table.ColumnConfig{Number: i + 1, Align: text.AlignLeft}
		if c.Right {
			configs[i].Align = text.AlignRight
		}
	}
	w.SetColumnConfigs(configs)
	if named {
		w.AppendRow(header)
	}
	for _, cells := range t.Rows {
		row := make(table.Row, len(cells))
		for i, cell := range cells {
			style := Plain
			if pick := t.Columns[i].Style; pick != nil {
				style = pick(cell)
			}
			row[i] = s.paint(style, Escape(cell))
		}
		w.AppendRow(row)
	}

	var lines strings.Builder
	for line := range strings.Lines(w.Render()) {
		lines.WriteString(strings.TrimRight(t.Indent+line, " \n") + "\n")
	}
	_, _ = io.WriteString(s, lines.String()) // Close reports it
}
