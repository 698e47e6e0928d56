package read

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strings"
)

var errOtherHeader = errors.New("another header begins here, with other columns or in another order; deliver each part as a file of its own")

// findHeaders looks among whole lines for the headers of files that were joined into this one.
// Where one differs from the first, the records after it would go into the wrong fields.
func (f *csvFile) findHeaders(lines []byte, line int) error {
	var names [][]byte
	for _, column := range f.at {
		if column != absent && f.header != nil {
			names = append(names, []byte(strings.TrimSpace(f.header[column])))
		}
	}
	if len(names) < 2 { // one name alone may well be a value
		return nil
	}
	rarest := slices.MaxFunc(names, func(a, b []byte) int { return cmp.Compare(len(a), len(b)) })
	for end := 0; ; {
		at := bytes.Index(lines[end:], rarest)
		if at < 0 {
			return nil
		}
		start := bytes.LastIndexAny(lines[:end+at], "\r\n") + 1
		text := lines[start:]
		if length := bytes.IndexAny(text, "\r\n"); length >= 0 {
			text = text[:length]
		}
		if end = max(start+len(text), end+at+1); slices.ContainsFunc(names, func(name []byte) bool { return !bytes.Contains(text, name) }) {
			continue
		}
		cells, _ := f.split(string(text))
		if at, _ := newMatcher(f.Fields).match(cells); slices.Equal(at, f.at) {
			f.repeatsHeader = true
		} else if at != nil {
			return &lineError{line + countLines(lines[:start]), errOtherHeader}
		}
	}
}
