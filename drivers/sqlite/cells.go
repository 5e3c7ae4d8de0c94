package sqlite

import (
	"database/sql/driver"

	"modernc.org/libc"
	sqlite3 "modernc.org/sqlite/lib"
)

// cell returns a copy of the current row's i'th value, as it is stored.
func (c compiled) cell(i int32) (driver.Value, error) {
	switch value := sqlite3.Xsqlite3_column_value(c.tls, c.stmt, i); sqlite3.Xsqlite3_value_type(c.tls, value) {
	case sqlite3.SQLITE_INTEGER:
		return sqlite3.Xsqlite3_value_int64(c.tls, value), nil
	case sqlite3.SQLITE_FLOAT:
		return sqlite3.Xsqlite3_value_double(c.tls, value), nil
	case sqlite3.SQLITE_TEXT:
		if text, ok := c.text(value); ok {
			return string(text), nil
		}
	case sqlite3.SQLITE_BLOB:
		if blob, ok := c.blob(value); ok {
			return append([]byte{}, blob...), nil
		}
	default:
		return nil, nil //nolint:nilnil // NULL
	}
	return nil, outOfMemory()
}

// text and blob return the bytes of a sqlite3_value*, which last until the next
// step. They fail if SQLite had to build those, and had no memory for them.
func (h handle) text(value uintptr) (_ []byte, ok bool) {
	address := sqlite3.Xsqlite3_value_text(h.tls, value)
	if address == 0 {
		return nil, false
	}
	return bytesAt(address, sqlite3.Xsqlite3_value_bytes(h.tls, value)), true
}

func (h handle) blob(value uintptr) (_ []byte, ok bool) {
	n := sqlite3.Xsqlite3_value_bytes(h.tls, value) // a failure below would make it 0
	address := sqlite3.Xsqlite3_value_blob(h.tls, value)
	if address == 0 {
		return nil, n == 0
	}
	return bytesAt(address, n), true
}

// describe returns SQLite's words for a result code.
func (h handle) describe(code int32) string {
	return libc.GoString(sqlite3.Xsqlite3_errstr(h.tls, code))
}
