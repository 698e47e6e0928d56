package read

import (
	"archive/zip"
	"cmp"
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

const maxWorkbookBytes = 2 << 30

// workbook streams the rows of a sheet.
type workbook struct {
	file     *excelize.File
	from1904 bool
	// What the cells of numeric fields have shown: a comma, and three digits after a point.
	sawComma, sawThousands bool
	askTypes               bool
}

type sheetRow struct {
	sheet  string
	number int
	cells  []string
}

func (j Job) openWorkbook(path string) (*workbook, error) {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return nil, errors.New("it is not an .xlsx workbook, or is cut off or protected by a password; save it as .xlsx, or read text with a csv block")
	}
	defer archive.Close()
	var unpacked uint64
	for _, part := range archive.File {
		if unpacked += min(part.UncompressedSize64, maxWorkbookBytes+1); unpacked > maxWorkbookBytes {
			return nil, fmt.Errorf("the workbook unpacks to more than the limit of %d GiB; save the sheet as CSV", maxWorkbookBytes>>30)
		}
	}
	file, err := excelize.OpenFile(path, excelize.Options{RawCellValue: true, TmpDir: j.Scratch, UnzipXMLSizeLimit: 128 << 20})
	if err != nil {
		return nil, damaged(err)
	}
	properties, err := file.GetWorkbookProps()
	return &workbook{file: file, from1904: properties.Date1904 != nil && *properties.Date1904}, err
}

// sheet returns the name of the wanted sheet, or of the first that is visible.
func (w *workbook) sheet(wanted string) (string, error) {
	sheets := w.file.GetSheetList()
	for _, name := range sheets {
		if visible, _ := w.file.GetSheetVisible(name); wanted == "" && visible || strings.EqualFold(name, wanted) {
			return name, nil
		}
	}
	return "", fmt.Errorf("there is no sheet %q among %s; check sheet", wanted, listed(sheets))
}

// rows calls each with the stored, or else the displayed, values of every row that is not blank, until it returns false.
func (w *workbook) rows(ctx context.Context, sheet string, raw bool, each func(sheetRow) (bool, error)) error {
	sheet, err := w.sheet(sheet)
	if err != nil {
		return err
	}
	rows, err := w.file.Rows(sheet)
	if err != nil {
		return damaged(err)
	}
	defer rows.Close()
	for number := 1; ctx.Err() == nil && rows.Next(); number++ {
		cells, err := rows.Columns(excelize.Options{RawCellValue: raw})
		if err != nil {
			return damaged(err)
		}
		if filled(cells) > 0 {
			if more, err := each(sheetRow{sheet, number, cells}); !more || err != nil {
				return err
			}
		}
	}
	return cmp.Or(ctx.Err(), rows.Error())
}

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
		cells[i] = w.cell(s, i, stored)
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
	return s.add(cells, fault, line)
}

func (w *workbook) isText(row sheetRow, column int) bool {
	name, _ := excelize.CoordinatesToCellName(column+1, row.number) // the cell has just been read
	kind, _ := w.file.GetCellType(row.sheet, name)
	return kind != excelize.CellTypeNumber && kind != excelize.CellTypeUnset
}

// cell returns the text for a field from a stored value.
func (w *workbook) cell(s *spool, field int, stored string) string {
	number, err := strconv.ParseFloat(stored, 64)
	if err != nil || strings.Trim(stored, "0123456789.-+E") != "" {
		return stored
	}
	switch t := s.Fields[field].Type; {
	case t.Kind == types.DateKind || t.Kind == types.TimestampKind:
		if s.Fields[field].Format == "" || len(stored) == 5 || strings.Index(stored, ".") == 5 { // unlike 240131, which has a format
			return cmp.Or(w.moment(number), stored)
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
