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

const (
	maxWorkbookBytes = 2 << 30

	formulaEnd, sheetEnd = "</f>", "worksheet>"
)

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
	var someFormula, bareFormula bool
	for _, part := range archive.File {
		isSheet, _ := filepath.Match("xl/worksheets/*.xml", part.Name)
		if !isSheet && part.Name != "xl/sharedStrings.xml" {
			continue
		}
		found, err := search(part, formulaEnd, formulaEnd+"</c>", sheetEnd)
		if err != nil {
			return nil, err
		}
		if isSheet && !found[sheetEnd] { // a stream of rows would end quietly where the XML does
			return nil, damaged(fmt.Errorf("%s has no end", part.Name))
		}
		someFormula, bareFormula = someFormula || found[formulaEnd], bareFormula || found[formulaEnd+"</c>"]
	}
	file, err := excelize.OpenFile(path, excelize.Options{RawCellValue: true, TmpDir: j.Scratch, UnzipXMLSizeLimit: 128 << 20})
	if err != nil {
		return nil, damaged(err)
	}
	properties, err := file.GetWorkbookProps()
	calculation, _ := file.GetCalcProps() // it fails only where the call before has
	isSet := func(flag *bool) bool { return flag != nil && *flag }
	return &workbook{file: file, from1904: isSet(properties.Date1904), uncalculated: bareFormula || someFormula && isSet(calculation.FullCalcOnLoad)}, err
}

// search reports which of some short texts a part has. It refuses a cell that is too long, before that is held in memory.
func search(part *zip.File, texts ...string) (found map[string]bool, err error) {
	xml, err := part.Open()
	if err != nil {
		return nil, damaged(err)
	}
	defer xml.Close()
	const overlap = 64
	window, found := make([]byte, 64<<10), map[string]bool{}
	for sinceTag := 0; err == nil; copy(window, window[len(window)-overlap:]) {
		var n int
		n, err = io.ReadFull(xml, window[overlap:])
		for _, text := range texts {
			found[text] = found[text] || bytes.Contains(window[:overlap+n], []byte(text))
		}
		if sinceTag += n; bytes.IndexByte(window[:overlap+n], '<') >= 0 {
			sinceTag = 0
		} else if sinceTag > maxRecordBytes {
			return nil, errLongRecord
		}
	}
	if !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, damaged(err)
	}
	return found, nil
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
