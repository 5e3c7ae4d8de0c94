package cursor

import (
	"database/sql/driver"
	"io"

	"github.com/rowjson/rowjson/internal/document"
)

// Reader is the [Cursor] over a driver's own rows.
type Reader struct {
	Rows driver.Rows
	Stmt driver.Stmt // if set, it is closed after the rows

	columns     []Column
	values      []driver.Value
	maxRowBytes int
}

var _ Cursor = (*Reader)(nil)

// Columns implements [Cursor].
func (r *Reader) Columns(p *Plan) []Column {
	r.columns, r.maxRowBytes = p.Columns(r.Rows), p.MaxRowBytes
	r.values = make([]driver.Value, len(r.columns))
	return r.columns
}

// AppendRow implements [Cursor].
func (r *Reader) AppendRow(dst []byte, keys document.Keys) ([]byte, error) {
	if err := r.Rows.Next(r.values); err != nil {
		return nil, err
	}
	if r.maxRowBytes > 0 {
		if err := CheckRowSize(r.values, r.maxRowBytes, sizeOf); err != nil {
			return nil, err
		}
	}
	return AppendValues(dst, keys, r.columns, r.values), nil
}

// AppendValues appends one row's cells. values may alias the driver's read buffer, so none is kept.
func AppendValues(dst []byte, keys document.Keys, columns []Column, values []driver.Value) []byte {
	for i := range columns {
		dst = columns[i].Encode(keys.Cell(dst, i), values[i])
	}
	return dst
}

// SkipRow implements [Rows].
func (r *Reader) SkipRow() error {
	if r.values == nil {
		r.values = make([]driver.Value, len(r.Rows.Columns()))
	}
	return r.Rows.Next(r.values)
}

// NextResultSet implements [Rows].
func (r *Reader) NextResultSet() error {
	r.values = nil
	if sets, ok := r.Rows.(driver.RowsNextResultSet); ok && sets.HasNextResultSet() {
		return sets.NextResultSet()
	}
	return io.EOF
}

// Close implements [Rows].
func (r *Reader) Close() error {
	if r.Stmt != nil {
		defer r.Stmt.Close()
	}
	return r.Rows.Close()
}
