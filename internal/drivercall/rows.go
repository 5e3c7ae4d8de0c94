package drivercall

import (
	"database/sql/driver"
	"io"
	"reflect"
)

// Rows is for a wrapper of rows to embed. It has every optional method, and
// answers as database/sql does where the driver's rows lack one.
type Rows struct{ driver.Rows }

var (
	_ driver.RowsNextResultSet              = Rows{}
	_ driver.RowsColumnTypeDatabaseTypeName = Rows{}
	_ driver.RowsColumnTypeScanType         = Rows{}
	_ driver.RowsColumnTypeLength           = Rows{}
	_ driver.RowsColumnTypeNullable         = Rows{}
	_ driver.RowsColumnTypePrecisionScale   = Rows{}
)

// Bare returns the rows inside any wrappers that embed [Rows]. It does not look
// through other middleware, which may change or delay values.
func Bare(rows driver.Rows) driver.Rows {
	for {
		outer, ok := rows.(interface{ inner() driver.Rows })
		if !ok {
			return rows
		}
		rows = outer.inner()
	}
}

func (r Rows) inner() driver.Rows { return r.Rows }

// HasNextResultSet implements [driver.RowsNextResultSet].
func (r Rows) HasNextResultSet() bool {
	sets, ok := r.Rows.(driver.RowsNextResultSet)
	return ok && sets.HasNextResultSet()
}

// NextResultSet implements [driver.RowsNextResultSet].
func (r Rows) NextResultSet() error {
	if sets, ok := r.Rows.(driver.RowsNextResultSet); ok {
		return sets.NextResultSet()
	}
	return io.EOF
}

// ColumnTypeDatabaseTypeName implements [driver.RowsColumnTypeDatabaseTypeName].
func (r Rows) ColumnTypeDatabaseTypeName(i int) string {
	if typed, ok := r.Rows.(driver.RowsColumnTypeDatabaseTypeName); ok {
		return typed.ColumnTypeDatabaseTypeName(i)
	}
	return ""
}

// ColumnTypeScanType implements [driver.RowsColumnTypeScanType].
func (r Rows) ColumnTypeScanType(i int) reflect.Type {
	if typed, ok := r.Rows.(driver.RowsColumnTypeScanType); ok {
		return typed.ColumnTypeScanType(i)
	}
	return reflect.TypeFor[any]()
}

// ColumnTypeLength implements [driver.RowsColumnTypeLength].
func (r Rows) ColumnTypeLength(i int) (length int64, ok bool) {
	if typed, ok := r.Rows.(driver.RowsColumnTypeLength); ok {
		return typed.ColumnTypeLength(i)
	}
	return 0, false
}

// ColumnTypeNullable implements [driver.RowsColumnTypeNullable].
func (r Rows) ColumnTypeNullable(i int) (nullable, ok bool) {
	if typed, ok := r.Rows.(driver.RowsColumnTypeNullable); ok {
		return typed.ColumnTypeNullable(i)
	}
	return false, false
}

// ColumnTypePrecisionScale implements [driver.RowsColumnTypePrecisionScale].
func (r Rows) ColumnTypePrecisionScale(i int) (precision, scale int64, ok bool) {
	if typed, ok := r.Rows.(driver.RowsColumnTypePrecisionScale); ok {
		return typed.ColumnTypePrecisionScale(i)
	}
	return 0, 0, false
}
