package read

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/xuri/excelize/v2"
)

const maxWorkbookBytes = 2 << 30

// workbook streams the rows of a sheet.
type workbook struct {
	file     *excelize.File
	from1904 bool
	// uncalculated is set if the program that wrote it has left its formulas for Excel to work out.
	uncalculated bool
	// What the cells of numeric fields have shown: a comma, and three digits after a point.
	sawComma, sawThousands bool
	askTypes               bool
}

type sheetRow struct {
	sheet  string
	number int
	cells  []string
}

func (r sheetRow) cellName(column int) string {
	name, _ := excelize.CoordinatesToCellName(column+1, r.number) // the cell has just been read
	return name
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
	var found formulas
	for _, part := range archive.File {
		if matched, _ := filepath.Match("xl/worksheets/*.xml", part.Name); matched {
			if err := found.scan(part); err != nil {
				return nil, damaged(err)
			}
		}
	}
	file, err := excelize.OpenFile(path, excelize.Options{RawCellValue: true, TmpDir: j.Scratch, UnzipXMLSizeLimit: 128 << 20})
	if err != nil {
		return nil, damaged(err)
	}
	properties, err := file.GetWorkbookProps()
	calculation, _ := file.GetCalcProps() // it fails only where the call before has
	isSet := func(flag *bool) bool { return flag != nil && *flag }
	return &workbook{file: file, from1904: isSet(properties.Date1904), uncalculated: found.bare || found.some && isSet(calculation.FullCalcOnLoad)}, err
}

// formulas says whether sheets have some, and one with no value at all.
type formulas struct{ some, bare bool }

// scan also makes sure that the sheet is whole, since a stream of rows ends quietly where its XML breaks off.
func (f *formulas) scan(sheet *zip.File) error {
	xml, err := sheet.Open()
	if err != nil {
		return err
	}
	defer xml.Close()
	const overlap = 64
	window, whole := make([]byte, 64<<10), false
	for {
		n, err := io.ReadFull(xml, window[overlap:])
		has := func(text string) bool { return bytes.Contains(window[:overlap+n], []byte(text)) }
		f.some, f.bare = f.some || has("</f>"), f.bare || has("</f></c>")
		whole = whole || has("worksheet>")
		switch {
		case err == nil:
			copy(window, window[n:])
		case !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF):
			return err
		case !whole:
			return fmt.Errorf("%s has no end", sheet.Name)
		default:
			return nil
		}
	}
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
		if filled(cells) > 0 || w.uncalculated && len(cells) > 0 {
			if more, err := each(sheetRow{sheet, number, cells}); !more || err != nil {
				return err
			}
		}
	}
	return cmp.Or(ctx.Err(), rows.Error())
}
