package fakedriver

import (
	"cmp"
	"database/sql/driver"
	"io"
	"reflect"
)

// rows have the columns n, which counts from 1, and text, which is the script's
// Text in a buffer that the next call spoils.
type rows struct {
	d      *Driver
	script Script
	set, n int
	buf    []byte
}

func newRows(d *Driver, script Script) driver.Rows {
	r := &rows{d: d, script: script}
	switch d.Shape & (ResultSets | ColumnTypes) {
	case ResultSets:
		return struct {
			*rows
			sets
		}{r, sets{r}}
	case ColumnTypes:
		return struct {
			*rows
			types
		}{r, types{}}
	case ResultSets | ColumnTypes:
		return struct {
			*rows
			sets
			types
		}{r, sets{r}, types{}}
	}
	return r
}

func (r *rows) Columns() []string { return []string{"n", "text"} }

func (r *rows) Next(dest []driver.Value) error {
	r.d.log("Next")
	clear(r.buf)
	if r.set >= len(r.script.Sets) || r.n == r.script.Sets[r.set] {
		return cmp.Or(r.script.Next, io.EOF)
	}
	r.n, r.buf = r.n+1, append(r.buf[:0], r.script.Text...)
	dest[0], dest[1] = int64(r.n), r.buf
	return nil
}

func (r *rows) Close() error {
	r.d.log("Rows.Close")
	clear(r.buf)
	return r.script.Close
}

type sets struct{ r *rows }

func (s sets) HasNextResultSet() bool { return s.r.set+1 < len(s.r.script.Sets) }

func (s sets) NextResultSet() error {
	s.r.d.log("NextResultSet")
	if !s.HasNextResultSet() {
		return io.EOF
	}
	s.r.set, s.r.n = s.r.set+1, 0
	return s.r.script.NextSet
}

type types struct{}

func (types) ColumnTypeDatabaseTypeName(i int) string             { return [...]string{"INT", "TEXT"}[i] }
func (types) ColumnTypeLength(i int) (int64, bool)                { return 20, i == 1 }
func (types) ColumnTypeNullable(i int) (nullable, ok bool)        { return i == 1, true }
func (types) ColumnTypePrecisionScale(i int) (_, _ int64, _ bool) { return 10, 2, i == 0 }

func (types) ColumnTypeScanType(i int) reflect.Type {
	return [...]reflect.Type{reflect.TypeFor[int64](), reflect.TypeFor[string]()}[i]
}
