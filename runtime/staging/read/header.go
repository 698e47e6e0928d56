package read

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"slices"
	"strings"

	"bwc/compiler/model"
)

// dialect is how a CSV file sets its cells apart. An empty quote is none.
type dialect struct{ delimiter, quote string }

// split returns the cells of the record with which text begins, and its length.
func (d dialect) split(text string) (cells []string, length int) {
	const mostLines = 20 // of one record in the head of a file
	length = lineLength(text)
	if d.quote == "" || !strings.Contains(text[:length], d.quote) {
		return strings.Split(strings.TrimRight(text[:length], "\r\n"), d.delimiter), length
	}
	// encoding/csv knows one quote, and delimiters of one character.
	in := strings.NewReplacer(d.delimiter, "\x1F", d.quote, `"`, `"`, "\x1E", "\r\n", "\n", "\r", "\n")
	out := strings.NewReplacer("\x1F", d.delimiter, `"`, d.quote, "\x1E", `"`)
	for end, lines := length, 0; lines < mostLines; end, lines = end+lineLength(text[end:]), lines+1 {
		if strings.Count(text[:end], d.quote)%2 == 0 {
			length = end
			break
		}
	}
	reader := csv.NewReader(strings.NewReader(in.Replace(text[:length])))
	reader.Comma, reader.LazyQuotes, reader.TrimLeadingSpace = '\x1F', true, true
	cells, _ = reader.Read() // with lazy quotes, any text is a record
	for i, cell := range cells {
		cells[i] = out.Replace(cell)
	}
	if _, err := reader.Read(); err == nil { // the quote was a stray one, and the record ends with its line
		length = lineLength(text)
	}
	return cells, length
}

// lineLength returns the length of the first line, with its end.
func lineLength[Text string | []byte](text Text) int {
	for i := range len(text) {
		switch {
		case text[i] == '\r' && i+1 < len(text) && text[i+1] == '\n':
			return i + 2
		case text[i] == '\r' || text[i] == '\n':
			return i + 1
		}
	}
	return len(text)
}

// isRule reports whether a line only decorates a list.
func (d dialect) isRule(line string) bool {
	return strings.Contains(line, "---") && strings.Trim(line, "-+ \r\n"+d.delimiter) == ""
}

func (d dialect) isBlank(line string) bool {
	return strings.Trim(line, " \t\r\n\x1A"+d.delimiter+d.quote) == ""
}

// sample returns the first records of text that are not blank.
func (d dialect) sample(text string) (records [][]string) {
	for text != "" && len(records) < 50 {
		cells, length := d.split(text)
		if filled(cells) > 0 && !d.isRule(text[:length]) {
			records = append(records, cells)
		}
		text = text[length:]
	}
	return records
}

// usualWidth returns the number of cells that most records have, and how many have it.
func usualWidth(records [][]string) (width, count int) {
	counts := map[int]int{}
	for _, cells := range records {
		counts[len(cells)]++
	}
	for w, n := range counts {
		if n > count || n == count && w > width {
			width, count = w, n
		}
	}
	return width, count
}

// layout is what the head of a CSV file says about the rest.
type layout struct {
	dialect
	at positions
	// start and end enclose the header, or the place where it would be.
	start, end int
	header     []string
	// A record has width cells, of which those after the first least may be left out.
	width, least int
	// framed is set for a list as SAP prints it, with | around each line.
	framed bool
}

// dialects returns those in which a file may be written, and the length of a first line that names its delimiter.
func dialects(head string, r model.Reader) (candidates []dialect, skip int) {
	delimiters := []string{",", ";", "\t", "|"}
	first := head[:lineLength(head)]
	if named, ok := strings.CutPrefix(strings.Trim(first, "\"\r\n"), "sep="); ok && named != "" && strings.Trim(named, named[:1]) == "" {
		delimiters, skip = []string{named[:1]}, len(first)
	}
	if r.Delimiter != "" {
		delimiters = []string{r.Delimiter}
	}
	quote := `"`
	if r.Quote != nil {
		quote = *r.Quote
	}
	for _, delimiter := range delimiters {
		candidates = append(candidates, dialect{delimiter, quote})
	}
	return candidates, skip
}

// findLayout searches the head of a file for the first line that has the names of the fields.
func findLayout(head string, r model.Reader, fields model.Fields) (layout, error) {
	candidates, start := dialects(head, r)
	if r.NoHeader || candidates[0].isBlank(head[start:]) {
		return layoutWithoutHeader(head, start, candidates, fields)
	}
	m := newMatcher(fields)
	for line := 0; line < maxTitleLines && start < len(head); line++ {
		for _, d := range candidates {
			cells, length := d.split(head[start:])
			at, err := m.match(cells)
			if err != nil {
				return layout{}, err
			}
			if at != nil {
				l := layout{dialect: d, at: at, start: start, end: start + length, header: cells}
				l.measure(head, r)
				return l, nil
			}
		}
		start += lineLength(head[start:])
	}
	switch {
	case strings.HasPrefix(head, "PK\x03\x04"):
		return layout{}, errors.New("it is a workbook or a zip archive, not text; read a workbook with an excel block")
	case strings.Contains(head, "\x00"):
		return layout{}, errors.New(`it is not text in UTF-8; if it is UTF-16, set encoding = "utf-16le", and if it is packed, end its name with .gz or .zst`)
	case m.found == 0:
		return layout{}, fmt.Errorf("none of its first %d lines (or %d MiB) names the columns %s; it begins with %.80q. Check delimiter, or set header = false",
			maxTitleLines, maxHeadBytes>>20, listed(m.missing), head[:lineLength(head)])
	}
	return layout{}, m.notFound()
}

// measure looks at the lines that follow the header.
func (l *layout) measure(head string, r model.Reader) {
	l.width, l.least = len(l.header), filled(l.header)
	l.framed = l.delimiter == "|" && strings.TrimSpace(l.header[0]) == "" && l.least < l.width
	if l.framed && r.Quote == nil {
		l.quote = ""
	}
	if next := head[l.end : l.end+lineLength(head[l.end:])]; l.isRule(next) {
		l.end += len(next)
	}
	// Some programs end each line with a delimiter, but not the header.
	records := l.sample(head[l.end:])
	if width, _ := usualWidth(records); width > l.width && !l.framed &&
		!slices.ContainsFunc(records, func(cells []string) bool {
			return len(cells) == l.width || len(cells) == width && filled(cells) > l.width
		}) {
		l.width = min(width, l.width+maxExtraCells)
	}
}

// layoutWithoutHeader takes the delimiter that gives the lines as many cells as there are fields, or else the most.
func layoutWithoutHeader(head string, start int, candidates []dialect, fields model.Fields) (l layout, err error) {
	l = layout{dialect: candidates[0], start: start, end: start}
	for _, d := range candidates {
		if width, _ := usualWidth(d.sample(head[start:])); l.width != len(fields) && (width > l.width || width == len(fields)) {
			l.dialect, l.width = d, width
		}
	}
	if l.width = cmp.Or(l.width, len(fields)); l.width > maxColumns {
		return l, fmt.Errorf("there are %d columns, more than the limit of %d", l.width, maxColumns)
	}
	l.least = l.width
	l.at, err = byPosition(fields, l.width)
	return l, err
}
