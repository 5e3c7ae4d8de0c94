//go:build go1.27

package capture

import (
	"database/sql/driver"

	"github.com/rowjson/rowjson/encode"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/document"
)

// withColumnScanner records the rows of a driver.RowsColumnScanner without decoding them twice.
func withColumnScanner(r *Rows) driver.Rows {
	if scanner, ok := r.bare().(driver.RowsColumnScanner); ok {
		return &scanningRows{Rows: r, scanner: scanner}
	}
	return r
}

type scanningRows struct {
	*Rows
	scanner driver.RowsColumnScanner
	cell    cellScanner
}

// Next without destinations is the driver's NextRow.
func (r *scanningRows) Next(dest []driver.Value) error {
	if dest != nil {
		return r.Rows.Next(dest)
	}
	if err := r.scanner.NextRow(); err != nil {
		r.entry.end(err)
		return err
	}
	r.entry.row(r.appendCells)
	return nil
}

func (r *scanningRows) appendCells(dst []byte, keys document.Keys, columns []cursor.Column) ([]byte, error) {
	for i := range columns {
		r.cell = cellScanner{keys.Cell(dst, i), columns[i].Encode}
		if err := r.scanner.ScanColumn(driver.ScanContext{}, i, &r.cell); err != nil {
			return nil, err
		}
		dst = r.cell.buf
	}
	return dst, nil
}

// cellScanner encodes a value while the driver's buffer still holds it.
type cellScanner struct {
	buf    []byte
	encode encode.Func
}

func (c *cellScanner) Scan(v any) error {
	c.buf = c.encode(c.buf, v)
	return nil
}
