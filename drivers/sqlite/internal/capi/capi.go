// Package capi reaches SQLite's C API on a connection of modernc.org/sqlite, for what
// that driver has no method for.
package capi

import (
	"context"
	"database/sql/driver"
	"sync"
	"time"
	"unsafe"

	"modernc.org/libc"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/rowjson/rowjson/internal/private"
)

// Conn is a connection as modernc.org/sqlite/lib knows it. Only the goroutine that has
// the driver's connection may use it.
type Conn struct {
	TLS *libc.TLS
	DB  uintptr // the sqlite3*
}

// IsModernc reports whether conn is modernc's own, whether or not [ConnOf] can see into it.
func IsModernc(conn driver.Conn) bool {
	_, ok := conn.(interface {
		NewBackup(destination string) (*sqlite.Backup, error)
	})
	return ok
}

// ConnOf returns the Conn of an open modernc connection.
func ConnOf(conn driver.Conn) (c Conn, ok bool) {
	if !IsModernc(conn) {
		return c, false
	}
	db, tls := private.Field[uintptr](conn, "db"), private.Field[*libc.TLS](conn, "tls")
	if db == nil || tls == nil || *db == 0 {
		return c, false
	}
	return Conn{*tls, *db}, true
}

// Interrupter returns a function that interrupts a modernc connection from any goroutine, or nil.
func Interrupter(conn driver.Conn) func(context.Context) error {
	lock, locks := conn.(sync.Locker)
	db := private.Field[uintptr](conn, "db")
	if !IsModernc(conn) || !locks || db == nil {
		return nil
	}
	return func(context.Context) error {
		lock.Lock() // the driver holds it while it closes the connection and sets db to 0
		defer lock.Unlock()
		if *db != 0 {
			tls := libc.NewTLS()
			defer tls.Close()
			sqlite3.Xsqlite3_interrupt(tls, *db)
		}
		return nil
	}
}

// ZoneOf returns a modernc connection's _timezone, or nil. ok is false if conn makes times
// of more than the text in date columns, as it does with _inttotime and _texttotime.
func ZoneOf(conn driver.Conn) (_ *time.Location, ok bool) {
	zone := private.Field[*time.Location](conn, "loc")
	ints, texts := private.Field[bool](conn, "intToTime"), private.Field[bool](conn, "textToTime")
	if zone == nil || ints == nil || texts == nil || *ints || *texts {
		return nil, false
	}
	return *zone, true
}

// Stmt is a compiled statement, which a driver's rows own.
type Stmt struct {
	Conn
	Handle uintptr // the sqlite3_stmt*
}

// StmtOf returns the statement behind open rows of c.
func (c Conn) StmtOf(rows driver.Rows) (_ Stmt, ok bool) {
	handle := private.Field[uintptr](rows, "pstmt")
	if handle == nil || c.DB == 0 {
		return Stmt{}, false
	}
	return Stmt{c, *handle}, sqlite3.Xsqlite3_db_handle(c.TLS, *handle) == c.DB
}

// HasRow reports whether s has been stepped to a row.
func (s Stmt) HasRow() bool { return sqlite3.Xsqlite3_data_count(s.TLS, s.Handle) > 0 }

// at returns the C value at address, which is outside Go's heap.
func at[T any](address uintptr) *T { return *(**T)(unsafe.Pointer(&address)) }

// bytesAt returns the n bytes at address, without copying them.
func bytesAt(address uintptr, n int32) []byte { return unsafe.Slice(at[byte](address), n) }

// cFunction returns a top-level function as the lib package takes a C function pointer.
func cFunction[F any](f F) uintptr { return *(*uintptr)(unsafe.Pointer(&f)) }

// goFunction undoes cFunction.
func goFunction[F any](pointer uintptr) F { return *(*F)(unsafe.Pointer(&pointer)) }
