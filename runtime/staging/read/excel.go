package read

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"bwc/compiler/types"
)

var cellErrors = []string{"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"}

func (j Job) excel(ctx context.Context, path string) (Result, error) {
	if j.Known.Size > 0 {
		return Result{}, ErrNotGrown
	}
	w, err := j.openWorkbook(path)
	if err != nil {
		return Result{}, err
	}
	defer w.file.Close()
	fill := func(s *spool) error { return w.fill(ctx, s) }
	result, err := j.spooled(ctx, fill)
	if errors.Is(err, errNeedsCellTypes) {
		w.askTypes = true
		return j.spooled(ctx, fill)
	}
	return result, err
}

// errNeedsCellTypes says that 1.234 may be a text for 1234. A stream of rows does not tell texts from numbers,
// and asking for a cell's type holds the whole sheet in memory, so that waits for a sheet that needs it.
var errNeedsCellTypes = errors.New("the types of cells are needed")

// fill writes the records under the header.
func (w *workbook) fill(ctx context.Context, s *spool) error {
	m, titles := newMatcher(s.Fields), 0
	var at positions
	if s.Reader.NoHeader {
		at, _ = byPosition(s.Fields, len(s.Fields))
	}
	w.sawComma = s.Reader.DecimalMark == ","
	var held []sheetRow // the rows that may turn out to be the footer
	err := w.rows(ctx, s.Reader.Sheet, true, func(row sheetRow) (more bool, err error) {
		if at == nil {
			at, err = m.match(row.cells)
			titles++
			return at != nil || titles < maxTitleLines, err
		}
		if held = append(held, row); len(held) <= s.Reader.Footer {
			return true, nil
		}
		row, held = held[0], held[1:]
		return true, w.add(s, at, row)
	})
	if err == nil && at == nil && titles > 0 {
		err = m.notFound()
	}
	return err
}

func (w *workbook) add(s *spool, at positions, row sheetRow) error {
	cells := make([]string, len(at))
	var fault, line string
	for i, column := range at {
		if column == absent || column >= len(row.cells) {
			continue
		}
		field, stored := s.Fields[i], row.cells[column]
		if w.lacksResult(row, column) {
			return fmt.Errorf("the formula in cell %s was saved without its result; open the workbook in a spreadsheet program and save it, or have values written", row.cellName(column))
		}
		cells[i] = w.cell(s, i, row, column)
		switch {
		case field.Type.Kind == types.StringKind && slices.Contains(cellErrors, stored) && !slices.Contains(s.Reader.NullValues, stored):
			// In any other type, the text of an error is unreadable by itself.
			fault, line = fmt.Sprintf("the cell for %s has the error %s", field.Name, stored), strings.Join(row.cells, ",")
		case !field.Type.Numeric():
		case strings.Contains(stored, ","):
			w.sawComma = true
		case strings.LastIndex(stored, ".") == len(stored)-len(".000") && strings.Contains(stored, "."):
			if w.sawThousands = true; w.askTypes && w.isText(row, column) {
				cells[i] = stored
			}
		}
	}
	if w.sawComma && w.sawThousands && !w.askTypes {
		return errNeedsCellTypes
	}
	if filled(row.cells) == 0 {
		return nil
	}
	return s.add(cells, fault, line)
}

func (w *workbook) isText(row sheetRow, column int) bool {
	kind, _ := w.file.GetCellType(row.sheet, row.cellName(column))
	return kind != excelize.CellTypeNumber && kind != excelize.CellTypeUnset
}

// lacksResult reports whether a cell is a formula with only the placeholder that a library has left for its result.
func (w *workbook) lacksResult(row sheetRow, column int) bool {
	if stored := row.cells[column]; !w.uncalculated || stored != "" && stored != "0" {
		return false
	}
	formula, _ := w.file.GetCellFormula(row.sheet, row.cellName(column))
	return formula != ""
}

// isSerial tells a day's serial number from digits such as 2024 or 240131. Five digits are one from 1927 to 2173.
// Only a number outside those years is worth holding the sheet in memory, to see if it is displayed as a date.
func (w *workbook) isSerial(row sheetRow, column int) bool {
	const endOfTime = "2958465" // 31 December 9999
	stored := row.cells[column]
	if whole, _, _ := strings.Cut(stored, "."); len(whole) == 5 && whole[0] != '0' || whole == endOfTime {
		return true
	}
	shown, _ := w.file.GetCellValue(row.sheet, row.cellName(column), excelize.Options{})
	return shown != stored
}

// cell returns the text for a field from a stored value.
func (w *workbook) cell(s *spool, field int, row sheetRow, column int) string {
	stored := row.cells[column]
	number, err := strconv.ParseFloat(stored, 64)
	if err != nil || strings.Trim(stored, "0123456789.-+E") != "" {
		return stored
	}
	switch t := s.Fields[field].Type; {
	case t.Kind == types.DateKind || t.Kind == types.TimestampKind:
		if moment := w.moment(number); moment != "" && w.isSerial(row, column) {
			return moment
		}
	case t.Kind == types.FloatKind:
		return s.number(field, stored)
	case t.Exact():
		return s.number(field, asEntered(stored, number))
	}
	return stored
}

// asEntered undoes the binary noise in a stored fraction. Excel works with 15 digits, but stores 0.1+0.2 with 17.
func asEntered(stored string, number float64) string {
	shown, _ := strconv.ParseFloat(strconv.FormatFloat(number, 'e', 14, 64), 64)
	if math.Abs(number) >= 1e13 || !strings.ContainsAny(stored, ".E") {
		return stored
	}
	return strconv.FormatFloat(shown, 'f', -1, 64)
}

// moment returns the time that a serial number stands for, or "" if it is none, such as 20240131.
func (w *workbook) moment(serial float64) string {
	epoch := time.Date(1899, time.December, 30, 0, 0, 0, 0, time.UTC)
	switch {
	case serial < 1 || serial >= 2958466 || !w.from1904 && math.Floor(serial) == 60: // Excel believes in 29 February 1900
		return ""
	case w.from1904:
		epoch = time.Date(1904, time.January, 1, 0, 0, 0, 0, time.UTC)
	case serial < 60:
		epoch = epoch.AddDate(0, 0, 1)
	}
	moment := time.UnixMilli(epoch.UnixMilli() + int64(math.Round(serial*86_400_000))).UTC()
	return strings.TrimSuffix(moment.Format("2006-01-02 15:04:05.999"), " 00:00:00")
}
