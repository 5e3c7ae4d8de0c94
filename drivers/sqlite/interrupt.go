package sqlite

import (
	"context"
	"database/sql/driver"
	"reflect"
	"sync"

	"modernc.org/libc"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/rowjson/rowjson/internal/cursor"
)

// Canceler interrupts the statements of modernc, which itself heeds a context only
// up to the first row. Other drivers heed it throughout.
func (e sqliteEngine) Canceler(_ context.Context, s cursor.Statement) (cursor.Canceler, error) {
	return e.RowsCanceler(s.Driver, nil), nil
}

// RowsCanceler is Canceler for a query that is running already.
func (sqliteEngine) RowsCanceler(conn driver.Conn, _ driver.Rows) cursor.Canceler {
	c := cursor.Canceler{Location: cursor.InProcess}
	if _, ok := handleField(conn); ok {
		c.Send = func(context.Context) error {
			interrupt(conn)
			return nil
		}
	}
	return c
}

// handleField returns the private field in which a modernc connection keeps its sqlite3*.
func handleField(conn driver.Conn) (field reflect.Value, ok bool) {
	if _, ok := conn.(sync.Locker); !ok {
		return field, false
	}
	v := reflect.Indirect(reflect.ValueOf(conn))
	if v.Type().PkgPath() != modernc {
		return field, false
	}
	field = v.FieldByName("db")
	return field, field.Kind() == reflect.Uintptr
}

// interrupt does what modernc's own, which is not exported, does. It holds the
// connection's lock, which Close takes too.
func interrupt(conn driver.Conn) {
	lock := conn.(sync.Locker)
	lock.Lock()
	defer lock.Unlock()
	if handle, _ := handleField(conn); handle.Uint() != 0 {
		tls := libc.NewTLS()
		defer tls.Close()
		sqlite3.Xsqlite3_interrupt(tls, uintptr(handle.Uint()))
	}
}
