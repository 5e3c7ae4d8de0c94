package rows

import (
	"cmp"
	"database/sql/driver"

	"github.com/rowjson/rowjson/drivers/sqlite/internal/capi"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/drivercall"
	"github.com/rowjson/rowjson/internal/wrap"
)

// StoredCursor reads r, which conn has opened, and gives each cell as it is stored. The
// tools need that: SQLite compares dates as text, so a date in another form would match no
// row when a model copies it. converted is set if a cell can be had only as the driver gives it.
//
// The cursor steps a write too, so conn must be in a transaction.
func StoredCursor(conn driver.Conn, r *cursor.Reader, converted *bool) cursor.Cursor {
	if c, ok := capi.ConnOf(conn); ok && r.Stmt == nil {
		if stmt, ok := c.StmtOf(r.Rows); ok && stmt.HasRow() {
			return &stepper{Stmt: stmt, rows: r.Rows}
		}
	}
	r.Rows = &storedRows{drivercall.Rows{Rows: unconverted(r.Rows)}, storedCells(wrap.RowsBeneath(r.Rows)), converted}
	return r
}

// storedRows undo a driver's conversions. Middleware still sees each row.
type storedRows struct {
	driver.RowsColumnTypeDatabaseTypeName
	cell      storedCell // nil if the cells cannot be reached
	converted *bool
}

func (r *storedRows) Next(dest []driver.Value) error {
	if err := r.RowsColumnTypeDatabaseTypeName.Next(dest); err != nil {
		return err
	}
	for i, v := range dest {
		if !isConverted(v) {
			continue
		}
		if r.cell != nil {
			dest[i] = cmp.Or(r.cell(i), v)
		}
		*r.converted = *r.converted || isConverted(dest[i])
	}
	return nil
}
