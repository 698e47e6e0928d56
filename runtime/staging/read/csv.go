package read

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// csvFile is a CSV file on its way to DuckDB, which reads either the file itself or a tidied copy.
type csvFile struct {
	Job
	layout
	source string
	head   string
	// from is where the records to read begin in the text.
	from int64
	// searched is set once the records have been searched for headers, and repeatsHeader if there are some.
	searched, repeatsHeader bool

	// How to read it. Each is slower, and is switched on only after a reading without it has failed.
	spare       int  // more cells than the header has, which also lets a line have fewer
	serial      bool // spare cells and quoted line breaks go together only on one thread
	uniformEnds bool

	// What DuckDB reads.
	path string
	skip int
	scan *byteScan
	// lineShift turns DuckDB's line numbers into those of the source.
	lineShift int
}

const firstSpare = 4

func (j Job) csv(ctx context.Context, path string) (Result, error) {
	f, err := j.openCSV(path)
	if err != nil {
		return Result{}, err
	}
	defer f.removeCopy()
	if err := f.prepare(ctx); err != nil {
		return Result{}, err
	}
	if f.headerPassesForRecord() {
		if err := f.findHeaders(ctx); err != nil && f.adapt(ctx, err) != nil {
			return Result{}, err
		}
	}
	for {
		result, err := j.store(ctx, f.table())
		if err == nil {
			result.Settled.Delimiter = f.delimiter
			return result, nil
		}
		if err := f.adapt(ctx, err); err != nil {
			return Result{}, err
		}
	}
}

// readHead returns the whole lines among the first bytes of a file.
func readHead(path, encoding string) (string, error) {
	t, err := openText(path, encoding, 0)
	if err != nil {
		return "", err
	}
	defer t.close()
	head, err := io.ReadAll(io.LimitReader(t, maxHeadBytes))
	if err != nil {
		return "", damaged(err)
	}
	if end := bytes.LastIndexAny(head[:max(len(head), 1)-1], "\r\n"); len(head) == maxHeadBytes && end >= 0 {
		head = head[:end+1]
	}
	return string(head), nil
}

func (j Job) openCSV(path string) (*csvFile, error) {
	f := &csvFile{Job: j, source: path, path: path}
	var err error
	if f.head, err = readHead(path, j.Reader.Encoding); err != nil {
		return nil, err
	}
	if f.layout, err = findLayout(f.head, j.Reader, j.Fields); err != nil {
		if at := new(text).undecodable([]byte(f.head)); at >= 0 && !strings.Contains(f.head, "\x00") {
			err = &lineError{1 + countLines([]byte(f.head[:at])), errEncoding}
		}
		return nil, err
	}
	if j.Known.Size > 0 && j.Reader.Footer > 0 {
		return nil, ErrNotGrown
	}
	if f.framed {
		f.spare = firstSpare
	}
	known, err := j.knownLength(path)
	f.from = max(known, int64(f.end))
	return f, err
}

// prepare checks the whole text, and copies its records unless DuckDB can read them where they are.
func (f *csvFile) prepare(ctx context.Context) error {
	f.removeCopy()
	t, err := openText(f.source, f.Reader.Encoding, 0)
	if err != nil {
		return err
	}
	defer t.close()
	f.scan = newByteScan(f.dialect)

	first := f.head[:lineLength(f.head)]
	simpleHeader := f.from == 0 || f.from == int64(len(first)) && (f.quote == "" || strings.Count(first, f.quote)%2 == 0)
	if t.verbatim && simpleHeader && f.Reader.Footer == 0 && !f.serial && !f.uniformEnds {
		f.skip = int(min(f.from, 1))
		return t.chunksFrom(ctx, f.from, func(lines []byte, _ int) error {
			f.scan.take(lines)
			return nil
		})
	}

	out, err := os.CreateTemp(f.Scratch, "text-*.csv")
	if err != nil {
		return err
	}
	defer out.Close()
	f.path, f.skip, f.lineShift = out.Name(), 1, -1
	end := cmp.Or(first[len(strings.TrimRight(first, "\r\n")):], "\n")
	if f.uniformEnds {
		end = "\n"
	}
	if _, err := out.WriteString("header" + end); err != nil { // DuckDB expects every line to end like the first
		return err
	}
	begun := false
	err = t.chunksFrom(ctx, f.from, func(lines []byte, line int) error {
		if !begun {
			begun, f.lineShift = true, line-2
		}
		if f.uniformEnds {
			lines = bytes.ReplaceAll(bytes.ReplaceAll(lines, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
		}
		f.scan.take(lines)
		_, err := out.Write(lines)
		return err
	})
	if err != nil {
		return err
	}
	return f.finishCopy(out, end)
}

// finishCopy cuts off the footer, and adds the sentinel.
func (f *csvFile) finishCopy(out *os.File, lineEnd string) error {
	size, err := out.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}
	if f.Reader.Footer > 0 {
		tail := make([]byte, min(size-int64(len("header")), maxHeadBytes))
		size -= int64(len(tail))
		if _, err := out.ReadAt(tail, size); err != nil {
			return err
		}
		for left := f.Reader.Footer; left > 0 && len(tail) > 0; {
			start := bytes.LastIndexAny(tail, "\r\n") + 1
			if line := string(tail[start:]); !f.isBlank(line) && !f.isRule(line) {
				left--
			}
			tail = tail[:max(start-1, 0)]
		}
		size += int64(len(bytes.TrimRight(tail, "\r\n")))
		if err := out.Truncate(size); err != nil {
			return err
		}
	}
	if f.serial {
		_, err = out.WriteAt([]byte(lineEnd+f.sentinel()+lineEnd), size)
	}
	return errors.Join(err, out.Close())
}

// sentinel is a last line for reading on one thread, where an unclosed quote would silently swallow the rest of
// the file. Inside quotes it is an error, and elsewhere a cell that is left out.
func (d dialect) sentinel() string { return "\x02" + d.quote + "\x03" }

func (f *csvFile) removeCopy() {
	if f.path != f.source {
		os.Remove(f.path)
	}
	f.path, f.lineShift = f.source, 0
}

// adapt chooses a way of reading that gets past a failure, or explains the failure.
func (f *csvFile) adapt(ctx context.Context, failure error) error {
	if a, ok := errors.AsType[*ambiguity](failure); ok {
		return f.locate(ctx, a)
	}
	// The message quotes the line, so only what follows that tells the cause.
	message := failure.Error()
	says := func(causes ...string) bool {
		return slices.ContainsFunc(causes, func(cause string) bool { return strings.Contains(message, cause) })
	}
	var explained error
	switch {
	case errors.Is(failure, errSameHeader):
		f.repeatsHeader = true
		return nil
	case says("\nValue with unterminated quote") && !f.serial && f.spare > 0, says("parallel scanner does not support", "Parallel CSV Reader") && !f.serial:
		f.serial = true
		return f.prepare(ctx)
	case says("state machine reached an invalid state", "\nValue with unterminated quote") && !f.uniformEnds:
		f.uniformEnds = true
		return f.prepare(ctx)
	case says("\nValue with unterminated quote", "state machine reached an invalid state"):
		explained = errors.New(`a quote is never closed, or text follows the closing quote; mend the line or, if quotes are plain text in this file, set quote = ""`)
	case says("Maximum line size"):
		explained = fmt.Errorf("%w; a quote that is never closed has that effect", errLongRecord)
	case says("\nExpected Number of Columns") && f.spare == 0:
		f.spare = firstSpare
		return nil
	case says("\nExpected Number of Columns") && f.spare < maxExtraCells:
		f.spare = maxExtraCells
		return nil
	case says("\nExpected Number of Columns"):
		explained = fmt.Errorf("it has more than the limit of %d cells beyond the header's; check delimiter", maxExtraCells)
	default:
		return failure
	}
	if at := regexp.MustCompile(`CSV Error on Line: (\d+)`).FindStringSubmatch(message); at != nil {
		line, _ := strconv.Atoi(at[1])
		return &lineError{line + f.lineShift, explained}
	}
	return explained
}

// locate adds to an ambiguity the first line that has its text as a cell.
func (f *csvFile) locate(ctx context.Context, a *ambiguity) error {
	t, err := openText(f.source, f.Reader.Encoding, 0)
	if err != nil {
		return a
	}
	defer t.close()
	cell := regexp.MustCompile(`(?:^|[^\w.])(` + regexp.QuoteMeta(a.text) + `)(?:$|[^\w.])`)
	return cmp.Or(t.chunksFrom(ctx, f.from, func(lines []byte, line int) error {
		if at := cell.FindSubmatchIndex(lines); at != nil {
			return &lineError{line + countLines(lines[:at[2]]), a}
		}
		return nil
	}), error(a))
}
