package rowjson

import (
	"database/sql/driver"
	"io"
	"reflect"

	"github.com/ngrok/sqlmw"

	"github.com/rowjson/rowjson/encode"
	"github.com/rowjson/rowjson/internal/capture"
	"github.com/rowjson/rowjson/internal/document"
	"github.com/rowjson/rowjson/internal/engine"
)

// capturedRows records each row as the application reads it, and never reads
// ahead. Its optional methods answer as database/sql does for a driver without
// them; sqlmw shows only those that the driver has.
type capturedRows struct {
	bare    driver.Rows
	engine  *engine.Engine
	entry   *capture.Entry
	rules   []encode.Func
	scanner *engine.RowScanner // for drivers that scan by column
}

var _ sqlmw.RowsUnwrapper = (*capturedRows)(nil)

func (r *capturedRows) begin() {
	columns := r.bare.Columns()
	r.rules, r.scanner = r.engine.Rules(r.bare, len(columns)), nil
	r.entry.Begin(columns)
}

func (r *capturedRows) Next(dest []driver.Value) error {
	err := r.bare.Next(dest)
	if err != nil {
		r.entry.End(err)
		return err
	}
	if len(dest) != len(r.rules) { // the driver learnt its columns only now
		r.begin()
	}
	r.entry.Row(func(dst []byte, keys document.Keys) ([]byte, error) {
		return keys.AppendValues(dst, r.rules, dest), nil
	})
	return nil
}

func (r *capturedRows) NextResultSet() error {
	sets, ok := r.bare.(driver.RowsNextResultSet)
	if !ok {
		return io.EOF
	}
	err := sets.NextResultSet()
	if err == nil {
		r.begin()
	} else if err != io.EOF { //nolint:errorlint // as database/sql compares it
		r.entry.End(err)
	}
	return err
}

func (r *capturedRows) Close() error {
	err := r.bare.Close()
	if err != nil {
		r.entry.End(err)
	}
	r.entry.Close()
	return err
}

func (r *capturedRows) Unwrap() driver.Rows { return r.bare }
func (r *capturedRows) Columns() []string   { return r.bare.Columns() }

func (r *capturedRows) HasNextResultSet() bool {
	sets, ok := r.bare.(driver.RowsNextResultSet)
	return ok && sets.HasNextResultSet()
}

func (r *capturedRows) ColumnTypeDatabaseTypeName(i int) string {
	if typed, ok := r.bare.(driver.RowsColumnTypeDatabaseTypeName); ok {
		return typed.ColumnTypeDatabaseTypeName(i)
	}
	return ""
}

func (r *capturedRows) ColumnTypeScanType(i int) reflect.Type {
	if typed, ok := r.bare.(driver.RowsColumnTypeScanType); ok {
		return typed.ColumnTypeScanType(i)
	}
	return reflect.TypeFor[any]()
}

func (r *capturedRows) ColumnTypeLength(i int) (length int64, ok bool) {
	if typed, ok := r.bare.(driver.RowsColumnTypeLength); ok {
		return typed.ColumnTypeLength(i)
	}
	return 0, false
}

func (r *capturedRows) ColumnTypeNullable(i int) (nullable, ok bool) {
	if typed, ok := r.bare.(driver.RowsColumnTypeNullable); ok {
		return typed.ColumnTypeNullable(i)
	}
	return false, false
}

func (r *capturedRows) ColumnTypePrecisionScale(i int) (precision, scale int64, ok bool) {
	if typed, ok := r.bare.(driver.RowsColumnTypePrecisionScale); ok {
		return typed.ColumnTypePrecisionScale(i)
	}
	return 0, 0, false
}
