package sqlite

import (
	"database/sql/driver"
	"reflect"
	"sync/atomic"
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
	name  string
	found atomic.Pointer[fieldPlace] // nil until the field has been found once
}

type fieldPlace struct {
	owner  reflect.Type // a pointer to the struct
	offset uintptr
}

// in returns the field of the struct that v points to, or nil if it has none.
func (f *privateField[T]) in(v any) *T {
	place := f.found.Load()
	if place == nil || place.owner != reflect.TypeOf(v) {
		if place = f.find(v); place == nil {
			return nil
		}
		f.found.Store(place)
	}
	return (*T)(unsafe.Add(reflect.ValueOf(v).UnsafePointer(), place.offset))
}

func (f *privateField[T]) find(v any) *fieldPlace {
	owner := reflect.TypeOf(v)
	if !isModernc(v) || owner.Elem().Kind() != reflect.Struct {
		return nil
	}
	field, ok := owner.Elem().FieldByName(f.name)
	if !ok || len(field.Index) != 1 || field.Type != reflect.TypeFor[T]() {
		return nil
	}
	return &fieldPlace{owner, field.Offset}
}

// at returns the C value at address, which is outside Go's heap.
func at[T any](address uintptr) *T { return *(**T)(unsafe.Pointer(&address)) }

// bytesAt returns the n bytes at address, without copying them.
func bytesAt(address uintptr, n int32) []byte { return unsafe.Slice(at[byte](address), n) }

// cFunction returns a top-level function as the lib package takes a C function pointer.
func cFunction[F any](f F) uintptr { return *(*uintptr)(unsafe.Pointer(&f)) }

// goFunction undoes cFunction.
func goFunction[F any](pointer uintptr) F { return *(*F)(unsafe.Pointer(&pointer)) }
