package rows

import (
	"database/sql/driver"
	"reflect"
	"slices"
	"strings"
	"time"
	"unsafe"

	sqlite3 "modernc.org/sqlite/lib"

	"github.com/rowjson/rowjson/drivers/sqlite/internal/capi"
	"github.com/rowjson/rowjson/internal/drivercall"
	"github.com/rowjson/rowjson/internal/private"
	"github.com/rowjson/rowjson/internal/wrap"
)

// SQLite stores no times and no booleans. The drivers make them of cells, by the column's
// declared type, and lose things on the way: a final Z, text that is no date, or the
// difference between -1 and 0. This file reads the stored cell behind such a value.

// isConverted reports whether v has a type that SQLite does not store.
func isConverted(v driver.Value) bool {
	switch v.(type) {
	case time.Time, bool:
		return true
	}
	return false
}

// storedCell returns the i'th cell of the row that a driver's rows are on, as it is stored.
// It is meant for text and numbers, and returns nil if the cell cannot be read.
type storedCell func(i int) driver.Value

// mattnRows are mattn's rows. They convert each cell by its entry in the slice that DeclTypes returns.
type mattnRows interface{ DeclTypes() []string }

// ncrucesRows are ncruces's rows, which have the methods of their statement.
type ncrucesRows interface {
	driver.Rows
	Busy() bool
	ColumnsRaw(dest ...any) error
}

// storedCells returns nil unless own are a driver's own rows, whose cells can be reached.
func storedCells(own driver.Rows) storedCell {
	switch own := own.(type) {
	case ncrucesRows:
		return ncrucesCells(own)
	case mattnRows:
		return mattnCells(own)
	}
	return capi.CellsOf(own)
}

// ncrucesCells takes bytes for text, since the driver never converts a blob.
func ncrucesCells(rows ncrucesRows) storedCell {
	var cells []any
	return func(i int) driver.Value {
		if cells == nil {
			cells = make([]any, len(rows.Columns()))
		}
		if !rows.Busy() || rows.ColumnsRaw(cells...) != nil {
			return nil
		}
		if text, ok := cells[i].([]byte); ok {
			return string(text)
		}
		return cells[i]
	}
}

// mattnCells reads the C array into which the driver copies each row before it converts it.
func mattnCells(rows mattnRows) storedCell {
	array, length := private.Value(rows, "colvals"), private.Field[int32](rows, "nc")
	if array.Kind() != reflect.Pointer || array.Type().Elem().Kind() != reflect.Struct || length == nil {
		return nil
	}
	field := func(name string, kind reflect.Kind) int {
		return slices.IndexFunc(reflect.VisibleFields(array.Type().Elem()), func(f reflect.StructField) bool {
			return f.Name == name && f.Type.Kind() == kind
		})
	}
	class, integer, text, size := field("typ", reflect.Int32), field("i64", reflect.Int64), field("ptr", reflect.UnsafePointer), field("n", reflect.Int32)
	if min(class, integer, text, size) < 0 {
		return nil
	}
	return func(i int) driver.Value {
		if array.IsNil() { // the rows have been closed
			return nil
		}
		switch cell := reflect.SliceAt(array.Type().Elem(), array.UnsafePointer(), int(*length)).Index(i); cell.Field(class).Int() {
		case sqlite3.SQLITE_INTEGER:
			return cell.Field(integer).Int()
		case sqlite3.SQLITE_TEXT:
			return strings.Clone(unsafe.String((*byte)(cell.Field(text).UnsafePointer()), cell.Field(size).Int()))
		}
		return nil
	}
}

// unconverted keeps mattn's rows from converting cells, and returns other rows as they are.
// It works on any version of mattn, but is only for rows that the application does not read.
func unconverted(rows driver.Rows) driver.Rows {
	if own, ok := wrap.RowsBeneath(rows).(mattnRows); ok {
		return &unconvertedRows{drivercall.Rows{Rows: rows}, own.DeclTypes(), slices.Clone(own.DeclTypes())}
	}
	return rows
}

type unconvertedRows struct {
	drivercall.Rows
	declared, original []string
}

func (r *unconvertedRows) Next(dest []driver.Value) error {
	defer copy(r.declared, r.original) // a cached statement shares them with the application
	clear(r.declared)
	return r.Rows.Next(dest)
}

// isOlderMattn reports whether rows are those of a version of mattn whose cells cannot be reached.
func isOlderMattn(rows driver.Rows) bool {
	own, ok := wrap.RowsBeneath(rows).(mattnRows)
	return ok && mattnCells(own) == nil
}
