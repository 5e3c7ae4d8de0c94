package sqlite

import (
	"database/sql/driver"
	"reflect"
	"sync"
	"time"
	"unsafe"

	"modernc.org/libc"
	sqlite3 "modernc.org/sqlite/lib"
)

// This file alone reads modernc's private fields. The driver has no public way to
// its sqlite3* and sqlite3_stmt*, which modernc.org/sqlite/lib needs. Fields are
// checked by name and type, and TestPrivateFields fails if an update changes one.

// handle is a modernc connection as the lib package knows it. Only the goroutine
// that has the connection may use it.
type handle struct {
	tls *libc.TLS
	db  uintptr
}

var (
	connDB         = privateField[uintptr]{name: "db"}
	connTLS        = privateField[*libc.TLS]{name: "tls"}
	connZone       = privateField[*time.Location]{name: "loc"}
	connIntToTime  = privateField[bool]{name: "intToTime"}
	connTextToTime = privateField[bool]{name: "textToTime"}
	rowsStatement  = privateField[uintptr]{name: "pstmt"}
)

// handleOf returns the handle of an open modernc connection.
func handleOf(conn driver.Conn) (h handle, ok bool) {
	db, tls := connDB.in(conn), connTLS.in(conn)
	if db == nil || tls == nil || *db == 0 {
		return h, false
	}
	return handle{*tls, *db}, true
}

// compiled is a statement of h's as the lib package knows it. The driver's rows own it.
type compiled struct {
	handle
	stmt uintptr
}

// compiledOf returns the statement behind open rows of conn.
func compiledOf(conn driver.Conn, rows driver.Rows) (c compiled, ok bool) {
	stmt := rowsStatement.in(rows)
	if c.handle, ok = handleOf(conn); !ok || stmt == nil {
		return c, false
	}
	c.stmt = *stmt
	return c, sqlite3.Xsqlite3_db_handle(c.tls, c.stmt) == c.db
}

// zoneOf returns conn's _timezone, or nil. ok is false if conn makes times of more
// than the text in date columns, as it does with _inttotime and _texttotime.
func zoneOf(conn driver.Conn) (_ *time.Location, ok bool) {
	zone, ints, texts := connZone.in(conn), connIntToTime.in(conn), connTextToTime.in(conn)
	if zone == nil || ints == nil || texts == nil || *ints || *texts {
		return nil, false
	}
	return *zone, true
}

// isModernc reports whether v is a pointer to one of modernc's own types.
func isModernc(v any) bool {
	t := reflect.TypeOf(v)
	return t != nil && t.Kind() == reflect.Pointer && t.Elem().PkgPath() == modernc
}

// privateField is a field of type T in one of modernc's structs.
type privateField[T any] struct {
	name    string
	offsets sync.Map // a struct's pointer type to the field's offset, or to -1
}

// in returns the field of the struct that v points to, or nil if it has none.
func (f *privateField[T]) in(v any) *T {
	if !isModernc(v) {
		return nil
	}
	t := reflect.TypeOf(v)
	offset, known := f.offsets.Load(t)
	if !known {
		offset = f.offsetIn(t.Elem())
		f.offsets.Store(t, offset)
	}
	if offset.(int) < 0 {
		return nil
	}
	return (*T)(unsafe.Add(reflect.ValueOf(v).UnsafePointer(), offset.(int)))
}

func (f *privateField[T]) offsetIn(t reflect.Type) int {
	if t.Kind() != reflect.Struct {
		return -1
	}
	field, ok := t.FieldByName(f.name)
	if !ok || len(field.Index) != 1 || field.Type != reflect.TypeFor[T]() {
		return -1
	}
	return int(field.Offset)
}

// at returns the C value at address, which is outside Go's heap.
func at[T any](address uintptr) *T { return *(**T)(unsafe.Pointer(&address)) }

// bytesAt returns the n bytes at address, without copying them.
func bytesAt(address uintptr, n int32) []byte { return unsafe.Slice(at[byte](address), n) }

// cFunction returns a top-level function as the lib package takes a C function pointer.
func cFunction[F any](f F) uintptr { return *(*uintptr)(unsafe.Pointer(&f)) }

// goFunction undoes cFunction.
func goFunction[F any](pointer uintptr) F { return *(*F)(unsafe.Pointer(&pointer)) }
