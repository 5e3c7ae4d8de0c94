package capi

import (
	"database/sql/driver"

	"modernc.org/libc"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/rowjson/rowjson/internal/private"
)

// CellsOf returns a function that gives the cells of the row that modernc's rows are on, or
// nil if they are on none. For any other rows there is no such function.
func CellsOf(rows driver.Rows) func(i int) driver.Value {
	handle, db := private.Field[uintptr](rows, "pstmt"), private.Field[uintptr](rows, "c", "db")
	tls := private.Field[*libc.TLS](rows, "c", "tls")
	if handle == nil || db == nil || tls == nil {
		return nil
	}
	return func(i int) driver.Value {
		s := Stmt{Conn{*tls, *db}, *handle}
		if s.DB == 0 || sqlite3.Xsqlite3_db_handle(s.TLS, s.Handle) != s.DB || !s.HasRow() {
			return nil
		}
		if cell, ok := s.Cell(i); ok {
			return cell
		}
		return nil
	}
}

// Cell returns a copy of the current row's i'th value, as it is stored. It fails as [Text] does.
func (s Stmt) Cell(i int) (_ driver.Value, ok bool) {
	switch value := sqlite3.Xsqlite3_column_value(s.TLS, s.Handle, int32(i)); sqlite3.Xsqlite3_value_type(s.TLS, value) { //nolint:gosec // SQLite counts columns in an int32
	case sqlite3.SQLITE_INTEGER:
		return sqlite3.Xsqlite3_value_int64(s.TLS, value), true
	case sqlite3.SQLITE_FLOAT:
		return sqlite3.Xsqlite3_value_double(s.TLS, value), true
	case sqlite3.SQLITE_TEXT:
		text, ok := Text(s.TLS, value)
		return string(text), ok
	case sqlite3.SQLITE_BLOB:
		blob, ok := Blob(s.TLS, value)
		return append([]byte{}, blob...), ok
	}
	return nil, true
}

// Text returns the bytes of a sqlite3_value* that is not NULL, which last until the next
// step. It fails if SQLite had to build those, and had no memory for them.
func Text(tls *libc.TLS, value uintptr) (_ []byte, ok bool) {
	address := sqlite3.Xsqlite3_value_text(tls, value)
	if address == 0 {
		return nil, false
	}
	return bytesAt(address, sqlite3.Xsqlite3_value_bytes(tls, value)), true
}

// Blob is [Text] for a blob.
func Blob(tls *libc.TLS, value uintptr) (_ []byte, ok bool) {
	n := sqlite3.Xsqlite3_value_bytes(tls, value) // a failure below would make it 0
	address := sqlite3.Xsqlite3_value_blob(tls, value)
	if address == 0 {
		return nil, n == 0
	}
	return bytesAt(address, n), true
}
