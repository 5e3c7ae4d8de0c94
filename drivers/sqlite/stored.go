package sqlite

import (
	"database/sql/driver"
	"slices"
	"time"

	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/drivercall"
	"github.com/rowjson/rowjson/internal/wrap"
)

// The tools give each cell as it is stored. SQLite compares dates as text, so the
// time that a driver makes of one would match no row when a model copies it.

const notAsStored = "the driver has rewritten dates or booleans, which may be stored in another form. " +
	"Select +column for the form that a WHERE needs."

// storedCursor reads r, which conn has opened. It sets converted if it has to give a
// cell as the driver has converted it. A write is stepped too: in a session's transaction
// its last step does not commit, and so waits for no lock.
func storedCursor(conn driver.Conn, r *cursor.Reader, converted *bool) cursor.Cursor {
	if c, ok := compiledOf(conn, r.Rows); ok && r.Stmt == nil && c.hasRow() {
		return &stepper{compiled: c, rows: r.Rows}
	}
	rows := &storedRows{Rows: drivercall.Rows{Rows: r.Rows}, converted: converted}
	own := wrap.RowsBeneath(r.Rows)
	if c, ok := compiledOf(conn, own); ok {
		rows.cell = c.cell
	}
	switch own := own.(type) {
	case ncrucesRows:
		rows.cell = func(i int32) (driver.Value, error) { return ncrucesCell(own, i) }
	case mattnRows:
		rows.declared = own.DeclTypes()
	}
	r.Rows = rows
	return r
}

// storedRows undo a driver's conversions. Middleware still sees each row.
type storedRows struct {
	drivercall.Rows
	cell      func(i int32) (driver.Value, error) // of the current row; nil if it cannot be reached
	declared  []string                            // see mattnRows
	converted *bool
}

func (r *storedRows) Next(dest []driver.Value) (err error) {
	if r.declared != nil {
		defer copy(r.declared, slices.Clone(r.declared)) // a cached statement shares them with the application
		clear(r.declared)
	}
	if err := r.Rows.Next(dest); err != nil {
		return err
	}
	for i, v := range dest {
		switch v.(type) {
		case time.Time, bool:
			if r.cell == nil {
				*r.converted = true
			} else if dest[i], err = r.cell(int32(i)); err != nil { //nolint:gosec // SQLite counts columns in an int32
				return err
			}
		}
	}
	return nil
}

// mattnRows convert cells by the very slice that DeclTypes returns.
type mattnRows interface{ DeclTypes() []string }

// ncrucesRows have the methods of their statement.
type ncrucesRows interface {
	driver.Rows
	ColumnsRaw(dest ...any) error
}

// ncrucesCell takes bytes for text, since the driver never converts a blob.
func ncrucesCell(rows ncrucesRows, i int32) (driver.Value, error) {
	cells := make([]any, len(rows.Columns()))
	err := rows.ColumnsRaw(cells...)
	if text, ok := cells[i].([]byte); ok {
		return string(text), err
	}
	return cells[i], err
}
