package sqlite

import (
	"context"
	"database/sql/driver"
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
	if !isModernc(conn) {
		return cursor.Canceler{Location: cursor.InProcess}
	}
	lock, locks := conn.(sync.Locker)
	db := connDB.in(conn)
	if !locks || db == nil {
		return cursor.Canceler{} // the summary will say that a stop is unconfirmed
	}
	return cursor.Canceler{Location: cursor.InProcess, Send: func(context.Context) error {
		lock.Lock() // Close takes it too
		defer lock.Unlock()
		if *db != 0 {
			tls := libc.NewTLS()
			defer tls.Close()
			sqlite3.Xsqlite3_interrupt(tls, *db)
		}
		return nil
	}}
}
